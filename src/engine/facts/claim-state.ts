import { labelOf } from '../../model/labels.js';
import type { Claim, StorageClass, Volume } from '../../model/raw.js';
import { controllerOf } from '../../model/reference.js';
import { memoize } from '../../util/memo.js';
import {
  canProvision,
  classNameOf,
  classOf,
  isBound,
  isReservedFor,
  mismatchesWith,
  SELECTED_NODE_ANNOTATION,
  waitsForConsumer,
} from '../filters/claims.js';
import { mayLack } from '../filters/filter.js';
import { reaches, reachOfVolume } from '../filters/volume-topology.js';
import type { CauseContext } from '../pipeline/context.js';
import { reachedContainers } from './kubelet/setup.js';

interface Details {
  missing: { ephemeral: boolean };
  deleting: { claim: Claim };
  foreign: { claim: Claim };
  'volume-missing': { claim: Claim };
  /** Volumes that would serve, but for the `claimRef` of a claim that is gone. */
  released: { claim: Claim; volumes: Volume[] };
  /** The claim names a volume that belongs to another claim. */
  reserved: { claim: Claim; volume: Volume };
  'class-unset': { claim: Claim };
  'class-empty': { claim: Claim };
  'class-missing': { claim: Claim };
  /** Only an existing volume could serve, and none of these does. */
  unmatched: { claim: Claim; volumes: readonly Volume[] };
  /** A volume serves, and Kubernetes has yet to bind it. */
  binding: { claim: Claim; volume: Volume };
  /** The claim waits for a scheduler that the pod has skipped. */
  'scheduler-skipped': { claim: Claim };
  /** Unbound, and the volumes or classes that would say why cannot be read. */
  unreadable: { claim: Claim };
  provisioning: { claim: Claim; storageClass: StorageClass };
}

type Kind = keyof Details;
type ClaimState = { [Each in Kind]: { kind: Each } & Details[Each] }[Kind];

export function selectedNodeOf(claim: Claim): string | undefined {
  return labelOf(claim.metadata.annotations, SELECTED_NODE_ANNOTATION);
}

/** Whether the volume would serve the claim if it were free. */
export function wouldServe(claim: Claim): (volume: Volume) => boolean {
  const mismatchesOf = mismatchesWith(claim);
  return (volume) => mismatchesOf(volume).every((reason) => reason === 'claimed' || reason === 'not-available');
}

function isAbandoned({ snapshot }: CauseContext, { spec, status }: Volume): boolean {
  const { namespace = '', name = '', uid } = spec?.claimRef ?? {};
  const unclaimed = status?.phase === 'Released' || status?.phase === 'Failed';
  return unclaimed && uid !== undefined && snapshot.claim(namespace, name)?.metadata.uid !== uid;
}

function ofNamedVolume(context: CauseContext, claim: Claim, name: string): ClaimState | undefined {
  const { snapshot } = context;
  const volume = snapshot.tables.volumes.get(name);
  if (!volume && !snapshot.lacks('PersistentVolume')) return { kind: 'volume-missing', claim };
  if (!volume) return isBound(claim) ? undefined : { kind: 'unreadable', claim };
  const ours = isReservedFor(volume, claim);
  if (isBound(claim)) return claim.status?.phase === 'Lost' ? { kind: 'reserved', claim, volume } : undefined;
  if (ours) return { kind: 'binding', claim, volume };
  if (volume.spec?.claimRef && !isAbandoned(context, volume)) return { kind: 'reserved', claim, volume };
  if (!wouldServe(claim)(volume)) return { kind: 'unmatched', claim, volumes: [volume] };
  return volume.spec?.claimRef ? { kind: 'released', claim, volumes: [volume] } : { kind: 'binding', claim, volume };
}

function ofClassless(claim: Claim): ClaimState {
  if (classNameOf(claim)) return { kind: 'class-missing', claim };
  return { kind: claim.spec?.storageClassName === undefined ? 'class-unset' : 'class-empty', claim };
}

