import { z } from 'zod';
import { labelOf } from '../../../model/labels.js';
import type { Node } from '../../../model/node.js';
import { conditionOf } from '../../../model/pod.js';
import { nodeRef, type ObjectRef } from '../../../model/reference.js';
import { kinded, say, type Text } from '../../../model/text.js';
import { releaseOf, workloadsLike } from '../../facts/addons/add-on.js';
import { listCustom, OptionalString, optionalObject } from '../../facts/addons/custom-resources.js';
import { schedulerNameOf } from '../../facts/scheduling.js';
import type { CauseContext } from '../../pipeline/context.js';

const PORTWORX = ['pxd.portworx.com', 'kubernetes.io/portworx-volume'];
const DIRECT_ACCESS = /^pure_(block|file|fa_file)$/;
const STORK_IMAGE = /(^|\/)stork[:@]/;

export function usesStork({ pod, events }: CauseContext): boolean {
  return (
    [schedulerNameOf(pod), conditionOf(pod, 'PodScheduled')?.message].join().includes('stork') ||
    events.some(({ source }) => source === 'stork')
  );
}

/** The pod's Portworx claims. A direct-access volume lives on an array, and has no replica on any node. */
export function portworxClaims({ snapshot, record }: CauseContext): { name: string; direct: boolean }[] {
  return record.claims.flatMap(({ name }) => {
    const claim = snapshot.claim(record.namespace, name)?.spec;
    const volume = snapshot.tables.volumes.get(claim?.volumeName ?? '')?.spec;
    const storageClass = snapshot.tables.storageClasses.get(claim?.storageClassName ?? volume?.storageClassName ?? '');
    if (!volume?.portworxVolume && !PORTWORX.includes(volume?.csi?.driver ?? storageClass?.provisioner ?? ''))
      return [];
    const backend = storageClass?.parameters?.backend ?? volume?.csi?.volumeAttributes?.backend;
    return [{ name, direct: DIRECT_ACCESS.test(backend ?? '') }];
  });
}

export function installedStork({ snapshot }: CauseContext) {
  const workload = workloadsLike(snapshot, STORK_IMAGE, ['Deployment'])[0];
  return { workload, release: releaseOf(workload?.programs.find((program) => STORK_IMAGE.test(program))) };
}

const REJECTIONS: [RegExp, meaning: Text, cure: Text][] = [
  [
    /No node found with storage driver/,
    say`none of them runs the storage driver`,
    say`Start Portworx on one of those nodes`,
  ],
  [
    /No online node found with volume replica/,
    say`every node that holds a replica of the pod's volume is offline`,
    say`Bring a node that holds a replica of the volume back online`,
  ],
  [
    /No nodes with volume replica available/,
    say`none of them holds a replica of the pod's volumes`,
    say`Make room on a node that holds a replica`,
  ],
  [
    /No nodes exist that can enforce/,
    say`the volume's class sets ${'preferRemoteNodeOnly'}, and none of them is free of its replicas`,
    say`Add a node that holds no replica of the volume`,
  ],
  [/Volume restore is in progress/, say`a volume of the pod is being restored`, say`Wait for the restore to finish`],
  [
    /Unable to find PVC|Error getting volumes for Pod/,
    say`Stork cannot look up the pod's volumes`,
    say`Check that the pod's claims are bound and that Portworx answers`,
  ],
];

/** Stork's own latest reason for refusing the pod, unless the scheduler has since given another verdict. */
export function storkRejection({ pod, events }: CauseContext) {
  if (/^0\/\d+ nodes/.test(conditionOf(pod, 'PodScheduled')?.message ?? '') && events[0]?.message.startsWith('0/')) {
    return undefined;
  }
  for (const { message } of events) {
    const [, meaning, cure] = REJECTIONS.find(([pattern]) => pattern.test(message)) ?? [];
    if (meaning && cure) return { message, meaning, cure };
  }
  return undefined;
}

/** Whether the extender's last answer was a refusal, as opposed to no answer at all. */
export function extenderRefused(context: CauseContext): boolean {
  const message = conditionOf(context.pod, 'PodScheduled')?.message;
  return message ? /extender.*code 400/.test(message) : storkRejection(context) !== undefined;
}

const StorageNode = z.object({ status: optionalObject({ phase: OptionalString }) });

export interface StorageOutage {
  /** Completes "storage is ...". */
  readonly state: Text;
  readonly detail: Text;
  readonly root: ObjectRef;
}

/** Gives, for a node, why Stork would not use it; undefined where storage is online, or its state is unknown. */
export async function readStorageOutages(context: CauseContext) {
  const hosts = workloadsLike(context.snapshot, /stork|portworx/).map(({ namespace }) => namespace);
  const lists = await Promise.all(
    [...new Set(hosts.length > 0 ? hosts : ['portworx', 'kube-system'])].map((namespace) =>
      listCustom(context, { apiVersion: 'core.libopenstorage.org/*', kind: 'StorageNode', namespace }, StorageNode),
    ),
  );
  const byName = new Map(lists.flatMap(({ items }) => items).map((item) => [item.ref.name, item]));
  const listsAll = byName.size > 0 && lists.every(({ complete }) => complete);

  return (node: Node): StorageOutage | undefined => {
    const root = nodeRef(node.name);
    const storageNode = byName.get(node.name);
    const phase = storageNode?.status.phase;
    const label = ['px/service=stop', 'px/enabled=false'].find((pair) => {
      const [key = '', value] = pair.split('=');
      return labelOf(node.labels, key) === value;
    });
    const asked = label ? say`; the node is labelled ${label}` : say``;
    if (labelOf(node.annotations, 'operator.libopenstorage.org/unschedulable') === 'true') {
      return {
        state: say`closed to new pods`,
        detail: say`The Portworx operator has marked ${node.name} unschedulable, as it does during an upgrade.`,
        root,
      };
    }
    // Stork accepts a node in one of the states that the operator shows as Degraded.
    if (storageNode && phase && phase !== 'Online' && (phase !== 'Degraded' || storkRejection(context))) {
      return { state: say`offline`, detail: say`${kinded(storageNode.ref)} is ${phase}${asked}.`, root };
    }
    if (!storageNode && listsAll) {
      return {
        state: say`not installed`,
        detail: say`${node.name} has no StorageNode, so Portworx does not run there${asked}.`,
        root,
      };
    }
    // The label is a request, not a status, so it counts only where there is no status.
    return label && !phase ? { state: say`stopped`, detail: say`${node.name} is labelled ${label}.`, root } : undefined;
  };
}
