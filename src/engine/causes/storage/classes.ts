import type { Claim, StorageClass } from '../../../model/raw.js';
import type { Snapshot } from '../../../model/snapshot.js';
import { list, say, type Text } from '../../../model/text.js';
import { defaultClass } from '../../facts/claim-binding.js';
import { canProvision } from '../../filters/claims.js';
import { driverOfProvisioner } from '../../filters/in-tree.js';

/** Drivers of disks that one node at a time can mount. */
const SINGLE_NODE_DRIVERS = /^(ebs|pd|disk|cinder|dobs)\.csi\.|rbd\.csi|hetzner|local-path|topolvm|local\.csi/;

export function isRegistered({ tables }: Snapshot, driver: string): boolean {
  return (
    tables.csiDrivers.get(driver) !== undefined ||
    tables.csiNodes.all().some(({ spec }) => spec.drivers?.some(({ name }) => name === driver))
  );
}

export function cannotShare(storageClass: StorageClass, claim: Claim): boolean {
  const { accessModes = [], volumeMode } = claim.spec ?? {};
  const shared = accessModes.includes('ReadWriteMany') && volumeMode !== 'Block';
  return shared && SINGLE_NODE_DRIVERS.test(driverOfProvisioner(storageClass.provisioner));
}

/** The classes that may well provision this claim: nothing known speaks against them. */
export function usableClasses(snapshot: Snapshot, claim: Claim): StorageClass[] {
  return snapshot.tables.storageClasses.all().filter((storageClass) => {
    const driver = driverOfProvisioner(storageClass.provisioner);
    const absent = driver.includes('csi') && !isRegistered(snapshot, driver) && !snapshot.lacks('CSIDriver');
    return canProvision(storageClass) && !absent && !cannotShare(storageClass, claim);
  });
}

export function classesLink(snapshot: Snapshot): Text {
  const standard = defaultClass(snapshot);
  const names = snapshot.tables.storageClasses
    .all()
    .map((each) => (each === standard ? say`${each.metadata.name} (the default)` : say`${each.metadata.name}`));
  return names.length > 0
    ? say`The cluster's StorageClasses: ${list(names)}.`
    : say`The cluster has no StorageClass at all.`;
}
