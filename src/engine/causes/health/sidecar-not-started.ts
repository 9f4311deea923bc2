import { duration, NOTHING, say } from '../../../model/text.js';
import { containerFault } from '../../facts/kubelet/faults.js';
import { logEvidence, readLog } from '../../facts/kubelet/logs.js';
import { waitUntil } from '../../facts/kubelet/wait.js';
import { containerSubject, heldUpWords } from '../../facts/kubelet/words.js';
import type { CauseDefinition } from '../cause.js';
import { probeAnswer } from './probe-answer.js';

const PATIENCE = 2 * 60_000;

export const sidecarNotStarted: CauseDefinition = {
  code: 'sidecar-not-started',
  meaning: 'A native sidecar runs, but has not passed its startup probe, so the containers after it wait.',
  cure: 'Read its log. A mesh proxy usually waits for its control plane.',
  stages: ['starting'],
  async find(context) {
    const { pod, now } = context;
    const fault = containerFault(context, 'sidecar-starting');
    if (!fault) return undefined;
    const { since = now, container, status } = fault;
    const answer = fault.probe && probeAnswer(context, fault, fault.probe);
    const delay = (container.startupProbe?.initialDelaySeconds ?? 0) * 1000;
    const deadline = answer?.isHopeless || status.restartCount > 0 ? 0 : since + delay + PATIENCE;
    const check = answer
      ? say`passed its ${answer.name}${answer.why ? say`: ${answer.why}` : NOTHING}`
      : say`finished starting`;
    return {
      summary: say`${containerSubject(fault)} is running but has not ${check}.${heldUpWords(context, fault)}`,
      chain: [say`It has been running for ${duration(now - since)}.`, ...(answer?.links ?? [])],
      evidence: await logEvidence(context, container.name),
      dismisses: fault.events,
      ...waitUntil(context, 'starting', deadline),
      proposals: now > deadline ? [...(answer?.proposals ?? []), readLog(pod, fault)] : [],
    };
  },
};
