import type { Diagnosis, Fix } from '../../../engine/index.js';
import { type Block, context, type Message, message, section } from '../../../slack/blocks.js';
import { alertControls } from '../../../slack/controls.js';
import { appliedBlocks } from '../../../slack/diagnosis/applied.js';
import { bestFixBlocks, smallPrint } from '../../../slack/diagnosis/messages.js';
import { channelLink, code, mention, words } from '../../../slack/mrkdwn.js';
import type { AppliedFix, Offer } from '../../../slack/offer.js';
import { clockTime, plural, some } from '../../../slack/phrases.js';
import type { AlertRow, Overview } from '../rules/overview.js';
import type { Thread } from '../rules/thread.js';
import { namesBlock, rowBlocks } from './rows.js';
import { headlineOf, lastEndOf, rowName, servingSentence, tallyOf, titleOf } from './wording.js';

/** A thread as one channel may see it. */
export interface AlertView {
  readonly cluster: string;
  readonly thread: Thread;
  readonly snoozed: boolean;
  readonly overview: Overview;
  /** How many of its workloads this channel may not see. */
  readonly withheld: number;
  /** Of the worst-hit workload, where it could be had and speaks for the whole thread. */
  readonly diagnosis: Diagnosis | undefined;
  readonly applied: AppliedFix | undefined;
  readonly offers: readonly Offer[];
  readonly docsUrl: string | undefined;
  readonly stale: boolean;
  readonly now: number;
}

const MOST_MENTIONS = 20;

const OBSTACLES: Record<NonNullable<Thread['obstacle']>, string> = {
  'not-in-channel': 'the bot is not in it or may not post there. Invite the bot to that channel',
  archived: 'it is archived',
  shared: 'it is shared with another organisation and not listed in `access.sharedChannels`',
};

export const mentions = (ids: readonly string[]) => some(ids.map(mention), MOST_MENTIONS);

/** A change to one workload's template is no fix for a thread about many. */
export const servesAll = (fix: Fix<unknown>) => fix.platform.length > 0 || (fix.steps.length === 0 && !fix.question);

function remarks({ thread, snoozed, overview, withheld, stale, applied }: AlertView): Block[] {
  const { claimedBy, fix, snooze, obstacle, channel } = thread;
  const isOpen = overview.open.length > 0;
  const until = snooze?.until ? clockTime(snooze.until) : 'it is resolved';
  const people = [
    overview.owners.length > 0 && `Owner: ${mentions(overview.owners)}`,
    claimedBy && `${mention(claimedBy)} ${isOpen ? 'is' : 'was'} on it`,
    !applied && fix && `${mention(fix.by)} ${fix.undone ? 'undid' : 'applied'}: ${words(fix.title)}`,
    isOpen && snoozed && snooze && `Snoozed by ${mention(snooze.by)} until ${until}`,
  ].filter(Boolean);
  const lines = [
    isOpen && stale && 'The cluster cannot be read at present, so this may be out of date, and no fix is shown.',
    obstacle && `This was meant for ${channelLink(channel)}, but ${OBSTACLES[obstacle]}.`,
    withheld > 0 && `${plural(withheld, 'workload')} in namespaces that this channel may not see.`,
    ...overview.caveats.slice(0, 2).map(words),
  ].filter(Boolean);
  return [
    ...(people.length > 0 ? [section(people.join(' · '))] : []),
    ...(lines.length > 0 ? [context(lines.join('\n'))] : []),
  ];
}

function resolvedMessage(view: AlertView): Message {
  const { overview, cluster, applied, now } = view;
  const { ended } = overview;
  // Its pods may well be stuck again, before the watcher has seen that.
  const isUndone = ended.length === 1 && applied?.undone && applied.undone.at >= lastEndOf(ended);
  const headline = isUndone ? `${titleOf(overview)}: its fix has been undone` : headlineOf(overview, now);
  const icon =
    !isUndone && ended.every((row) => row.ended?.how === 'recovered') ? ':white_check_mark:' : ':white_circle:';
  const [summary, other] = new Set(ended.map(({ cause }) => cause?.summary));
  const facts = [
    `Cluster ${code(cluster)}`,
    isUndone ? 'This alert reopens if it is stuck again.' : `Resolved ${clockTime(lastEndOf(ended))}`,
  ];
  return message(
    `${headline} (cluster ${cluster}).`,
    [
      section(`${icon} *${words(headline)}*`),
      summary && !other ? [context(`The cause was: ${words(summary)}`)] : [],
      ended.length > 1 ? [namesBlock(ended)] : [],
      isUndone || (applied?.state !== 'undone' && applied?.state !== 'changed') ? appliedBlocks(applied) : [],
    ],
    [context(facts.join(' · ')), ...remarks(view)],
  );
}