/** For a claim that no provisioner will serve. */
function ofStatic(context: CauseContext, claim: Claim, volumes: readonly Volume[]): ClaimState {
  const { snapshot, placement } = context;
  if (snapshot.lacks('PersistentVolume')) return { kind: 'unreadable', claim };
  const inReach = (volume: Volume) =>
    placement.intended.length === 0 ||
    placement.intended.some(({ node }) => reaches(reachOfVolume(volume), node.labels));
  const serves = wouldServe(claim);
  const released = volumes.filter((volume) => isAbandoned(context, volume) && serves(volume) && inReach(volume));
  if (released.length > 0) return { kind: 'released', claim, volumes: released };
  if (!classOf(claim, snapshot) && snapshot.lacks('StorageClass')) return { kind: 'unreadable', claim };
  const isFree = (volume: Volume) => volume.status?.phase === 'Available';
  const staticallyServed = classNameOf(claim) ? volumes.length > 0 : volumes.some(isFree);
  if (staticallyServed || classOf(claim, snapshot)) return { kind: 'unmatched', claim, volumes };
  return ofClassless(claim);
}

function ofUnbound(context: CauseContext, claim: Claim): ClaimState | undefined {
  const { snapshot, stage, placement } = context;
  const storageClass = classOf(claim, snapshot);
  const provisions = storageClass !== undefined && canProvision(storageClass);
  const volumes = snapshot.tables.volumes.by('class', classNameOf(claim));
  const mismatchesOf = mismatchesWith(claim);
  const serving = volumes.filter((volume) => mismatchesOf(volume).length === 0);
  if (waitsForConsumer(claim, snapshot) && selectedNodeOf(claim) === undefined) {
    const reserved = serving.find((volume) => isReservedFor(volume, claim));
    if (stage === 'starting')
      return reserved ? { kind: 'binding', claim, volume: reserved } : { kind: 'scheduler-skipped', claim };
    // The scheduler has not asked for a volume yet; but a provisioner that gives up withdraws the request.
    if (provisions) return placement.fitting.length > 0 ? { kind: 'provisioning', claim, storageClass } : undefined;
    return serving.length > 0 ? undefined : ofStatic(context, claim, volumes);
  }
  const [volume] = selectedNodeOf(claim) === undefined ? serving : [];
  if (volume) return { kind: 'binding', claim, volume };
  // A selector is meant for existing volumes, and CSI provisioners refuse a claim that has one.
  const picksVolume = claim.spec?.selector && volumes.some(({ metadata }) => !metadata.name.startsWith('pvc-'));
  return provisions && !picksVolume ? { kind: 'provisioning', claim, storageClass } : ofStatic(context, claim, volumes);
}

function stateOfClaim(context: CauseContext, name: string, ephemeral: boolean): ClaimState | undefined {
  const { snapshot, namespace, record } = context;
  const claim = snapshot.claim(namespace, name);
  if (!claim) return mayLack(snapshot, 'PersistentVolumeClaim', namespace) ? undefined : { kind: 'missing', ephemeral };
  if (claim.metadata.deletionTimestamp) return { kind: 'deleting', claim };
  if (ephemeral && controllerOf(claim)?.uid !== record.uid) return { kind: 'foreign', claim };
  const volumeName = claim.spec?.volumeName;
  return volumeName ? ofNamedVolume(context, claim, volumeName) : ofUnbound(context, claim);
}

/** Each claim that holds the pod up is in exactly one state, so the causes never contradict each other. */
export const claimStatesOf = memoize(async (context: CauseContext) => {
  const { record, pod } = context;
  return (reachedContainers(pod) ? [] : record.claims).flatMap(({ name, ephemeral }) => {
    const state = stateOfClaim(context, name, ephemeral);
    return state ? [{ ...state, name }] : [];
  });
});

export async function claimsInState<K extends Kind>(context: CauseContext, kind: K) {
  const all = await claimStatesOf(context);
  return all.filter((state): state is Extract<typeof state, { kind: K }> => state.kind === kind);
}
