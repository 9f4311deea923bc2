import { found } from '../../model/lookup.js';
import type { Pod } from '../../model/pod.js';
import type { RawDeployment } from '../../model/raw.js';
import { count, say, type Text } from '../../model/text.js';
import type { Workload } from '../../model/workload.js';
import type { CauseContext } from '../pipeline/context.js';
import { oldPodsOf, type RolloutLimits, rolloutLimitsOf } from './rollout.js';

export interface WaitingRollout extends RolloutLimits {
  readonly deployment: Workload;
  /** The earlier revisions' pods that have a node. */
  readonly oldPods: readonly Pod[];
}

/** Set when the pod is a Deployment's new one, and the strategy lets no further old pod go until it is ready. */
export async function waitingRollout({
  workload,
  record,
  snapshot,
  lookup,
}: CauseContext): Promise<WaitingRollout | undefined> {
  if (workload?.kind !== 'Deployment') return undefined;
  const allOld = oldPodsOf(workload, snapshot);
  const oldPods = allOld.filter((pod) => pod.nodeName);
  if (oldPods.length === 0 || allOld.some((pod) => pod.name === record.name)) return undefined;
  const deployment = found(await lookup.get<RawDeployment>(workload));
  const limits = deployment && rolloutLimitsOf(deployment);
  return limits && !limits.recreate ? { ...limits, deployment: workload, oldPods } : undefined;
}

/** The chain's link that says why the old pods stay. */
export function whyOldPodsStay({ replicas, maxUnavailable }: WaitingRollout): Text {
  return say`The rolling update keeps its old pods until a new one is ready: ${'maxUnavailable'} comes to ${maxUnavailable} of ${count(replicas, 'replica')}.`;
}
