import { type Block, context, type Message, message, section } from '../../slack/blocks.js';
import { clipPlain, code, mention, words } from '../../slack/mrkdwn.js';
import { bullets, clockTime, plural, timeSpan } from '../../slack/phrases.js';
import type { Episode } from '../core/episode.js';
import { REWRITE_EVERY_MS } from './record.js';

/** An episode as one reader may see it. */
export interface PastEntry extends Episode {
  /** Set where there are several. */
  readonly cluster?: string;
  /** A fix's title may name other namespaces. */
  readonly showsFix: boolean;
}

const MOST_ROWS = 8;
const MOST_RANKED = 3;

const ENDINGS: Record<string, string> = {
  recovered: 'It recovered, with no fix from here',
  started: 'Its pods started, but were not all ready',
  scaled: 'It was scaled down',
  stopped: 'It was stopped before its pods started',
  deleted: 'It was deleted',
  ignored: 'It was set to be ignored',
};

/** One that has no end and is no longer written was lost from view, as when the bot was down. */
const isOngoing = ({ ended, seenAt }: Episode, now: number) => !ended && now - seenAt < 2 * REWRITE_EVERY_MS;

export const endOf = (episode: Episode, now: number) =>
  episode.ended?.at ?? (isOngoing(episode, now) ? now : episode.seenAt);

function outcomeOf(entry: PastEntry, now: number): string {
  const { ended, fix, showsFix } = entry;
  const applied = fix && `${mention(fix.by)} applied ${showsFix ? `“${words(fix.title)}”` : 'a fix'}`;
  if (applied && ended?.how === 'recovered') return `It recovered after ${applied}.`;
  const open = isOngoing(entry, now) ? 'It is still stuck' : 'The bot did not see how it ended';
  return `${applied ? `${applied}. ` : ''}${ended ? (ENDINGS[ended.how] ?? 'It ended') : open}.`;
}

function row(entry: PastEntry, now: number): Block {
  const { target, cluster, since, most, cause } = entry;
  const name = `*${code(`${target.namespace}/${target.name}`)}*${cluster ? ` in ${code(cluster)}` : ''}`;
  const lines = [
    `${name}: ${plural(Math.max(1, most), 'pod')} stuck for ${timeSpan(endOf(entry, now) - since)}, from ${clockTime(since)}`,
    cause && words(clipPlain(cause.summary, 400)),
    outcomeOf(entry, now),
  ];
  return section(lines.filter(Boolean).join('\n'));
}

export interface HistoryFacts {
  readonly namespace: string | undefined;
  /** The reader may see only some namespaces. */
  readonly partial: boolean;
  readonly periodMs: number;
  readonly now: number;
  /** There were more than could be read. */
  readonly cut: boolean;
}

/** The time within the period that each cause or namespace cost, summed over workloads. */
function ranking(
  title: string,
  entries: readonly PastEntry[],
  keyOf: (entry: PastEntry) => string,
  facts: HistoryFacts,
): Block {
  const totals = new Map<string, { ms: number; times: number }>();
  for (const entry of entries) {
    const { ms, times } = totals.get(keyOf(entry)) ?? { ms: 0, times: 0 };
    const start = Math.max(entry.since, facts.now - facts.periodMs);
    totals.set(keyOf(entry), { ms: ms + endOf(entry, facts.now) - start, times: times + 1 });
  }
  const ranked = [...totals].sort(([, a], [, b]) => b.ms - a.ms).slice(0, MOST_RANKED);
  return section(
    `*${title}*\n${bullets(ranked.map(([key, { ms, times }]) => `${code(key)}: ${timeSpan(ms)}, ${plural(times, 'time')}`))}`,
  );
}

export function historyMessage(entries: readonly PastEntry[], facts: HistoryFacts): Message {
  const { namespace, partial, periodMs, now, cut } = facts;
  const place = namespace ? ` in \`${namespace}\`` : partial ? ' in the namespaces that you can see' : '';
  const period = `${place} in the last ${timeSpan(periodMs).replace(/^1 /, '')}`;
  const scope = 'Only what was stuck for long enough to alert is on record, for 30 days.';
  if (entries.length === 0) {
    return message(`Nothing is on record as stuck${period}.`, [
      section(words(`Nothing is on record as stuck${period}.`)),
      context(scope),
    ]);
  }
  const workloads = new Set(entries.map(({ cluster, key }) => `${cluster}/${key}`)).size;
  const title = `Stuck${period}: ${plural(workloads, 'workload')}, ${plural(entries.length, 'time')}.`;
  const longest = entries.toSorted((a, b) => endOf(b, now) - b.since - (endOf(a, now) - a.since));
  const rest = entries.length - MOST_ROWS;
  const smallPrint = [
    rest > 0 && `The longest are shown, and ${rest} more counted.`,
    cut && 'Older ones were left out: name a namespace or a shorter time.',
    scope,
  ];
  return message(
    title,
    [
      section(`*${words(title)}*`),
      ranking('Causes that cost the most time', entries, ({ cause }) => cause?.code ?? 'undiagnosed', facts),
      namespace ? [] : ranking('Namespaces that lost the most time', entries, ({ target }) => target.namespace, facts),
      ...longest.slice(0, MOST_ROWS).map((entry) => row(entry, now)),
    ],
    [context(smallPrint.filter(Boolean).join(' '))],
  );
}

/** For a name that the cluster no longer has. `remarks` are lines of mrkdwn. */
export function goneMessage(name: string, entry: PastEntry, now: number, remarks: readonly string[]): Message {
  const title = `\`${name}\` is gone. This is what was on record.`;
  const footer = remarks.length > 0 ? [context(remarks.join('\n'))] : [];
  return message(`${title} ${entry.cause?.summary ?? ''}`, [section(words(title)), row(entry, now)], footer);
}

/** For the small print of an answer about the workload of a pod that is gone. */
export function pastSentence(entry: PastEntry, now: number): string {
  if (isOngoing(entry, now)) return '';
  const end = endOf(entry, now);
  const why = entry.cause ? `: ${entry.cause.summary}` : '.';
  return `That was stuck for ${timeSpan(end - entry.since)}, until ${timeSpan(now - end)} ago${why}`;
}
