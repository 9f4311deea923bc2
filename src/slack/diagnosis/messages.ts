import type { Diagnosis } from '../../engine/index.js';
import { condense } from '../../engine/index.js';
import { actions, type Block, context, DIVIDER, type Message, message, section } from '../blocks.js';
import { type ButtonSubject, controls, recheckButton } from '../controls.js';
import { clip, code, link, words } from '../mrkdwn.js';
import type { AppliedFix, Offer } from '../offer.js';
import { clockTime, plural } from '../phrases.js';
import { appliedBlocks, PODS_STARTING } from './applied.js';
import { firstCauseBlocks, laterCauseBlock, listBlocks, nodeGroupBlocks, schedulerBlocks } from './evidence.js';
import { commandBlocks, fixBlocks } from './fix.js';
import { headline, notification, subjectName } from './headline.js';
import { termBlocks } from './terms.js';

export interface Presentation {
  readonly offers: readonly Offer[];
  readonly applied?: AppliedFix;
  /** What Re-check and All nodes are about. */
  readonly subject: ButtonSubject;
  /** Whether to name the cluster, which says nothing where there is only one. */
  readonly namesCluster?: boolean;
  /** The page that explains the cause codes, each under its own anchor. */
  readonly docsUrl?: string;
  /** Lines of mrkdwn in small print, such as who asked. */
  readonly remarks?: readonly string[];
}

const MAX_HEADLINE = 450;
const MAX_LEAD = 1500;
const MAX_SMALL_PRINT = 700;

function leadBlock(diagnosis: Diagnosis): Block {
  const { summary, impact, advice, workload } = diagnosis;
  const lines = [
    `*${clip(words(headline(diagnosis)), MAX_HEADLINE)}*`,
    words(summary),
    workload && words(impact.summary),
    advice === 'wait' && !/waiting is right/i.test(summary) && 'Nothing to do yet: waiting is right.',
  ];
  return section(clip(lines.filter(Boolean).join('\n'), MAX_LEAD));
}

/** What was not checked, whether the scheduler disagrees, when the cluster was observed, and the cause's code. */
export function smallPrint(
  diagnosis: Diagnosis,
  { subject, namesCluster, docsUrl }: Omit<Presentation, 'offers'>,
): Block {
  const { notChecked, scheduler, observedAt, causes } = diagnosis;
  const [cause] = causes;
  const unchecked = notChecked.slice(0, 2).map((sentence) => words(sentence).replace(/\.$/, ''));
  if (notChecked.length > 2) unchecked.push(`${notChecked.length - 2} more`);
  const facts = [
    namesCluster && `Cluster ${code(subject.cluster)}`,
    `Observed ${clockTime(observedAt)}`,
    scheduler?.agrees === false && 'The scheduler disagrees',
    cause && (docsUrl ? link(`${docsUrl}#${cause.code}`, cause.code) : code(cause.code)),
    causes.length > 1 && plural(causes.length - 1, 'more cause'),
  ];
  const lines = [
    unchecked.length > 0 && clip(`Not checked: ${unchecked.join('; ')}.`, MAX_SMALL_PRINT),
    facts.filter(Boolean).join(' · '),
  ];
  return context(lines.filter(Boolean).join('\n'));
}

/** The best fix with its button, as one part for `message`; empty if there is none. */
export function bestFixBlocks({ fixes: [best] }: Diagnosis, { offers, subject, applied }: Presentation): Block[] {
  const undone = applied?.state === 'undone' && applied.title === best?.title;
  return best ? fixBlocks(best, offers, { cluster: subject.cluster, undone }) : [];
}

function footer(diagnosis: Diagnosis, presentation: Presentation): Block[] {
  const { subject, remarks = [] } = presentation;
  return [
    smallPrint(diagnosis, presentation),
    ...(remarks.length > 0 ? [context(clip(remarks.join('\n'), MAX_SMALL_PRINT))] : []),
    controls(subject, { nodes: diagnosis.stage === 'unscheduled' }),
  ];
}

