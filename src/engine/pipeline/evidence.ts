import { identityOf } from '../../model/reference.js';
import type { Text } from '../../model/text.js';
import { duration, kinded, NOTHING, plain, quote, render, say } from '../../model/text.js';
import type { Warning } from '../facts/warnings.js';
import { warningsAround, warningsOnNodes, warningsOnPod } from '../facts/warnings.js';
import type { CauseContext } from './context.js';
import type { Waiting } from './diagnosis.js';
import type { RankedFinding } from './finding.js';
import { quotes } from './finding.js';
import { isFallback } from './rank.js';
import { MAX_SUMMARY } from './render-for-viewer.js';

/** They say again what the status of a container, the sandbox or a volume says, and the causes read that. */
const RESTATES_STATUS =
  /^(Failed|BackOff|InspectFailed|ErrImage\w+|Unhealthy|Failed(Mount|AttachVolume|CreatePodSandBox|Create)|NetworkNotReady|Evicted)$/;

/** Their messages hold a command line or its output, which is as private as a log. */
const PRIVATE = /Hook$|^Unhealthy$|^ProbeWarning$/;

const MAX_QUOTED = 3;

/** How long a wait may last when its cause knows no better. */
const PATIENCE: Record<Waiting, number> = {
  starting: 20 * 60_000,
  'image-pull': 20 * 60_000,
  provisioning: 20 * 60_000,
  preemption: 20 * 60_000,
  'scale-up': 20 * 60_000,
  drain: 60 * 60_000,
  queued: 24 * 60 * 60_000,
};

/** Gives a wait its deadline, and ends it once that has passed. */
export function withDeadline(finding: RankedFinding, { record, events, now }: CauseContext): RankedFinding {
  if (!finding.waiting) return finding;
  const latestNews = Math.max(record.createdAt, ...events.map(({ firstAt }) => firstAt)) || now;
  const deadline = finding.deadline ?? latestNews + PATIENCE[finding.waiting];
  if (now <= deadline) return { ...finding, deadline };
  const summary = say`${finding.summary} That should have been over ${duration(now - deadline)} ago.`;
  return { ...finding, waiting: undefined, deadline: undefined, summary };
}

function unaccounted(warnings: readonly Warning[], findings: readonly RankedFinding[]): Warning[] {
  const topic = ({ about, reason }: Warning) => `${identityOf(about)} ${reason}`;
  const isExplained = ({ message, event }: Warning) =>
    findings.some((finding) => quotes(finding, message) || (event && finding.dismisses?.includes(event)));
  const hasFault = findings.some((finding) => !finding.waiting && !isFallback(finding));
  // Warnings come newest first, and the newest of a kind stands for the rest.
  return warnings
    .filter((warning, index) => warnings.findIndex((first) => topic(first) === topic(warning)) === index)
    .filter((warning) => !warnings.some((other) => topic(other) === topic(warning) && isExplained(other)))
    .filter(({ reason }) => !(RESTATES_STATUS.test(reason) && (hasFault || reason === 'Unhealthy')));
}

function describe({ about, reason, message }: Warning, { options }: CauseContext): Text {
  const where = about.kind === 'Pod' ? NOTHING : say` on ${kinded(about)}`;
  const words = PRIVATE.test(reason) && !options.logs ? NOTHING : say`: ${quote(message.replace(/\.$/, ''))}`;
  return say`the warning ${reason}${where}${words}`;
}

/**
 * Every current warning is explained by a finding, known to be stale or harmless, or quoted at the top. One that nothing
 * explains also ends a wait. The events of other objects are read only where no fault was found, since they cost requests.
 */
export async function accountForEvidence(
  findings: readonly RankedFinding[],
  context: CauseContext,
): Promise<RankedFinding[]> {
  const [first, ...others] = findings;
  if (!first) return [];
  const isOpen = first.waiting !== undefined || isFallback(first);
  const [around, onNodes] = isOpen ? await Promise.all([warningsAround(context), warningsOnNodes(context)]) : [[], []];
  const own = unaccounted([...warningsOnPod(context), ...around], findings);
  // A node warns of much that concerns no one pod, so that is told, and ends no wait.
  const contradicts = own.length > 0;
  const all = [...own, ...unaccounted(onNodes, findings)]
    .slice(0, MAX_QUOTED)
    .map((warning) => describe(warning, context));
  const [top] = contradicts || !first.waiting ? all : [];

  let closing = top && say`${plain(first.waiting ? 'Waiting may not help, given' : 'That does not explain')} ${top}.`;
  if (top && isFallback(first) && !first.waiting) closing = say`There is ${top}.`;
  const waits = first.waiting && first.deadline !== undefined && !top;
  if (waits)
    closing = say`Waiting is right, for ${first.deadline - context.now < 10_000 ? say`a few more seconds` : say`up to ${duration(first.deadline - context.now)}`}.`;
  const summary = closing ? say`${first.summary} ${closing}` : first.summary;
  const isWhole = render(summary).length <= MAX_SUMMARY;
  for (const text of all.filter((text) => text !== top || !isWhole)) context.note(say`Unexplained: ${text}.`);
  const leading = { ...first, summary: isWhole ? summary : first.summary };
  return [top ? { ...leading, waiting: undefined, deadline: undefined } : leading, ...others];
}
