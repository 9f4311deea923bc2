import type { Node } from '../../model/node.js';
import { claimsOf } from '../../model/pod.js';
import type { RawPod } from '../../model/raw.js';
import { namespaceOf } from '../../model/reference.js';
import { requestsOf } from '../../model/requests.js';
import type { Snapshot } from '../../model/snapshot.js';
import { untolerated } from '../../model/taints.js';
import { memoize } from '../../util/memo.js';
import type { Blocker } from '../filters/blocker.js';
import { inTreePluginOf } from '../filters/in-tree.js';
import type { PreparedFilters } from '../filters/index.js';
import { type Reach, reaches, reachOfVolume } from '../filters/volume-topology.js';
import type { Ordering } from './node-order.js';
import { attachedElsewhere } from './sandbox-storage.js';

const reachesSome = memoize((nodes: readonly Node[]) =>
  memoize((reach: Reach) => nodes.some(({ labels }) => reaches(reach, labels))),
);

/** After the loss of a zone, this spares thousands of pods a search of every node. */
export function hasVolumeOutOfReach(pod: RawPod, snapshot: Snapshot): boolean {
  if (pod.spec.nodeName || !pod.spec.volumes?.length) return false;
  const { nodes, tables } = snapshot;
  return claimsOf(pod).some(({ name }) => {
    const volume = tables.volumes.get(snapshot.claim(namespaceOf(pod), name)?.spec?.volumeName ?? '');
    return volume && !inTreePluginOf(volume.spec) && !reachesSome(nodes)(reachOfVolume(volume));
  });
}

/** A pod that names its node skips the scheduler, and meets only the kubelet's own checks. */
function kubeletRefuses(pod: RawPod, blocker: Blocker): boolean {
  if (blocker.plugin === 'TaintToleration')
    return untolerated(blocker.taints, pod.spec.tolerations).some(({ effect }) => effect === 'NoExecute');
  return ['NodeResourcesFit', 'NodePorts', 'NodeAffinity'].includes(blocker.plugin);
}

function loadWith(pod: RawPod, snapshot: Snapshot): (node: Node) => number {
  let requests: ReturnType<typeof requestsOf> | undefined;
  const share = (node: Node, resource: string) => {
    requests ??= requestsOf(pod);
    const requested = (snapshot.requestedOn(node.name)[resource] ?? 0n) + (requests[resource] ?? 0n);
    return Number(requested) / Number(node.allocatable[resource] || 1n);
  };
  return (node) => (share(node, 'cpu') + share(node, 'memory')) / 2;
}

/** Finds a node that takes the pod without preemption. `only` saves the search for a pod that is tied to one. */
export function nodeChooser(
  pod: RawPod,
  only: Node | undefined,
  { fits, blockersOn, isHopeless }: PreparedFilters,
  snapshot: Snapshot,
  { ordering, followsVolumes = false }: { ordering: Ordering; followsVolumes?: boolean },
): () => Node | undefined {
  if (pod.spec.nodeName) {
    const node = snapshot.node(pod.spec.nodeName);
    return () => (node && !blockersOn(node).some((blocker) => kubeletRefuses(pod, blocker)) ? node : undefined);
  }
  if (only) return () => [only].find(fits);
  const claims = claimsOf(pod);
  const load = loadWith(pod, snapshot);
  // The scheduler does not look at where a volume is attached, so it may as well pick a node that cannot have it.
  const attached =
    claims.length > 0 && attachedElsewhere({ namespace: namespaceOf(pod), name: pod.metadata.name, claims }, snapshot);
  const isPreferred =
    attached && attached.size > 0 && ((node: Node) => attached.has(node.name) === followsVolumes && fits(node));
  return () =>
    isHopeless() ? undefined : (isPreferred && ordering.choose(isPreferred)) || ordering.choose(fits, load);
}
