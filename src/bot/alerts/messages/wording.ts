import { figureOf } from '../../../model/text.js';
import { PODS_STARTING } from '../../../slack/diagnosis/applied.js';
import { plural, timeSpan } from '../../../slack/phrases.js';
import type { Counts, Ending } from '../rules/incident.js';
import type { AlertRow, Overview } from '../rules/overview.js';

/* Sentences in which backticks set off names. They are not yet escaped. */

export const rowName = ({ subject }: AlertRow) => `\`${subject.namespace}/${subject.name}\``;

const sum = (rows: readonly AlertRow[], amount: (counts: Counts) => number) =>
  rows.reduce((total, { counts }) => total + amount(counts), 0);

const earliest = (rows: readonly AlertRow[]) =>
  rows.reduce((first, { since }) => Math.min(first, since), Number.POSITIVE_INFINITY);

/** "3 pods Pending for 14 minutes". */
function shortfallOf(rows: readonly AlertRow[], now: number): string {
  const [pending, uncreated] = [sum(rows, (counts) => counts.pending), sum(rows, (counts) => counts.uncreated)];
  const time = `for ${timeSpan(now - earliest(rows))}`;
  if (pending === 0) return `${plural(uncreated, 'pod')} not created ${time}`;
  return `${plural(pending, 'pod')} Pending${uncreated > 0 ? ` and ${figureOf(uncreated)} not created` : ''} ${time}`;
}

const LULLS: Record<NonNullable<AlertRow['lull']>, string> = {
  fixing: PODS_STARTING,
  'between-runs': 'no run is waiting now, but the last one never started',
  replacing: 'its pods are being replaced',
  started: 'its pods have started, and are not ready yet',
};

export function stateOf(row: AlertRow, now: number): string {
  return `${rowName(row)}: ${row.lull ? LULLS[row.lull] : shortfallOf([row], now)}`;
}

export function servingSentence({ counts: { service, desired, serving }, subject }: AlertRow): string {
  if (subject.kind === 'Pod') return '';
  if (!service) return `${serving} of ${plural(desired, 'pod')} running.`;
  const noun = subject.kind === 'DaemonSet' ? 'pod' : 'replica';
  return `${Math.min(serving, desired)} of ${plural(desired, noun)} serving.`;
}

const ENDINGS: Record<Ending, { one: (time: string) => string; many: string }> = {
  recovered: { one: (time) => `recovered after ${time}`, many: 'recovered' },
  started: { one: (time) => `started after ${time}, but not all its pods are ready`, many: 'started but not ready' },
  scaled: { one: (time) => `was scaled down after ${time}; the stuck pods never ran`, many: 'scaled down' },
  stopped: { one: (time) => `ended or was suspended after ${time}; the stuck pods never ran`, many: 'ended unstarted' },
  deleted: { one: (time) => `was deleted after being stuck for ${time}`, many: 'deleted' },
  ignored: { one: (time) => `is now ignored, after ${time}; it may still be stuck`, many: 'now ignored' },
};

/** "3 recovered, 1 deleted". */
export function tallyOf(ended: readonly AlertRow[]): string {
  return Object.entries(ENDINGS)
    .map(([how, { many }]) => ({ many, count: ended.filter((row) => row.ended?.how === how).length }))
    .flatMap(({ many, count }) => (count > 0 ? `${figureOf(count)} ${many}` : []))
    .join(', ');
}

export const lastEndOf = (rows: readonly AlertRow[]) =>
  rows.reduce((last, { ended }) => Math.max(last, ended?.at ?? 0), 0);

function resolution(ended: readonly AlertRow[]): string {
  const [only] = ended;
  const time = timeSpan(lastEndOf(ended) - earliest(ended));
  if (ended.length === 1 && only?.ended) return `Resolved: ${rowName(only)} ${ENDINGS[only.ended.how].one(time)}`;
  return `Resolved after ${time}: of ${plural(ended.length, 'workload')}, ${tallyOf(ended)}`;
}

/** The thread's present state in one line, without a full stop. */
export function headlineOf({ open, ended, oneRoot }: Overview, now: number): string {
  const [only] = open;
  if (!only) return resolution(ended);
  if (open.length === 1) return stateOf(only, now);
  return `${plural(open.length, 'workload')} stuck${oneRoot ? ' on one cause' : ''}: ${shortfallOf(open, now)}`;
}

/** A name for the thread that does not age. */
export function titleOf({ open, ended }: Overview): string {
  const [first, ...others] = [...open, ...ended];
  if (!first) return 'An alert';
  return others.length > 0 ? `${rowName(first)} and ${plural(others.length, 'other workload')}` : rowName(first);
}
