import { timeOf } from '../../../model/raw.js';
import { agree, duration, list, say } from '../../../model/text.js';
import { eventEvidence, gist, nodeWords, statesOf } from '../../facts/kubelet.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

/** The kubelet needs a moment after the grace period to unmount and report. */
const CLEAN_UP = 60_000;

export const stuckTerminating: CauseDefinition = {
  code: 'stuck-terminating',
  meaning: 'The pod was deleted and its grace period is over, but a finalizer or the kubelet still holds it.',
  cure: "Mend the finalizer's controller, or what the kubelet fails to stop or unmount.",
  stages: ['terminating'],
  find({ pod, events, now }) {
    // The deletion timestamp is the end of the grace period.
    const overdue = now - (timeOf(pod.metadata.deletionTimestamp) ?? now);
    const finalizers = pod.metadata.finalizers ?? [];
    const released = pod.metadata.deletionGracePeriodSeconds === 0 || !pod.spec.nodeName;
    if (overdue < (released && finalizers.length > 0 ? 0 : CLEAN_UP)) return undefined;
    const symptom = say`The pod was due to be gone ${duration(overdue)} ago.`;
    if (finalizers.length > 0 && (released || !statesOf(pod).some(({ status }) => status.state?.running))) {
      const held = say`${agree(finalizers.length, 'finalizer', 'finalizers')} ${list(finalizers, 3)}`;
      return {
        summary: say`The pod is being deleted, and is held by ${held}.`,
        chain: [symptom, say`It stays until the controller responsible removes ${held}.`],
        proposals: [
          advise(say`Check the controller behind ${held}; remove a finalizer by hand only if that is gone for good`),
        ],
      };
    }
    const failure = events.find(({ reason }) => ['FailedKillPod', 'ExceededGracePeriod'].includes(reason));
    return {
      summary: say`The pod is stuck terminating: the kubelet on ${nodeWords(pod)} has not confirmed that its containers are stopped and its volumes unmounted.`,
      chain: [symptom, failure ? say`The kubelet says ${gist(failure.message)}.` : say`The kubelet gives no reason.`],
      evidence: failure ? [eventEvidence(failure)] : [],
      proposals: [advise(say`Check the kubelet and the container runtime on ${nodeWords(pod)}`)],
    };
  },
};