function leadLines({ overview: { open, oneRoot }, diagnosis }: AlertView, worst: AlertRow): string[] {
  const summary = diagnosis?.summary ?? worst.cause?.summary ?? '';
  if (open.length === 1) {
    if (worst.lull) return [worst.lull === 'fixing' ? servingSentence(worst) : `The cause was: ${summary}`];
    const isOwnImpact = diagnosis?.workload && worst.subject.kind === worst.target.kind;
    const waiting = diagnosis ? diagnosis.advice === 'wait' : worst.cause?.waiting;
    const impact = isOwnImpact ? diagnosis.impact.summary : servingSentence(worst);
    return [summary, impact, waiting && !/waiting is right/i.test(summary) ? 'This may still resolve by itself.' : ''];
  }
  const down = open.filter((row) => row.outage).length;
  const impact = down > 0 ? `${plural(down, 'service has', 'services have')} no replica serving.` : '';
  return oneRoot
    ? [summary, impact]
    : [`${impact} The worst hit ${down > 0 ? 'come first' : `is ${rowName(worst)}`}.`.trim()];
}

function iconOf(open: readonly AlertRow[]): string {
  if (open.every(({ lull }) => lull === 'fixing' || lull === 'started')) return ':hourglass_flowing_sand:';
  return open.some((row) => row.outage && !row.lull) ? ':red_circle:' : ':large_orange_circle:';
}

function openMessage(view: AlertView, worst: AlertRow): Message {
  const { overview, diagnosis, offers, applied, thread, snoozed, stale, cluster, now } = view;
  const { open, ended, oneRoot } = overview;
  const headline = headlineOf(overview, now);
  const lines = leadLines(view, worst).filter(Boolean);
  const icon = iconOf(open);
  const subject = { cluster, target: worst.target, thread: thread.id };
  const many = open.length > 1;
  const fix = diagnosis ? bestFixBlocks(diagnosis, { offers, subject, applied }) : [];
  const facts = [
    `Cluster ${code(cluster)}`,
    !stale && `Updated ${clockTime(now)}`,
    !many && worst.cause && code(worst.cause.code),
  ];
  return message(
    `${headline} (cluster ${cluster}). ${lines.join(' ')}`,
    [
      section([`${icon} *${words(headline)}*`, ...lines.map(words)].join('\n')),
      appliedBlocks(applied),
      [
        ...fix,
        ...(many && diagnosis?.fixes[0]?.steps.length
          ? [context(words(`This was worked out for ${rowName(worst)}; there may not be room for all the others.`))]
          : []),
      ],
      ...(many ? rowBlocks(open, now, oneRoot ? worst.cause?.summary : undefined) : []),
      many
        ? [
            context(
              'For the diagnosis and fixes of any one: `/why-pending namespace/name`. For the whole list: `/why-pending all`.',
            ),
          ]
        : [],
      ended.length > 0 ? [context(`Others in this thread: ${tallyOf(ended)}.`)] : [],
    ],
    [
      diagnosis
        ? smallPrint(diagnosis, { subject, namesCluster: true, docsUrl: view.docsUrl })
        : context(facts.filter(Boolean).join(' · ')),
      ...remarks(view),
      alertControls(subject, {
        nodes: diagnosis?.stage === 'unscheduled',
        claimed: thread.claimedBy !== undefined,
        snoozed,
        revision: thread.revision,
      }),
    ],
  );
}

/** The first message of an alert thread, which always shows the present state. */
export function firstMessage(view: AlertView): Message {
  const [worst] = view.overview.open;
  if (worst) return openMessage(view, worst);
  if (view.overview.ended.length > 0) return resolvedMessage(view);
  const text = `An alert from the cluster \`${view.cluster}\` cannot be shown here.`;
  return message(text, [section(words(text))], remarks(view));
}
