import type { Cause, Target } from '../../../engine/index.js';
import { type Block, context, type Message, message, section } from '../../../slack/blocks.js';
import { code, words } from '../../../slack/mrkdwn.js';
import { clockTime, plural, some, timeSpan } from '../../../slack/phrases.js';
import { groupBy } from '../../../util/group.js';
import { type PickContext, pickButton, targetLabel } from './picker.js';

export interface StuckEntry {
  readonly target: Target;
  readonly pods: number;
  /** When its oldest Pending pod was created. */
  readonly since: number | undefined;
  /** Undefined when it could not be diagnosed in time. */
  cause?: Cause | undefined;
}

export interface ListFacts {
  readonly namespace: string | undefined;
  /** The reader may see only some namespaces. */
  readonly partial: boolean;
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

const podsIn = (entries: readonly StuckEntry[]) => entries.reduce((sum, { pods }) => sum + pods, 0);
const tally = (entries: readonly StuckEntry[]) =>
  `${plural(podsIn(entries), 'pod')} of ${plural(entries.length, 'workload')}`;
const namesOf = (entries: readonly StuckEntry[]) =>
  some(
    entries.slice(0, 5).map(({ target }) => targetLabel(target)),
    5,
    entries.length,
  );

/** The groups with most pods first. */
function grouped(entries: readonly StuckEntry[], keyOf: (entry: StuckEntry) => string | undefined): StuckEntry[][] {
  return [...groupBy(entries, keyOf).values()].sort((a, b) => podsIn(b) - podsIn(a));
}

/** Workloads of which the same sentence is true. The button explains the one with most pods. */
function row(alike: readonly StuckEntry[], heading: string, { now, pick }: ListFacts): Block[] {
  const [worst] = alike;
  if (!worst) return [];
  const since = alike.reduce((earliest, entry) => Math.min(earliest, entry.since ?? now), now);
  const time = since < now ? ` for ${alike.length > 1 ? 'up to ' : ''}${timeSpan(now - since)}` : '';
  const lines = [
    heading,
    `${namesOf(alike)}: ${plural(podsIn(alike), 'pod')}${time}`,
    words(worst.cause?.summary ?? ''),
  ];
  return [section(lines.filter(Boolean).join('\n'), pickButton(worst.target, pick))];
}

/** "Node selector unmatched". */
const headingOf = ({ code }: Cause) => code.charAt(0).toUpperCase() + code.slice(1).replaceAll('-', ' ');

function causeBlocks(entries: readonly StuckEntry[], rows: number, facts: ListFacts): Block[] {
  const cause = entries[0]?.cause;
  const waiting = entries.every((entry) => entry.cause?.waiting) ? ' (waiting is right)' : '';
  const heading = `*${cause ? words(headingOf(cause)) : 'Cause not determined'}*${waiting}`;
  const sentences = grouped(entries, (entry) => entry.cause?.summary);
  const rest = sentences.slice(rows).flat();
  return [
    ...sentences.slice(0, rows).flatMap((alike, index) => row(alike, index === 0 ? heading : '', facts)),
    ...(rest.length > 0 ? [context(`Also ${tally(rest)}: ${namesOf(rest)}`)] : []),
  ];
}

/** What is stuck, grouped by cause. Every workload is counted, whether or not it is named. */
export function listMessage(entries: readonly StuckEntry[], facts: ListFacts): Message {
  const { namespace, partial, notChecked, now, namesCluster, pick, remarks } = facts;
  const everywhere = partial ? 'the namespaces that can be shown here' : 'the cluster';
  const place = namespace ? `\`${namespace}\`` : everywhere;
  const nothing = notChecked.length > 0 ? `Nothing is known to be stuck in ${place}.` : `Nothing is stuck in ${place}.`;
  const title = entries.length > 0 ? `Stuck in ${place}: ${tally(entries)}.` : nothing;
  const causes = grouped(entries, (entry) => entry.cause?.code);
  const shown = causes.slice(0, MAX_CAUSES);
  const rest = causes.slice(MAX_CAUSES).flat();
  const rows = Math.max(1, Math.floor(MAX_ROWS / Math.max(1, shown.length)));
  const smallPrint = [
    rest.length > 0 && `With other causes, ${tally(rest)}: ${namesOf(rest)}`,
    notChecked.length > 0 && `Not checked: ${notChecked.slice(0, 3).map(words).join(' ')}`,
    `${namesCluster ? `Cluster ${code(pick.cluster)} · ` : ''}Observed ${clockTime(now)}`,
    ...remarks,
  ];
  return message(
    title,
    [section(`*${words(title)}*`), ...shown.map((group) => causeBlocks(group, rows, facts))],
    [context(smallPrint.filter(Boolean).join('\n'))],
  );
}
