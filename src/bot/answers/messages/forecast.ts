import type { Forecast, ForecastVerdict, WorkloadForecast } from '../../../engine/index.js';
import { keyOf, type ObjectRef } from '../../../model/reference.js';
import { type Block, context, type Message, message, section } from '../../../slack/blocks.js';
import { code, words } from '../../../slack/mrkdwn.js';
import { bullets, clockTime, some } from '../../../slack/phrases.js';

export interface ForecastFacts {
  /** Set where the bot knows several. */
  readonly cluster: string | undefined;
  /** Lines of mrkdwn. */
  readonly remarks: readonly string[];
}

/** So that the answer stays a screen or two on a phone. */
export const MAX_EXPLAINED = 6;
const MAX_NAMED = 8;
const MAX_REASONS = 2;
const MAX_SMALL_PRINT = 4;

const VERDICTS: Record<ForecastVerdict, string> = {
  stuck: 'would be stuck',
  uncertain: 'is uncertain',
  'needs-scale-up': 'needs a new node',
  fits: 'fits',
};

const nameOf = ({ namespace, name }: ObjectRef) => code(keyOf(namespace, name));

function paragraph({ workload, verdict, placed, desired, blockedBy, diagnosis, reasons }: WorkloadForecast): Block {
  const outcome = blockedBy.length > 0 && verdict === 'stuck' ? 'would block the drain' : VERDICTS[verdict];
  const [fix] = diagnosis?.fixes ?? [];
  const sentences = [...(diagnosis ? [diagnosis.summary] : []), ...reasons.slice(0, MAX_REASONS)];
  const lines = [
    `*${nameOf(workload)} ${outcome}:* ${placed} of ${desired} placed`,
    ...sentences.map(words),
    ...(fix ? [`Fix: ${words(fix.title)}`] : []),
  ];
  return section(lines.join('\n'));
}

function listing(heading: string, refs: readonly ObjectRef[]): string[] {
  return refs.length > 0 ? [`*${heading}:* ${some(refs.slice(0, MAX_NAMED).map(nameOf), MAX_NAMED, refs.length)}`] : [];
}

export function forecastMessage(forecast: Forecast, { cluster, remarks }: ForecastFacts): Message {
  const { summary, workloads, services, notes, notChecked, observedAt } = forecast;
  const troubled = workloads.filter(
    ({ verdict, unmanaged, blockedBy }) => verdict !== 'fits' && (!unmanaged || blockedBy.length > 0),
  );
  const those = (among: readonly WorkloadForecast[], keep: (entry: WorkloadForecast) => boolean) =>
    among.filter(keep).map(({ workload }) => workload);
  const outages = (recovers: boolean) =>
    services.filter((each) => each.recovers === recovers).map(({ service }) => service);
  const lists = [
    ...Object.entries({
      stuck: 'Also stuck',
      uncertain: 'Also uncertain',
      'needs-scale-up': 'Also need a new node',
    }).flatMap(([verdict, heading]) =>
      listing(
        heading,
        those(troubled.slice(MAX_EXPLAINED), (entry) => entry.verdict === verdict),
      ),
    ),
    ...listing('Services left with no replica', outages(false)),
    ...listing('Services down until their pods are replaced', outages(true)),
    ...listing(
      'No controller, so not replaced',
      those(workloads, ({ unmanaged }) => unmanaged),
    ),
    ...listing(
      'Would lose local data',
      those(workloads, ({ localData }) => localData.length > 0),
    ),
    ...listing(
      'Would move, and fit',
      those(workloads, ({ verdict }) => verdict === 'fits'),
    ),
  ];
  const smallPrint = [
    ...notes.map(words),
    ...notChecked.slice(0, MAX_SMALL_PRINT).map((line) => `Not checked: ${words(line)}`),
    `A forecast: nothing was changed. Observed ${clockTime(observedAt)}${cluster ? ` in cluster ${code(cluster)}` : ''}.`,
    ...remarks,
  ];
  return message(
    summary,
    [
      section(`*${words(summary)}*`),
      ...troubled.slice(0, MAX_EXPLAINED).map(paragraph),
      ...(lists.length > 0 ? [section(bullets(lists))] : []),
    ],
    [context(smallPrint.join(' '))],
  );
}
