import { slimPod } from '../../model/pod.js';
import { podRef } from '../../model/reference.js';
import type { Resources } from '../../model/requests.js';
import { say } from '../../model/text.js';
import type { NodeSupply } from '../facts/new-node.js';
import { placementOf } from '../facts/placement.js';
import { evaluate } from '../filters/index.js';
import type { CauseContext } from '../pipeline/context.js';
import { autoscalerRooms, autoscalerSupply } from './cluster-autoscaler/supply.js';
import { karpenterRooms, karpenterSupply } from './karpenter/supply.js';

/** A pod that fits no node of the snapshot. It need not exist. */
export type UnplacedPod = Pick<CauseContext, 'pod' | 'snapshot' | 'lookup' | 'now'>;

const ANSWERS = ['yes', 'unknown', 'no'];

function contextOf({ pod, snapshot, lookup, now }: UnplacedPod): CauseContext {
  const record = slimPod(pod);
  let placement: CauseContext['placement'] | undefined;
  return {
    pod,
    snapshot,
    lookup,
    now,
    record,
    stage: 'unscheduled',
    namespace: record.namespace,
    workload: undefined,
    subject: podRef(record),
    // A cluster without an autoscaler never asks for it.
    get placement() {
      placement ??= placementOf(evaluate(pod, snapshot).verdicts);
      return placement;
    },
    events: [],
    options: { fixes: false },
    follow: async () => [],
    giveWay: () => undefined,
    note: () => {},
    notChecked: () => {},
  };
}

/** Whether an autoscaler would add nodes for that many pods like this one, going by its pools and limits alone. */
export async function wouldAddNode(unplaced: UnplacedPod, replicas = 1): Promise<NodeSupply> {
  const context = contextOf(unplaced);
  const supplies = await Promise.all([karpenterSupply(context, replicas), autoscalerSupply(context, replicas)]);
  const [best] = ANSWERS.flatMap((answer) => supplies.filter((supply) => supply?.answer === answer));
  return best ?? { answer: 'no', reason: say`No autoscaler would add a node for the pod.` };
}

/** The room on each kind of node that an autoscaler would add for the pod, if only the pod were smaller. */
export async function roomOnNewNodes(context: CauseContext): Promise<Resources[]> {
  return (await Promise.all([karpenterRooms(context), autoscalerRooms(context)])).flat();
}
