import { timeOf } from '../../../model/raw.js';
import { agree, duration, list, say } from '../../../model/text.js';
import { containerEvents, statesOf } from '../../facts/kubelet/containers.js';
import { containerWords, gist, nodeWords } from '../../facts/kubelet/words.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

/** The kubelet needs a moment after the grace period to unmount and report. */
const CLEAN_UP = 60_000;

/** Most pods stop within the default grace period of 30 seconds. */
const USUAL_STOP = 2 * 60_000;

/** A pod that is using a long grace period. The kubelet kills it when that ends. */
function slowToStop({ pod, events, now }: CauseContext, dueAt: number): Finding | undefined {
  const grace = (pod.metadata.deletionGracePeriodSeconds ?? 0) * 1000;
  const elapsed = now - (dueAt - grace);
  const running = statesOf(pod).filter(({ status }) => status.state?.running);
  const hookFailed = events.some(({ reason }) => reason === 'FailedPreStopHook');
  const hooked = hookFailed ? undefined : running.find(({ container }) => container.lifecycle?.preStop);
  const state = hooked ?? running.at(-1);
  if (!state || elapsed < USUAL_STOP) return undefined;
  const why = hooked
    ? say`its ${'preStop'} hook has not returned, or its program has not exited since`
    : say`its program has not exited on ${'SIGTERM'}`;
  return {
    summary: say`The pod was deleted ${duration(elapsed)} ago, and ${containerWords(state)} still runs: ${why}. It is killed when the grace period of ${duration(grace)} ends.`,
    chain: [say`The pod's ${'terminationGracePeriodSeconds'} covers both the hook and the program's own shutdown.`],
    dismisses: containerEvents(state.container, events),
    waiting: 'drain',
    deadline: dueAt + CLEAN_UP,
    proposals: [
      advise(
        hooked
          ? say`If it should stop sooner, mend the ${'preStop'} hook, or shorten ${'terminationGracePeriodSeconds'}`
          : say`If it should stop sooner, make the program exit on ${'SIGTERM'}, or shorten ${'terminationGracePeriodSeconds'}`,
      ),
    ],
  };
}

export const stuckTerminating: CauseDefinition = {
  code: 'stuck-terminating',
  meaning: 'The pod was deleted, but a finalizer or the kubelet still holds it, or it is using up a long grace period.',
  cure: "Mend the finalizer's controller, the `preStop` hook, or what the kubelet fails to stop or unmount.",
  stages: ['terminating', 'finished'],
  find(context) {
    const { pod, events, now } = context;
    // The deletion timestamp is the end of the grace period.
    const dueAt = timeOf(pod.metadata.deletionTimestamp);
    if (dueAt === undefined) return undefined;
    const overdue = now - dueAt;
    const finalizers = pod.metadata.finalizers ?? [];
    const released = pod.metadata.deletionGracePeriodSeconds === 0 || !pod.spec.nodeName;
    if (overdue < (released && finalizers.length > 0 ? 0 : CLEAN_UP)) return slowToStop(context, dueAt);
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
      proposals: [advise(say`Check the kubelet and the container runtime on ${nodeWords(pod)}`)],
    };
  },
};
