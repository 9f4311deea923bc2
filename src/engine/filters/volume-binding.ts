import { NONE } from '../../model/intern.js';
import { labelOf } from '../../model/labels.js';
import { HOSTNAME_LABEL, type Node } from '../../model/node.js';
import { NODE_NAME_FIELD } from '../../model/node-affinity.js';
import type { Claim, Volume } from '../../model/raw.js';
import type { Snapshot } from '../../model/snapshot.js';
import { say } from '../../model/text.js';
import { predatesFix } from '../../model/version.js';
import { memoize } from '../../util/memo.js';
import type { Blocker } from './blocker.js';
import {
  type ClaimFault,
  canProvision,
  claimFault,
  claimsUsedBy,
  classNameOf,
  classOf,
  isBound,
  isReservedFor,
  mismatchesWith,
  SELECTED_NODE_ANNOTATION,
  sizeOf,
  sizeWanted,
  type UsedClaim,
  waitsForConsumer,
} from './claims.js';
import { allOf, type Check, concatBlockers, everywhere, type Filter, type Incoming } from './filter.js';
import { inTreePluginOf, isMigratedOn, migratedTermsOf } from './in-tree.js';
import { blockerPerUnmet } from './node-affinity.js';
import {
  reaches,
  reachOfClass,
  reachOfTerms,
  reachOfVolume,
  roomAmong,
  unmetOf,
  volumeIndex,
} from './volume-topology.js';

const plugin = 'VolumeBinding';
const ABSENT_NODE_MENDED_IN = { 29: 5 };
const HOSTNAMES_MENDED_IN = { 29: 11, 30: 7, 31: 3 };

function faultOf({ claim, foreign }: UsedClaim, snapshot: Snapshot): ClaimFault['reason'] | undefined {
  if (!claim) return 'claim-missing';
  if (claim.status?.phase === 'Lost') return 'volume-missing';
  if (claim.metadata.deletionTimestamp) return 'claim-deleting';
  if (foreign) return 'claim-not-owned';
  if (isBound(claim)) return snapshot.tables.volumes.get(claim.spec?.volumeName ?? '') ? undefined : 'volume-missing';
  if (waitsForConsumer(claim, snapshot)) return undefined;
  return !claim.spec?.volumeName && classNameOf(claim) && !classOf(claim, snapshot) ? 'class-missing' : 'claim-unbound';
}

/** Older schedulers take the hostnames in a volume's affinity for node names, and look at no other node. */
function nodesNamedBy(volume: Volume): string[] {
  return reachOfVolume(volume).flatMap((requirements) => {
    const lists = requirements.filter(({ key, operator }) => key === HOSTNAME_LABEL && operator === 'In');
    return (lists[0]?.values ?? []).filter((name) => lists.every(({ values }) => values?.includes(name)));
  });
}

/** An early 1.29 scheduler gives up on the pod altogether if one of the nodes that all its volumes name does not exist. */
function absentNodeBlockers(bound: readonly { claim: string; volume: Volume }[], snapshot: Snapshot): Blocker[] {
  if (!predatesFix(snapshot.version, ABSENT_NODE_MENDED_IN) || snapshot.lacks('Node')) return [];
  const naming = bound
    .map((one) => ({ ...one, names: nodesNamedBy(one.volume) }))
    .filter(({ names }) => names.length > 0);
  const [first] = naming;
  const values = first?.names.filter(
    (name) => !snapshot.node(name) && naming.every(({ names }) => names.includes(name)),
  );
  if (!first || !values?.length) return [];
  const unmet = [{ key: NODE_NAME_FIELD, operator: 'In', values }];
  return [{ plugin, reason: 'volume-elsewhere', claim: first.claim, volume: first.volume.metadata.name, unmet }];
}

function boundCheck(claim: string, volume: Volume, snapshot: Snapshot): Check {
  const inTree = inTreePluginOf(volume.spec);
  const reach = reachOfVolume(volume);
  const migratedReach = inTree?.zoneLabel ? reachOfTerms(migratedTermsOf(volume, inTree.zoneLabel)) : reach;
  const names = predatesFix(snapshot.version, HOSTNAMES_MENDED_IN) ? nodesNamedBy(volume) : [];
  const unnamed = [{ key: NODE_NAME_FIELD, operator: 'In', values: names }];
  const blockersFor = blockerPerUnmet((unmet) => ({
    plugin,
    reason: 'volume-elsewhere',
    claim,
    volume: volume.metadata.name,
    unmet,
  }));
  return (node) => {
    const migrated = inTree && isMigratedOn(inTree, snapshot.tables.csiNodes.get(node.name));
    const unmet = unmetOf(migrated ? migratedReach : reach, node.labels);
    return blockersFor(unmet.length === 0 && names.length > 0 && !names.includes(node.name) ? unnamed : unmet);
  };
}

const selectedNodeOf = (claim: Claim) => labelOf(claim.metadata.annotations, SELECTED_NODE_ANNOTATION);
const ascending = (a: bigint, b: bigint) => Number(a - b);

const unclaimedSmallestFirst = memoize((volumes: readonly Volume[]) =>
  volumes.filter((volume) => !volume.spec?.claimRef).sort((a, b) => ascending(sizeOf(a), sizeOf(b))),
);