function detailParts(whole: Diagnosis, { offers, applied, subject: { cluster } }: Presentation): Block[][] {
  if (applied?.state === 'starting') return [];
  const diagnosis = condense(whole);
  const [first, ...later] = diagnosis.causes;
  const [best, ...others] = diagnosis.fixes;
  const parts = [
    first ? firstCauseBlocks(first) : [],
    listBlocks('What changed', diagnosis.changes),
    ...later.map((cause) => [laterCauseBlock(cause)]),
    nodeGroupBlocks(diagnosis),
    schedulerBlocks(diagnosis),
    listBlocks('Worth knowing', diagnosis.notes),
    listBlocks('Not checked', diagnosis.notChecked.length > 2 ? diagnosis.notChecked : []),
    termBlocks(diagnosis),
    best ? commandBlocks(best, '*The fix as a command*') : [],
    ...others.map((fix) => [
      DIVIDER,
      ...fixBlocks(fix, offers, { best: false, cluster }),
      ...commandBlocks(fix, 'As a command'),
    ]),
  ];
  return parts.filter((part) => part.length > 0);
}

/** Of a healthy workload, the engine describes one of its pods, which is not what was asked. */
function asAsked(diagnosis: Diagnosis, { target }: ButtonSubject): Diagnosis {
  if (!target || target.kind === 'Pod' || diagnosis.stage !== 'running' || diagnosis.causes.length > 0)
    return diagnosis;
  return { ...diagnosis, pod: target, summary: `The ${target.kind} is not stuck: its pods are running and ready.` };
}

function startingMessage({ impact, observedAt }: Diagnosis, presentation: Presentation, applied: AppliedFix): Message {
  const { subject, namesCluster, remarks = [] } = presentation;
  const lead = `\`${applied.workload.namespace}/${applied.workload.name}\`: ${PODS_STARTING}`;
  const serving = `${Math.min(impact.serving, impact.desired)} of ${plural(impact.desired, 'pod')} ready.`;
  const facts = `${namesCluster ? `Cluster ${code(subject.cluster)} · ` : ''}Observed ${clockTime(observedAt)}`;
  return message(
    `${lead}.`,
    [section(`:hourglass_flowing_sand: *${words(lead)}*\n${serving}`), appliedBlocks(applied)],
    [context(clip([facts, ...remarks].join('\n'), MAX_SMALL_PRINT)), controls(subject)],
  );
}

function compose(found: Diagnosis, presentation: Presentation, more: Block[][]): Message {
  const { subject, applied, namesCluster } = presentation;
  if (applied?.state === 'starting') return startingMessage(found, presentation, applied);
  const diagnosis = asAsked(found, subject);
  return message(
    notification(diagnosis, namesCluster ? subject.cluster : undefined),
    [leadBlock(diagnosis), appliedBlocks(applied), bestFixBlocks(diagnosis, presentation), ...more],
    footer(diagnosis, presentation),
  );
}

/** For the channel: what is stuck, why, and the best fix with its button. */
export function briefMessage(diagnosis: Diagnosis, presentation: Presentation): Message {
  return compose(diagnosis, presentation, []);
}

/** For the thread under a message that shows the best fix. Undefined when there is nothing to add. */
export function detailMessage(diagnosis: Diagnosis, presentation: Presentation): Message | undefined {
  const parts = detailParts(diagnosis, presentation);
  if (parts.length === 0) return undefined;
  // A fix's button that has gone out of date points to the Re-check beside it.
  const hasButton = parts.flat().some((block) => block.type === 'actions');
  const recheck = hasButton ? [actions([recheckButton(presentation.subject)])] : [];
  return message(`Detail for ${subjectName(diagnosis)}. ${diagnosis.summary}`, parts, recheck);
}

/** Takes the place of a detail whose commands and buttons no longer hold. */
export function outdatedDetailMessage(cause: string | undefined): Message {
  const sentence = `This detail no longer applies: see the first message.${cause ? ` The cause was: ${cause}` : ''}`;
  return message(`Detail. ${sentence}`, [context(words(sentence))]);
}

/** Brief and detail in one, for where there is no thread to open. */
export function wholeMessage(diagnosis: Diagnosis, presentation: Presentation): Message {
  const parts = detailParts(diagnosis, presentation);
  return compose(diagnosis, presentation, parts.length > 0 ? [[DIVIDER], ...parts] : []);
}
