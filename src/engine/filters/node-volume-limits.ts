import { NONE } from '../../model/intern.js';
import { labelOf } from '../../model/labels.js';
import { ZONE_LABEL } from '../../model/node.js';
import { footprintOf, type Pod, type PodClaim } from '../../model/pod.js';
import type { Claim, CsiNode, PodVolume, Volume } from '../../model/raw.js';
import { keyOf, namespaceOf } from '../../model/reference.js';
import type { Snapshot } from '../../model/snapshot.js';
import { say } from '../../model/text.js';
import { memoize } from '../../util/memo.js';
import type { Blocker } from './blocker.js';
import { claimFault, claimsUsedBy, classOf } from './claims.js';
import { afterTurnover, allOf, type Check, everywhere, type Filter } from './filter.js';
import { BETA_ZONE_LABEL, type InTreePlugin, inTreePluginNamed, inTreePluginOf, isMigratedOn } from './in-tree.js';

const plugin = 'NodeVolumeLimits';
const PORTWORX_MIGRATED_SINCE = 31;
const ATTACHMENTS_COUNT_SINCE = 32;

/** A volume that counts towards a driver's attach limit. Pods that use the same handle count it once. */
interface Slot {
  readonly driver: string;
  readonly handle: string;
  readonly inTree?: InTreePlugin;
}

/** A disk that is replicated over several zones is identified by their region. */
function gceLocationOf(zones: string): string {
  const [zone = '', ...others] = zones.split('__');
  return others.length > 0 ? `regions/${zone.replace(/-[^-]+$/, '')}` : `zones/${zone}`;
}

function inTreeSlot(source: PodVolume | Volume['spec'], zone = 'UNSPECIFIED'): Slot | undefined {
  const inTree = inTreePluginOf(source);
  const disk = source && inTree?.diskOf(source);
  if (!inTree || disk === undefined) return undefined;
  const handle = source?.gcePersistentDisk ? `projects/UNSPECIFIED/${gceLocationOf(zone)}/disks/${disk}` : disk;
  return { driver: inTree.driver, handle, inTree };
}

function slotOfClaim(claim: Claim, snapshot: Snapshot): Slot | undefined {
  const volume = snapshot.tables.volumes.get(claim.spec?.volumeName ?? '');
  if (volume) {
    const { spec, metadata } = volume;
    if (spec?.csi) return { driver: spec.csi.driver, handle: spec.csi.volumeHandle };
    return inTreeSlot(spec, labelOf(metadata.labels, BETA_ZONE_LABEL) ?? labelOf(metadata.labels, ZONE_LABEL));
  }
  const provisioner = classOf(claim, snapshot)?.provisioner;
  if (!provisioner) return undefined;
  const inTree = inTreePluginNamed(provisioner);
  const handle = `claim ${keyOf(namespaceOf(claim), claim.metadata.name)}`;
  return { driver: inTree?.driver ?? provisioner, handle, inTree };
}

function slotsOf(
  namespace: string,
  claims: readonly PodClaim[],
  disks: readonly PodVolume[],
  snapshot: Snapshot,
): Slot[] {
  const claimed = claims.map(({ name }) => {
    const claim = snapshot.claim(namespace, name);
    return claim && slotOfClaim(claim, snapshot);
  });
  return [...claimed, ...disks.map((disk) => inTreeSlot(disk))].filter((slot) => slot !== undefined);
}

function countsOn({ inTree }: Slot, csiNode: CsiNode | undefined, snapshot: Snapshot): boolean {
  if (!inTree) return true;
  if (inTree.limited === 'always') return csiNode !== undefined;
  const migrates = inTree.limited === 'if-migrated' && snapshot.version.minor >= PORTWORX_MIGRATED_SINCE;
  return migrates && isMigratedOn(inTree, csiNode);
}

const withVolumes = memoize((pods: readonly Pod[]) =>
  pods.filter((pod) => pod.claims.length + pod.footprint.disks.length > 0),
);

function limitCheck(driver: string, wanted: readonly Slot[], snapshot: Snapshot): Check {
  const { csiNodes, volumeAttachments, volumes } = snapshot.tables;
  return (node, turnover) => {
    const csiNode = csiNodes.get(node.name);
    const limit = csiNode?.spec.drivers?.find(({ name }) => name === driver)?.allocatable?.count;
    if (!csiNode || limit === undefined) return NONE;
    const users = afterTurnover(withVolumes(snapshot.podsOn(node.name)), turnover);
    const attachments =
      snapshot.version.minor >= ATTACHMENTS_COUNT_SINCE ? volumeAttachments.by('node', node.name) : NONE;
    // Most nodes are far from their limit, which shows without looking up a single claim.
    let atMost = wanted.length + attachments.length;
    for (const user of users) atMost += user.claims.length + user.footprint.disks.length;
    if (atMost <= limit) return NONE;

    const handlesOf = (slots: readonly Slot[]) =>
      new Set(
        slots.filter((slot) => slot.driver === driver && countsOn(slot, csiNode, snapshot)).map((slot) => slot.handle),
      );
    const held = handlesOf(
      users.flatMap((user) => slotsOf(user.namespace, user.claims, user.footprint.disks, snapshot)),
    );
    const needed = [...handlesOf(wanted)].filter((handle) => !held.has(handle)).length;
    for (const { spec } of attachments) {
      const csi = volumes.get(spec.source.persistentVolumeName ?? '')?.spec?.csi;
      if (csi && spec.attacher === driver) held.add(csi.volumeHandle);
    }
    if (needed === 0 || held.size + needed <= limit) return NONE;
    return [{ plugin, reason: 'limit-reached', driver, attached: held.size, needed, limit }];
  };
}

/** A driver can ask that pods stay off nodes where it has not registered. The field is stored only where that is on. */
function registrationChecks(driver: string, wanted: readonly Slot[], snapshot: Snapshot): Check[] {
  const { csiDrivers, csiNodes } = snapshot.tables;
  if (!csiDrivers.get(driver)?.spec.preventPodSchedulingIfMissing || snapshot.lacks('CSINode')) return [];
  const missing: Blocker[] = [{ plugin, reason: 'driver-missing', driver }];
  const check: Check = (node) => {
    const csiNode = csiNodes.get(node.name);
    if (csiNode?.spec.drivers?.some(({ name }) => name === driver)) return NONE;
    return wanted.some((slot) => slot.driver === driver && countsOn(slot, csiNode, snapshot)) ? missing : NONE;
  };
  return [check];
}

export const nodeVolumeLimits: Filter = (incoming) => {
  const { pod, namespace, snapshot } = incoming;
  if (!pod.spec.volumes?.length) return undefined;
  const claims = claimsUsedBy(incoming);
  const faults = claims.flatMap(({ name, claim, foreign }): Blocker[] => {
    if (!claim) return claimFault(incoming, plugin, 'claim-missing', name);
    return foreign ? claimFault(incoming, plugin, 'claim-not-owned', name) : [];
  });
  if (faults.length > 0) return everywhere(faults);
  const wanted = slotsOf(namespace, claims, footprintOf(pod).disks, snapshot);
  if (wanted.some(({ driver }) => !driver.startsWith('kubernetes.io/')) && snapshot.lacks('CSINode')) {
    incoming.notEvaluated(say`The limit on attached volumes per node: CSINode objects could not be read.`);
  }
  const drivers = new Set(wanted.map(({ driver }) => driver));
  return allOf(
    [...drivers].flatMap((driver) => [
      ...registrationChecks(driver, wanted, snapshot),
      limitCheck(driver, wanted, snapshot),
    ]),
  );
};
