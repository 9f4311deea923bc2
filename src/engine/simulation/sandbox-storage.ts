import { NONE } from '../../model/intern.js';
import { claimsOf, type Pod } from '../../model/pod.js';
import type { Claim, RawObject, RawPod, Volume } from '../../model/raw.js';
import { namespaceOf } from '../../model/reference.js';
import type { Snapshot } from '../../model/snapshot.js';
import { annotated, boundPair, defaultClass } from '../facts/claim-binding.js';
import {
  canProvision,
  classNameOf,
  classOf,
  isBound,
  mismatchesWith,
  SELECTED_NODE_ANNOTATION,
  sizeOf,
  waitsForConsumer,
} from '../filters/claims.js';
import { driverOfSource } from '../filters/in-tree.js';

export type ClaimTemplate = Pick<Partial<Claim>, 'spec'> & { metadata?: { name?: string } };

/** As `claimOnCreation` names the volumes that it makes up. */
export const isMadeUp = ({ kind, metadata }: RawObject) =>
  kind === 'PersistentVolume' && metadata.name.startsWith('simulated-');

/** The claim bound to a volume that every node can reach. */
function provisioned(claim: Claim): RawObject[] {
  const name = `simulated-${claim.metadata.namespace}-${claim.metadata.name}`;
  return boundPair(claim, { apiVersion: 'v1', kind: 'PersistentVolume', metadata: { name } });
}

/** A new claim as Kubernetes leaves it before any pod is placed, with its volume if it gets one at once. */
export function claimOnCreation(written: Claim, snapshot: Snapshot): RawObject[] {
  const storageClassName = written.spec?.storageClassName ?? defaultClass(snapshot)?.metadata.name;
  const claim = { ...written, spec: { ...written.spec, storageClassName } };
  if (waitsForConsumer(claim, snapshot)) return [claim];
  const { volumeName } = claim.spec;
  const mismatchesOf = mismatchesWith(claim);
  const [volume] = snapshot.tables.volumes
    .by('class', classNameOf(claim))
    .filter((each) => (!volumeName || each.metadata.name === volumeName) && mismatchesOf(each).length === 0)
    .sort((a, b) => Number(!a.spec?.claimRef) - Number(!b.spec?.claimRef) || Number(sizeOf(a) - sizeOf(b)));
  if (volume) return boundPair(claim, volume);
  const storageClass = classOf(claim, snapshot);
  return !volumeName && storageClass && canProvision(storageClass) ? provisioned(claim) : [claim];
}

const NO_CLAIMS = { objects: NONE, assumed: false };

/** The claims that controllers would create for a new pod. `assumed` says that a volume was made up for one. */
export function claimsCreatedFor(
  pod: RawPod,
  templates: readonly ClaimTemplate[],
  snapshot: Snapshot,
): { objects: readonly RawObject[]; assumed: boolean } {
  if (templates.length === 0 && !pod.spec.volumes?.some(({ ephemeral }) => ephemeral)) return NO_CLAIMS;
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
  const objects: RawObject[] = [];
  for (const { name, spec } of wanted) {
    const ownerReferences = [{ apiVersion: 'v1', kind: 'Pod', name: podName, uid, controller: true }];
    const claim = {
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: { namespace, name, ownerReferences },
      spec,
    };
    objects.push(...claimOnCreation(claim, objects.length > 0 ? snapshot.with({ put: objects }) : snapshot));
  }
  return { objects, assumed: objects.some(isMadeUp) };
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
    if (volume) return boundPair(claim, volume);
    const isShared = claim.spec?.accessModes?.some((mode) => mode.endsWith('Many'));
    return isShared ? provisioned(claim) : [annotated(claim, SELECTED_NODE_ANNOTATION, nodeName)];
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
