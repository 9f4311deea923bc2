import type { Node } from '../../model/node.js';
import type { RawPod } from '../../model/raw.js';
import { podRef } from '../../model/reference.js';
import { newRecordOf } from '../../model/replicas.js';
import type { Resources } from '../../model/requests.js';
import type { Snapshot } from '../../model/snapshot.js';
import { say } from '../../model/text.js';
import { memoize } from '../../util/memo.js';
import type { NodeSupply } from '../facts/new-node.js';
import type { Placement } from '../facts/placement.js';
import { placementOf } from '../facts/placement.js';
import type { Blocker, Verdict } from '../filters/blocker.js';
import type { PreparedFilters } from '../filters/index.js';
import { prepareFilters } from '../filters/index.js';
import type { CauseContext } from '../pipeline/context.js';
import { showsAutoscaler } from './cluster-autoscaler/cluster-autoscaler.js';
import { autoscalerRooms, autoscalerSupply } from './cluster-autoscaler/supply.js';
import { showsKarpenter } from './karpenter/karpenter.js';
import { karpenterRooms, karpenterSupply } from './karpenter/supply.js';

/** A pod that fits no node of the snapshot. It need not exist. */
export type UnplacedPod = Pick<CauseContext, 'pod' | 'snapshot' | 'lookup' | 'now'>;

const ANSWERS = ['yes', 'unknown', 'no'];

class LazyVerdict implements Verdict {
  #blockers: readonly Blocker[] | undefined;

  constructor(
    readonly node: Node,
    private readonly filters: PreparedFilters,
  ) {}

  get blockers(): readonly Blocker[] {
    this.#blockers ??= this.filters.blockersOn(this.node);
    return this.#blockers;
  }
}

/** A forecast asks about a thousand pods, and a few nodes mostly settle whether an autoscaler would look at one. */
function lazyPlacement(pod: RawPod, snapshot: Snapshot): Placement {
  const filters = prepareFilters(pod, snapshot);
  const all = snapshot.nodes.map((node) => new LazyVerdict(node, filters));
  const sorted = memoize(placementOf);
  return {
    all,
    fitting: [],
    get intended() {
      return sorted(all).intended;
    },
    get nearest() {
      return sorted(all).nearest;
    },
  };
}

function contextOf({ pod, snapshot, lookup, now }: UnplacedPod): CauseContext {
  const record = newRecordOf(pod);
  let placement: Placement | undefined;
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
    get placement() {
      placement ??= lazyPlacement(pod, snapshot);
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
  const supplies = [
    (await showsKarpenter(context)) ? await karpenterSupply(context, replicas) : undefined,
    (await showsAutoscaler(context)) ? await autoscalerSupply(context, replicas) : undefined,
  ];
  const [best] = ANSWERS.flatMap((answer) => supplies.filter((supply) => supply?.answer === answer));
  return best ?? { answer: 'no', reason: say`No autoscaler would add a node for the pod.` };
}

/** The room on each kind of node that an autoscaler would add for the pod, if only the pod were smaller. */
export async function roomOnNewNodes(context: CauseContext): Promise<Resources[]> {
  return (await Promise.all([karpenterRooms(context), autoscalerRooms(context)])).flat();
}
