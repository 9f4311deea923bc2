import { claimsOf, type Pod } from '../../model/pod.js';
import type { Claim, RawObject, RawPod, Volume } from '../../model/raw.js';
import { namespaceOf } from '../../model/reference.js';
import type { Snapshot } from '../../model/snapshot.js';
import { annotated, boundPair, defaultClass } from '../facts/claim-binding.js';
import { canProvision, classOf, isBound, SELECTED_NODE_ANNOTATION, waitsForConsumer } from '../filters/claims.js';
import { driverOfSource } from '../filters/in-tree.js';

export type ClaimTemplate = Pick<Partial<Claim>, 'spec'> & { metadata?: { name?: string } };

/**
 * The claims that controllers would create for a new pod. One that a provisioner fills at once is taken to get a volume
 * that every node can reach, and `assumed` says so.
 */
export function claimsCreatedFor(
  pod: RawPod,
  templates: readonly ClaimTemplate[],
  snapshot: Snapshot,
): { objects: RawObject[]; assumed: boolean } {
  const { name: podName, uid = '' } = pod.metadata;
  const namespace = namespaceOf(pod);
  const wanted = [
    ...templates
      .map(({ metadata, spec }) => ({ name: `${metadata?.name}-${podName}`, spec }))
      .filter(({ name }) => !snapshot.claim(namespace, name)),
    ...(pod.spec.volumes ?? []).flatMap(({ name, ephemeral }) =>
      ephemeral ? [{ name: `${podName}-${name}`, spec: ephemeral.volumeClaimTemplate?.spec }] : [],
    ),
  ];
  let assumed = false;
  const objects = wanted.flatMap(({ name, spec }) => {
    const claim: Claim = {
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: {
        namespace,
        name,
        ownerReferences: [{ apiVersion: 'v1', kind: 'Pod', name: podName, uid, controller: true }],
      },
      spec: { ...spec, storageClassName: spec?.storageClassName ?? defaultClass(snapshot)?.metadata.name },
    };
    const storageClass = classOf(claim, snapshot);
    if (!storageClass || !canProvision(storageClass) || waitsForConsumer(claim, snapshot)) return [claim];
    assumed = true;
    return boundPair(claim, { apiVersion: 'v1', kind: 'PersistentVolume', metadata: { name: `simulated-${name}` } });
  });
  return { objects, assumed };
}

/** What placing a pod does to its unbound claims: each takes its static volume, or is provisioned for that node. */
export function claimsSettledOn(
  nodeName: string,
  pod: RawPod,
  chosen: ReadonlyMap<string, Volume>,
  snapshot: Snapshot,
): RawObject[] {
  return claimsOf(pod).flatMap(({ name }) => {
    const claim = snapshot.claim(namespaceOf(pod), name);
    const volume = chosen.get(name);
    if (!claim || isBound(claim)) return [];
    return volume ? boundPair(claim, volume) : [annotated(claim, SELECTED_NODE_ANNOTATION, nodeName)];
  });
}

/** The nodes to which other pods keep this pod's single-node volumes attached. The scheduler does not look at this. */
export function attachedElsewhere(pod: Pick<Pod, 'namespace' | 'name' | 'claims'>, snapshot: Snapshot): Set<string> {
  const holders = pod.claims.flatMap(({ name }) => {
    const spec = snapshot.tables.volumes.get(snapshot.claim(pod.namespace, name)?.spec?.volumeName ?? '')?.spec;
    const driver = driverOfSource(spec);
    const attaches = driver !== undefined && snapshot.tables.csiDrivers.get(driver)?.spec.attachRequired !== false;
    const isShared = spec?.accessModes?.some((mode) => mode.endsWith('Many'));
    return attaches && !isShared ? snapshot.podsUsingClaim(pod.namespace, name) : [];
  });
  return new Set(
    holders.flatMap(({ name, nodeName, phase }) =>
      nodeName && name !== pod.name && phase === 'Running' ? [nodeName] : [],
    ),
  );
}
