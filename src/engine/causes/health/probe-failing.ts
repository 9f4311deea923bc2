import { duration, NOTHING, plain, say } from '../../../model/text.js';
import type { ContainerFault } from '../../facts/kubelet/faults.js';
import { containerFault } from '../../facts/kubelet/faults.js';
import { logEvidence, readLog } from '../../facts/kubelet/logs.js';
import { givesUpAfter } from '../../facts/kubelet/probes.js';
import { waitUntil } from '../../facts/kubelet/wait.js';
import { containerSubject, containerWords, exitWords, heldUpWords, restartWords } from '../../facts/kubelet/words.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { probeAnswer } from './probe-answer.js';

/** A little longer than most applications take to come up. */
const WARM_UP = 60_000;
/** A startup probe may be set to wait for hours, which nobody else should. */
const LONGEST_START = 20 * 60_000;

async function killedByProbe(context: CauseContext, fault: ContainerFault): Promise<Finding> {
  const { pod, stage } = context;
  const { probe: kind = 'liveness', exit, container, status, isInferred } = fault;
  const { name, why, links, proposals = [], isHopeless } = probeAnswer(context, fault, kind);
  const [soonest] = givesUpAfter(container[`${kind}Probe`] ?? {});
  const verb = stage === 'finished' ? say`was killed` : say`keeps being killed`;
  const more = kind === 'startup' ? say`a higher ${'failureThreshold'}` : say`a ${'startupProbe'}`;
  const general = say`Correct the ${plain(kind)} probe of ${containerWords(fault)}, or what it checks. If the program is only slow to start, give it ${more}`;
  return {
    summary: say`${containerSubject(fault)} ${verb}${plain(isInferred ? ', probably' : '')} because it fails its ${name}${why ? say`: ${why}` : NOTHING}.${restartWords(fault)}`,
    chain: [
      ...(exit ? [say`The last run ended with ${exitWords(exit)} only because the kubelet stopped it.`] : []),
      ...links,
      ...(isInferred
        ? [say`No event says so now, but the run lasted just as long as that probe takes to give up.`]
        : []),
      ...(isHopeless
        ? []
        : [
            say`The probe gives a new container about ${duration(soonest * 1000)} to answer.${heldUpWords(context, fault)}`,
          ]),
    ],
    evidence: await logEvidence(context, container.name),
    dismisses: fault.events,
    proposals: [
      ...(proposals.length > 0 ? proposals : [advise(general)]),
      ...(isHopeless ? [] : [readLog(pod, fault, status.restartCount > 0 && !status.state?.terminated)]),
    ],
  };
}

async function unready(context: CauseContext, fault: ContainerFault): Promise<Finding> {
  const { pod, now } = context;
  const { probe: kind = 'readiness', since = now, container } = fault;
  const probe = container[`${kind}Probe`] ?? {};
  const { name, why, links, proposals = [], isHopeless } = probeAnswer(context, fault, kind);
  const allowed =
    kind === 'startup' ? givesUpAfter(probe)[1] * 1000 : (probe.initialDelaySeconds ?? 0) * 1000 + WARM_UP;
  const deadline = isHopeless ? 0 : since + Math.min(allowed, LONGEST_START);
  const isEarly = now <= deadline;
  return {
    variant: 'incidental',
    summary: say`${containerSubject(fault)} is running but ${plain(isEarly ? 'has not yet passed' : 'fails')} its ${name}${why ? say`: ${why}` : NOTHING}. So the pod is not ready, and gets no traffic.`,
    chain: [say`It has been running for ${duration(now - since)}.`, ...links],
    evidence: await logEvidence(context, container.name),
    dismisses: fault.events,
    ...waitUntil(context, 'starting', deadline),
    proposals: isEarly ? [] : [...proposals, ...(isHopeless ? [] : [readLog(pod, fault)])],
  };
}

export const probeFailing: CauseDefinition = {
  code: 'probe-failing',
  meaning: 'A container runs but fails a probe: a readiness probe keeps traffic away, the other two restart it.',
  cure: "Mend what the application waits for, or correct the probe's path, port or timing.",
  stages: ['starting', 'unhealthy', 'running', 'finished'],
  find(context) {
    const killed = containerFault(context, 'killed-by-probe');
    if (killed) return killedByProbe(context, killed);
    const fault = context.stage === 'unhealthy' ? containerFault(context, 'unready') : undefined;
    return fault && unready(context, fault);
  },
};
