import { timeOf } from '../../../model/raw.js';
import { assignedAt, statesOf } from '../../facts/kubelet/containers.js';
import type { CauseContext } from '../../pipeline/context.js';

/** Attaching a cloud disk can take a few minutes. */
export const USUAL_START = 5 * 60_000;

/** When the pod last got a step further: it got its node, its network, a volume or an image, or a container ran. */
export function lastProgressAt(context: CauseContext): number {
  const { pod, events, snapshot } = context;
  const steps = events.filter(({ reason }) => ['SuccessfulAttachVolume', 'Pulled', 'Started'].includes(reason));
  const ends = statesOf(pod).map(({ status }) => timeOf(status.state?.terminated?.finishedAt) ?? 0);
  const readySince = snapshot.node(pod.spec.nodeName ?? '')?.readySince ?? 0;
  return Math.max(assignedAt(context), readySince, ...steps.map(({ firstAt }) => firstAt), ...ends);
}
