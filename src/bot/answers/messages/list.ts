import type { Cause, Target } from '../../../engine/index.js';
import { type Block, context, type Message, message, section } from '../../../slack/blocks.js';
import { code, words } from '../../../slack/mrkdwn.js';
import { clockTime, plural, some, timeSpan } from '../../../slack/phrases.js';
import { groupBy } from '../../../util/group.js';
import { type PickContext, pickButton, pickMenu, targetLabel } from './picker.js';

export interface ListEntry {
  readonly target: Target;
  readonly pods: number;
  /** When its oldest Pending pod was created. */
  readonly since?: number;
  /** Its pods got past Pending, and crash or are not ready. */
  readonly unready?: boolean;
  /** Undefined when it could not be diagnosed in time. */
  cause?: Cause | undefined;
}

export interface ListFacts {
  /** What was looked through, such as "`shop` in cluster `prod`". */
  readonly place: string;
  readonly notChecked: readonly string[];
  readonly now: number;
  readonly namesCluster: boolean;
  readonly pick: PickContext;
  /** Lines of mrkdwn. */
  readonly remarks: readonly string[];
}

const MAX_CAUSES = 8;
/** How many paragraphs the whole list may have, and so stay a screen or two on a phone. */
const MAX_ROWS = 10;

const podsIn = (entries: readonly ListEntry[]) => entries.reduce((sum, { pods }) => sum + pods, 0);
const tally = (entries: readonly ListEntry[]) =>
  `${plural(podsIn(entries), 'pod')} of ${plural(entries.length, 'workload')}`;
const namesOf = (entries: readonly ListEntry[]) =>
  some(
    entries.slice(0, 5).map(({ target }) => targetLabel(target)),
    5,
    entries.length,
  );

/** The groups with most pods first. */
function grouped(entries: readonly ListEntry[], keyOf: (entry: ListEntry) => string | undefined): ListEntry[][] {
  return [...groupBy(entries, keyOf).values()].sort((a, b) => podsIn(b) - podsIn(a));
}

/** Workloads of which the same sentence is true. The button explains the one with most pods. */
function row(alike: readonly ListEntry[], heading: string, { now, pick }: ListFacts): Block[] {
  const [worst] = alike;
  if (!worst) return [];
  const since = alike.reduce((earliest, entry) => Math.min(earliest, entry.since ?? now), now);
  const time = since < now ? ` for ${alike.length > 1 ? 'up to ' : ''}${timeSpan(now - since)}` : '';
  const lines = [
    heading,
    `${namesOf(alike)}: ${plural(podsIn(alike), 'pod')} ${worst.unready ? 'not ready' : 'stuck'}${time}`,
    words(worst.cause?.summary ?? ''),
  ];
  return [section(lines.filter(Boolean).join('\n'), pickButton(worst.target, pick))];
}

/** "Node selector unmatched". */
const headingOf = ({ code }: Cause) => code.charAt(0).toUpperCase() + code.slice(1).replaceAll('-', ' ');

/** The blocks of one cause, and the entries that have a button in them. */
function causePart(entries: readonly ListEntry[], rows: number, facts: ListFacts) {
  const cause = entries[0]?.cause;
  const waiting = entries.every((entry) => entry.cause?.waiting) ? ' (waiting is right)' : '';
  const heading = `*${cause ? words(headingOf(cause)) : 'Cause not determined'}*${waiting}`;
  const sentences = grouped(entries, (entry) => `${entry.unready} ${entry.cause?.summary}`);
  const rest = sentences.slice(rows).flat();
  const blocks = [
    ...sentences.slice(0, rows).flatMap((alike, index) => row(alike, index === 0 ? heading : '', facts)),
    ...(rest.length > 0 ? [context(`Also ${tally(rest)}: ${namesOf(rest)}`)] : []),
  ];
  return { blocks, buttoned: sentences.slice(0, rows).map(([worst]) => worst) };
}

function titleOf(entries: readonly ListEntry[], { place, notChecked }: ListFacts): string {
  const stuck = entries.filter(({ unready }) => !unready);
  const unready = entries.filter(({ unready }) => unready);
  const crashing = unready.length > 0 ? ` Crashing or not ready: ${tally(unready)}.` : '';
  if (stuck.length > 0) return `Stuck in ${place}: ${tally(stuck)}.${crashing}`;
  if (notChecked.length > 0) return `The bot cannot tell whether anything is stuck in ${place}.${crashing}`;
  return crashing ? `No pod is Pending in ${place}.${crashing}` : `Nothing is stuck in ${place}.`;
}

/** What is stuck, grouped by cause. Every workload is counted, whether or not it is named. */
export function listMessage(entries: readonly ListEntry[], facts: ListFacts): Message {
  const { notChecked, now, namesCluster, pick, remarks } = facts;
  const title = titleOf(entries, facts);
  const causes = grouped(entries, (entry) => entry.cause?.code).sort(
    (a, b) => Number(a[0]?.unready ?? 0) - Number(b[0]?.unready ?? 0),
  );
  const shown = causes.slice(0, MAX_CAUSES);
  const rest = causes.slice(MAX_CAUSES).flat();
  const rows = Math.max(1, Math.floor(MAX_ROWS / Math.max(1, shown.length)));
  const parts = shown.map((group) => causePart(group, rows, facts));
  const buttoned = new Set(parts.flatMap((part) => part.buttoned));
  const others = entries.filter((entry) => !buttoned.has(entry)).map(({ target }) => target);
  const smallPrint = [
    rest.length > 0 && `With other causes, ${tally(rest)}: ${namesOf(rest)}`,
    notChecked.length > 0 && `Not checked: ${notChecked.slice(0, 3).map(words).join(' ')}`,
    `${namesCluster ? `Cluster ${code(pick.cluster)} · ` : ''}Observed ${clockTime(now)}`,
    ...remarks,
  ];
  return message(
    title,
    [section(`*${words(title)}*`), ...parts.map(({ blocks }) => blocks), pickMenu(others, pick)],
    [context(smallPrint.filter(Boolean).join('\n'))],
  );
}
