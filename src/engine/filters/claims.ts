import { BIND_COMPLETED_ANNOTATION } from '../../model/claim.js';
import { labelOf, matcherOf } from '../../model/labels.js';
import { claimsOf, type PodClaim } from '../../model/pod.js';
import { parseAmount } from '../../model/quantity.js';
import type { Claim, StorageClass, Volume } from '../../model/raw.js';
import { controllerOf, namespaceOf } from '../../model/reference.js';
import type { Snapshot } from '../../model/snapshot.js';
import { say } from '../../model/text.js';
import { memoize } from '../../util/memo.js';
import type { Blocker } from './blocker.js';
import { type Incoming, mayLack } from './filter.js';

const CLASS_ANNOTATION = 'volume.beta.kubernetes.io/storage-class';
export const SELECTED_NODE_ANNOTATION = 'volume.kubernetes.io/selected-node';

/** The name of the StorageClass, or empty. The deprecated annotation wins over the field. */
export function classNameOf({ metadata, spec }: Claim | Volume): string {
  return labelOf(metadata.annotations, CLASS_ANNOTATION) ?? spec?.storageClassName ?? '';
}

export function classOf(claim: Claim, snapshot: Snapshot): StorageClass | undefined {
  return snapshot.tables.storageClasses.get(classNameOf(claim));
}

/** The scheduler goes by the volume name and an annotation, and ignores the phase. */
export function isBound({ metadata, spec }: Claim): boolean {
  return Boolean(spec?.volumeName) && labelOf(metadata.annotations, BIND_COMPLETED_ANNOTATION) !== undefined;
}

/** Whether the claim is left unbound until the scheduler has picked a node. */
export function waitsForConsumer(claim: Claim, snapshot: Snapshot): boolean {
  return !claim.spec?.volumeName && classOf(claim, snapshot)?.volumeBindingMode === 'WaitForFirstConsumer';
}

export function canProvision({ provisioner }: StorageClass): boolean {
  return Boolean(provisioner) && provisioner !== 'kubernetes.io/no-provisioner';
}

/** The bytes that a claim asks for. */
export function sizeWanted(claim: Claim): bigint {
  return parseAmount('storage', claim.spec?.resources?.requests?.storage ?? 0);
}

export const sizeOf = memoize((volume: Volume) => parseAmount('storage', volume.spec?.capacity?.storage ?? 0));

/** Whether the volume's `claimRef` names this very claim, and not an earlier one of the same name. */
export function isReservedFor(volume: Volume, claim: Claim): boolean {
  const ref = volume.spec?.claimRef;
  if (ref?.name !== claim.metadata.name || ref.namespace !== namespaceOf(claim)) return false;
  return !ref.uid || ref.uid === claim.metadata.uid;
}

export type Mismatch =
  | 'class'
  | 'claimed'
  | 'deleting'
  | 'size'
  | 'volume-mode'
  | 'attributes-class'
  | 'not-available'
  | 'selector'
  | 'access-modes';

/** Every reason, node affinity apart, why a static volume cannot serve the claim. None means that it can. */
export function mismatchesWith(claim: Claim): (volume: Volume) => Mismatch[] {
  const { selector, volumeMode = 'Filesystem', accessModes = [], volumeAttributesClassName = '' } = claim.spec ?? {};
  const selects = selector ? matcherOf(selector) : () => true;
  const [className, size] = [classNameOf(claim), sizeWanted(claim)];
  return (volume) => {
    const { metadata, spec = {}, status } = volume;
    const reserved = isReservedFor(volume, claim);
    const mismatches: Mismatch[] = [];
    if (classNameOf(volume) !== className) mismatches.push('class');
    if (spec.claimRef && !reserved) mismatches.push('claimed');
    if (metadata.deletionTimestamp) mismatches.push('deleting');
    if (sizeOf(volume) < size) mismatches.push('size');
    if ((spec.volumeMode ?? 'Filesystem') !== volumeMode) mismatches.push('volume-mode');
    if ((spec.volumeAttributesClassName ?? '') !== volumeAttributesClassName) mismatches.push('attributes-class');
    if (reserved) return mismatches;
    if (status?.phase !== 'Available') mismatches.push('not-available');
    if (!selects(metadata.labels)) mismatches.push('selector');
    if (!accessModes.every((mode) => spec.accessModes?.includes(mode))) mismatches.push('access-modes');
    return mismatches;
  };
}

/** A problem with a claim that makes a plugin reject every node. */
export type ClaimFault = Extract<
  Blocker,
  {
    reason:
      | 'claim-not-owned'
      | 'claim-missing'
      | 'claim-deleting'
      | 'claim-unbound'
      | 'class-missing'
      | 'volume-missing';
    claim: string;
  }
>;

const KIND_MISSING: Partial<Record<ClaimFault['reason'], string>> = {
  'claim-missing': 'PersistentVolumeClaim',
  'class-missing': 'StorageClass',
  'volume-missing': 'PersistentVolume',
};

/** An object that is absent from a partial snapshot may well exist, so it is reported as not evaluated. */
export function claimFault(
  incoming: Incoming,
  plugin: ClaimFault['plugin'],
  reason: ClaimFault['reason'],
  claim: string,
): Blocker[] {
  const kind = KIND_MISSING[reason];
  if (!kind || !mayLack(incoming.snapshot, kind, incoming.namespace)) return [{ plugin, reason, claim }];
  incoming.notEvaluated(say`The volume rules for claim ${claim}: ${kind} objects could not be read.`);
  return [];
}

export interface UsedClaim extends PodClaim {
  readonly claim: Claim | undefined;
  /** An ephemeral volume's claim that some other pod, or nothing, controls. */
  readonly foreign: boolean;
}

/** The pod's claims in the order of its volumes; one that is mounted twice comes twice. */
export function claimsUsedBy({ pod, namespace, snapshot }: Incoming): UsedClaim[] {
  return claimsOf(pod).map(({ name, ephemeral }) => {
    const claim = snapshot.claim(namespace, name);
    const foreign = ephemeral && claim !== undefined && controllerOf(claim)?.uid !== pod.metadata.uid;
    return { name, ephemeral, claim, foreign };
  });
}
