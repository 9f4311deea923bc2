import {
  agree,
  count,
  figureOf,
  join,
  list,
  NOTHING,
  plain,
  render,
  SEES_EVERYTHING,
  say,
  type Text,
  type Viewer,
} from '../../model/text.js';
import { type Report, renderForViewer } from '../pipeline/render-for-viewer.js';
import { FORECAST_VERDICTS, type Forecast, type ForecastVerdict } from './forecast.js';

/** A forecast whose sentences still know where their words came from. Never show it: pass it to `renderForecast`. */
export interface ForecastReport extends Omit<Forecast<Text, Report>, 'verdict' | 'summary'> {
  /** In every order tried some workload is stuck, though perhaps not the same one. */
  readonly isAnyStuck: boolean;
}

const OUTCOMES: Record<ForecastVerdict, [one: string, many: string]> = {
  stuck: ['would be stuck', 'would be stuck'],
  uncertain: ['is uncertain', 'are uncertain'],
  'needs-scale-up': ['needs a new node', 'need new nodes'],
  fits: ['fits', 'fit'],
};

function summaryOf({ workloads, drained, lost, isAnyStuck }: ForecastReport): Text {
  const nodes = (verb: string, names: readonly string[]) =>
    names.length === 0 ? [] : [say`${plain(verb)} ${names.length > 2 ? count(names.length, 'node') : list(names)}`];
  const changes = [...nodes('draining', drained), ...nodes('losing', lost)];
  const lead = changes.length > 0 ? say`After ${join(changes, ' and ')}: ` : NOTHING;
  if (workloads.length === 0)
    return changes.length > 0 ? say`${lead}no workload would have to move.` : say`The release has no workload.`;
  const counts = FORECAST_VERDICTS.map((verdict) => ({
    verdict,
    amount: workloads.filter((each) => each.verdict === verdict).length,
  }));
  const tally = counts
    .filter(({ amount }) => amount > 0)
    .map(
      ({ verdict, amount }, index) =>
        say`${index === 0 ? count(amount, 'workload') : plain(figureOf(amount))} ${agree(amount, ...OUTCOMES[verdict])}`,
    );
  const blockers = workloads.filter(({ blockedBy, verdict }) => blockedBy.length > 0 && verdict === 'stuck').length;
  const blocked = blockers > 0 ? say` ${count(blockers, 'workload')} would block the drain.` : NOTHING;
  const contest =
    isAnyStuck && counts[0]?.amount === 0
      ? say` They do not all fit together, but which is left out cannot be told.`
      : NOTHING;
  return say`${lead}${list(tally)}.${blocked}${contest}`;
}

/** The verdict and the counts are of the whole cluster. Only what the viewer may see is named. */
export function renderForecast(report: ForecastReport, viewer: Viewer = SEES_EVERYTHING): Forecast {
  const { observedAt, drained, lost, workloads, services, notes, notChecked, isAnyStuck } = report;
  const words = (texts: readonly Text[]) => [...new Set(texts.map((text) => render(text, viewer).trim()))];
  const visible = workloads.filter(({ workload }) => viewer.canSee(workload.namespace ?? ''));
  const hidden = workloads.length - visible.length;
  const elsewhere =
    hidden > 0
      ? [say`${count(hidden, 'workload')} in other namespaces ${agree(hidden, 'is', 'are')} counted, but not shown.`]
      : [];
  return {
    verdict: isAnyStuck ? 'stuck' : (workloads[0]?.verdict ?? 'fits'),
    summary: render(summaryOf(report), viewer),
    observedAt,
    drained,
    lost,
    workloads: visible.map((each) => ({
      ...each,
      reasons: words(each.reasons),
      diagnosis: each.diagnosis && renderForViewer(each.diagnosis, viewer),
      notes: words(each.notes),
    })),
    services: services.filter(({ service }) => viewer.canSee(service.namespace ?? '')),
    notes: words([...elsewhere, ...notes]),
    notChecked: words(notChecked),
  };
}
