import type { Forecast, ForecastVerdict, WorkloadForecast } from '../engine/index.js';
import { keyOf, type ObjectRef } from '../model/reference.js';
import { figureOf } from '../model/text.js';
import { bulletLines, causeLines, joined, sectionLines } from './diagnosis.js';
import { fixLines } from './fix.js';
import { nodeTable } from './node-table.js';
import { type Look, Style, type Terminal } from './style.js';

/** A workload's forecast, with where its manifest stands. */
export type Located = WorkloadForecast & { source?: { file: string; line: number; template?: string } };

const MARKS: Record<ForecastVerdict, [mark: string, look: Look]> = {
  stuck: ['✗', 'red'],
  uncertain: ['?', 'yellow'],
  'needs-scale-up': ['↑', 'yellow'],
  fits: ['✓', 'green'],
};
/** Past this many, workloads that fit and need no remark are only counted. */
const MAX_PLAIN_FITS = 50;

/** As many as can have a diagnosis. */
const MAX_TROUBLED = 100;

const nameOf = ({ kind, namespace, name }: ObjectRef) => `${kind} \`${keyOf(namespace, name)}\``;
const markOf = (verdict: ForecastVerdict, style: Style) => `${style.paint(MARKS[verdict][1], MARKS[verdict][0])} `;

function remarksOn({ localData, notes }: Located): string[] {
  const volumes = localData.map((name) => `\`${name}\``).join(', ');
  return [...(volumes ? [`Its pods would leave behind the local data in ${volumes}.`] : []), ...notes];
}

function workloadLines(entry: Located, style: Style): string[] {
  const { workload, verdict, placed, desired, reasons, diagnosis, source } = entry;
  const counts = desired > 0 ? `, ${figureOf(placed)} of ${figureOf(desired)} placed` : '';
  const place = source && `${source.file === '-' ? '<stdin>' : source.file}:${source.line}`;
  const [cause] = diagnosis?.causes ?? [];
  const [fix] = diagnosis?.fixes ?? [];
  return [
    ...style.wrap(`${nameOf(workload)}: ${verdict}${counts}`, markOf(verdict, style)),
    ...(place && verdict !== 'fits'
      ? style.wrap(`${place}${source.template ? ` (from ${source.template})` : ''}`, '  ', 'dim')
      : []),
    ...(diagnosis && cause ? style.wrap(diagnosis.summary, '  ', 'bold') : []),
    ...reasons.flatMap((reason) => style.wrap(reason, '  ')),
    ...(cause ? causeLines(cause, style) : []),
    ...remarksOn(entry).flatMap((remark) => style.wrap(remark, '  ! ')),
    ...(diagnosis?.nodeGroups.length ? nodeTable(diagnosis.nodeGroups, style) : []),
    ...(fix ? fixLines(fix, true, style).map((line) => line && `  ${line}`) : []),
  ];
}

/** The verdict, then each workload, the worst first. */
export function formatForecast(forecast: Forecast & { workloads: Located[] }, terminal: Terminal): string {
  const style = new Style(terminal);
  const { verdict, summary, services, notes, notChecked, observedAt } = forecast;
  const workloads: Located[] = forecast.workloads;
  const fitting = workloads.filter((entry) => entry.verdict === 'fits');
  const shown = fitting.length > MAX_PLAIN_FITS ? fitting.filter((entry) => remarksOn(entry).length > 0) : fitting;
  const troubled = workloads.filter((entry) => entry.verdict !== 'fits');
  const unlisted = troubled.length - MAX_TROUBLED;
  const outages = services.map(
    ({ service, recovers }) => `${nameOf(service)}${recovers ? ', until its pods have been replaced' : ', for good'}`,
  );
  const codes = new Set(workloads.flatMap(({ diagnosis }) => diagnosis?.causes[0]?.code ?? []));
  return joined([
    style.wrap(summary, markOf(verdict, style), 'bold'),
    ...troubled.slice(0, MAX_TROUBLED).map((entry) => workloadLines(entry, style)),
    unlisted > 0 ? style.wrap(`… and ${figureOf(unlisted)} more that may not fit; \`-o json\` lists them all.`) : [],
    [
      ...shown.flatMap((entry) => workloadLines(entry, style)),
      ...(shown.length < fitting.length
        ? [`${markOf('fits', style)}${figureOf(fitting.length - shown.length)} more fit`]
        : []),
    ],
    sectionLines('Left with no replica', bulletLines(outages, style), style),
    sectionLines('Notes', bulletLines(notes, style), style),
    sectionLines('Not checked', bulletLines(notChecked, style), style),
    style.wrap([`Observed ${observedAt.slice(0, 19).replace('T', ' ')} UTC`, ...codes].join(' · '), '', 'dim'),
  ]);
}
