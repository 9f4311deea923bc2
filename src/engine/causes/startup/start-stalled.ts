import { claimsOf } from '../../../model/pod.js';
import type { Text } from '../../../model/text.js';
import { duration, NOTHING, say } from '../../../model/text.js';
import { isUntouched, statesOf } from '../../facts/kubelet/containers.js';
import { isQuiet } from '../../facts/kubelet/faults.js';
import { reachedContainers } from '../../facts/kubelet/setup.js';
import { containerSubject, eventEvidence, nodeWords } from '../../facts/kubelet/words.js';
import type { CauseContext } from '../../pipeline/context.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { lastProgressAt, USUAL_START } from './progress.js';

/** Two things hold a pod without a word from the kubelet, and events last only an hour. */
function silentSuspects({ pod }: CauseContext): Text[] {
  const hooked = statesOf(pod).find((state) => isUntouched(state) && state.container.lifecycle?.postStart);
  const isOwned =
    pod.spec.securityContext?.fsGroup !== undefined && claimsOf(pod).length > 0 && !reachedContainers(pod);
  return [
    ...(hooked
      ? [say`${containerSubject(hooked)} has a ${'postStart'} hook, and one that never returns looks like this.`]
      : []),
    ...(isOwned
      ? [say`The pod sets ${'fsGroup'}, and changing the ownership of a volume with many files looks like this.`]
      : []),
  ];
}

export const startStalled: CauseDefinition = {
  code: 'start-stalled',
  meaning: 'The pod has made no progress on its node for over five minutes, and the kubelet gives no reason.',
  cure: "Read the kubelet's log on that node.",
  stages: ['starting'],
  find(context) {
    const { pod, events, now } = context;
    const idle = now - lastProgressAt(context);
    if (idle <= USUAL_START || !isQuiet(context)) return undefined;
    const [suspect, ...others] = silentSuspects(context);
    return {
      summary: say`The cause is unknown: the kubelet on ${nodeWords(pod)} has not started the pod, and reports no failure.${suspect ? say` ${suspect}` : NOTHING}`,
      chain: [say`The pod has made no progress for ${duration(idle)}.`, ...others],
      evidence: events.slice(0, 3).map(eventEvidence),
      proposals: [advise(say`Read the kubelet's log on ${nodeWords(pod)}`)],
    };
  },
};