/**
 * A volume reserved for the claim is its only choice; otherwise it gets the smallest that matches. A claim that is mounted
 * twice is matched twice, the second time without the volume that it has just taken.
 */
function staticMatcher(claim: Claim, snapshot: Snapshot): (node: Node, taken: readonly Volume[]) => Volume | undefined {
  if (selectedNodeOf(claim) !== undefined) return () => undefined;
  const ofClass = snapshot.tables.volumes.by('class', classNameOf(claim));
  const mismatchesOf = mismatchesWith(claim);
  const serves = (volume: Volume) => mismatchesOf(volume).length === 0;
  const reserved = ofClass.find((volume) => isReservedFor(volume, claim) && serves(volume));
  const findUnclaimed = volumeIndex(unclaimedSmallestFirst(ofClass).filter(serves));
  return (node, taken) => {
    if (!reserved || taken.includes(reserved)) return findUnclaimed(node.labels, (volume) => !taken.includes(volume));
    return reaches(reachOfVolume(reserved), node.labels) ? reserved : undefined;
  };
}

function provisioningCheck(claim: Claim, incoming: Incoming): (node: Node) => readonly Blocker[] {
  const { snapshot } = incoming;
  const { name } = claim.metadata;
  const storageClass = classOf(claim, snapshot);
  const selected = selectedNodeOf(claim);
  const [noVolume, notAllowed, noCapacity] = (['no-volume', 'topology-not-allowed', 'no-capacity'] as const).map(
    (reason): Blocker[] => [{ plugin, reason, claim: name }],
  );
  const otherNode: Blocker[] = [{ plugin, reason: 'claim-selected-other-node', claim: name, selected: selected ?? '' }];
  const provisions = storageClass !== undefined && canProvision(storageClass);
  const allowed = provisions ? reachOfClass(storageClass) : [];
  const tracksRoom =
    provisions && snapshot.tables.csiDrivers.get(storageClass.provisioner)?.spec.storageCapacity === true;
  const consulted = provisions ? ['CSIDriver', ...(tracksRoom ? ['CSIStorageCapacity'] : [])] : ['PersistentVolume'];
  const unread = consulted.find((kind) => snapshot.lacks(kind));
  if (unread)
    incoming.notEvaluated(say`Whether there is storage for claim ${name}: ${unread} objects could not be read.`);
  const hasRoom =
    tracksRoom && !unread ? roomAmong(snapshot.tables.storageCapacities.by('class', classNameOf(claim))) : undefined;
  const size = sizeWanted(claim);
  const refusalOn = (node: Node) => {
    if (selected !== undefined && selected !== node.name) return otherNode;
    if (!provisions) return unread ? undefined : noVolume;
    if (!reaches(allowed, node.labels)) return notAllowed;
    return hasRoom && !hasRoom(node.labels, size) ? noCapacity : undefined;
  };
  return (node) => refusalOn(node) ?? NONE;
}

/** The claims that bind once a node is picked. The smallest chooses first, and no volume serves two. */
function waitingClaims(incoming: Incoming) {
  return claimsUsedBy(incoming)
    .flatMap(({ claim }) => (claim && waitsForConsumer(claim, incoming.snapshot) ? [claim] : []))
    .sort((a, b) => ascending(sizeWanted(a), sizeWanted(b)))
    .map((claim) => ({ claim, match: staticMatcher(claim, incoming.snapshot) }));
}

export function volumeChooser(incoming: Incoming): (node: Node) => Map<string, Volume> {
  const waiting = waitingClaims(incoming);
  return (node) => {
    const chosen = new Map<string, Volume>();
    for (const { claim, match } of waiting) {
      const volume = match(node, [...chosen.values()]);
      if (volume && !chosen.has(claim.metadata.name)) chosen.set(claim.metadata.name, volume);
    }
    return chosen;
  };
}

function waitingChecks(incoming: Incoming): Check[] {
  const waiting = waitingClaims(incoming).map(({ claim, match }) => ({
    match,
    provision: provisioningCheck(claim, incoming),
  }));
  const check: Check = (node) => {
    const taken: Volume[] = [];
    let blockers: readonly Blocker[] = NONE;
    for (const { match, provision } of waiting) {
      const volume = match(node, taken);
      if (volume) taken.push(volume);
      else blockers = concatBlockers(blockers, provision(node));
    }
    return blockers;
  };
  return waiting.length > 0 ? [check] : [];
}

export const volumeBinding: Filter = (incoming) => {
  const { snapshot } = incoming;
  const claims = claimsUsedBy(incoming);
  const faults = claims.flatMap((used) => {
    const fault = faultOf(used, snapshot);
    return fault ? claimFault(incoming, plugin, fault, used.name) : [];
  });
  const bound = claims.flatMap(({ name, claim }) => {
    const volume = claim && isBound(claim) ? snapshot.tables.volumes.get(claim.spec?.volumeName ?? '') : undefined;
    return volume ? [{ claim: name, volume }] : [];
  });
  const checks = bound.map(({ claim, volume }) => boundCheck(claim, volume, snapshot));
  const check = allOf([...(faults.length > 0 ? [everywhere(faults)] : []), ...checks, ...waitingChecks(incoming)]);
  const absent = absentNodeBlockers(bound, snapshot);
  if (!check || absent.length === 0) return check;
  return (node, turnover) => {
    const blockers = check(node, turnover);
    return blockers.length > 0 ? blockers : absent;
  };
};
