import { NONE } from '../../model/intern.js';
import { isFinished, type Pod } from '../../model/pod.js';
import type { PodVolume } from '../../model/raw.js';
import { memoize } from '../../util/memo.js';
import type { Blocker } from './blocker.js';
import { claimFault, claimsUsedBy } from './claims.js';
import { afterTurnover, allOf, type Check, everywhere, type Filter, type Incoming } from './filter.js';

const plugin = 'VolumeRestrictions';

const withDisks = memoize((pods: readonly Pod[]) => pods.filter((pod) => pod.footprint.disks.length > 0));

/** Whether two inline volumes name one disk that a node cannot give to both. */
function conflict(a: PodVolume, b: PodVolume): boolean {
  const writes = (source: 'gcePersistentDisk' | 'iscsi' | 'rbd') => !a[source]?.readOnly || !b[source]?.readOnly;
  if (a.awsElasticBlockStore) return a.awsElasticBlockStore.volumeID === b.awsElasticBlockStore?.volumeID;
  if (a.gcePersistentDisk)
    return a.gcePersistentDisk.pdName === b.gcePersistentDisk?.pdName && writes('gcePersistentDisk');
  if (a.iscsi) return a.iscsi.iqn === b.iscsi?.iqn && writes('iscsi');
  if (!a.rbd || !b.rbd) return false;
  const sameImage = a.rbd.image === b.rbd.image && (a.rbd.pool ?? 'rbd') === (b.rbd.pool ?? 'rbd');
  return sameImage && a.rbd.monitors.some((monitor) => b.rbd?.monitors.includes(monitor)) && writes('rbd');
}

function diskCheck(disk: PodVolume, { snapshot }: Incoming): Check {
  return (node, turnover) => {
    const others = afterTurnover(withDisks(snapshot.podsOn(node.name)), turnover);
    const holder = others.find((other) => other.footprint.disks.some((held) => conflict(disk, held)));
    return holder ? [{ plugin, reason: 'disk-in-use', volume: disk.name, holder }] : NONE;
  };
}

/** A ReadWriteOncePod claim that an assigned pod uses rules out every node. Plain ReadWriteOnce is never checked. */
function singlePodCheck(claim: string, { snapshot, namespace }: Incoming): Check {
  const uses = (pod: Pod) =>
    pod.namespace === namespace && pod.claims.some((used) => used.name === claim && !used.ephemeral);
  const users = snapshot
    .podsUsingClaim(namespace, claim)
    .filter((pod) => uses(pod) && !isFinished(pod) && snapshot.node(pod.nodeName ?? ''));
  const heldBy = memoize((holder: Pod): Blocker[] => [{ plugin, reason: 'single-pod-claim-in-use', claim, holder }]);
  return (_, turnover) => {
    const holder = afterTurnover(users, turnover).find(uses);
    return holder ? heldBy(holder) : NONE;
  };
}

export const volumeRestrictions: Filter = (incoming) => {
  const named = claimsUsedBy(incoming).filter(({ ephemeral }) => !ephemeral);
  const missing = named.flatMap(({ name, claim }) =>
    claim ? [] : claimFault(incoming, plugin, 'claim-missing', name),
  );
  if (missing.length > 0) return everywhere(missing);
  const disks = (incoming.pod.spec.volumes ?? []).filter(
    (volume) => volume.awsElasticBlockStore || volume.gcePersistentDisk || volume.iscsi || volume.rbd,
  );
  const exclusive = named.filter(({ claim }) => claim?.spec?.accessModes?.includes('ReadWriteOncePod'));
  return allOf([
    ...disks.map((disk) => diskCheck(disk, incoming)),
    ...exclusive.map(({ name }) => singlePodCheck(name, incoming)),
  ]);
};
