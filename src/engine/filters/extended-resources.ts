import { containersOf, type DeviceClass, type RawPod, timeOf } from '../../model/raw.js';
import { requestsOf } from '../../model/requests.js';
import type { Snapshot } from '../../model/snapshot.js';

export const DRA_EXTENDED_RESOURCES_SINCE = 36;
const IMPLICIT_PREFIX = 'deviceclass.resource.kubernetes.io/';

/**
 * The class whose devices serve an extended resource on nodes where no device plugin advertises it. Of several, the
 * newest wins. The API server keeps `extendedResourceName` only where the feature is on, so it counts in any release.
 */
export function classServing(resource: string, { tables, version }: Snapshot): DeviceClass | undefined {
  if (resource.startsWith(IMPLICIT_PREFIX) && version.minor >= DRA_EXTENDED_RESOURCES_SINCE) {
    return tables.deviceClasses.get(resource.slice(IMPLICIT_PREFIX.length));
  }
  const createdAt = ({ metadata }: DeviceClass) => timeOf(metadata.creationTimestamp) ?? 0;
  return tables.deviceClasses
    .all()
    .filter(({ spec }) => spec.extendedResourceName === resource)
    .sort((a, b) => createdAt(b) - createdAt(a) || (a.metadata.name < b.metadata.name ? -1 : 1))[0];
}

/** The pod's requests that a DeviceClass serves. */
export function servedRequestsOf(pod: RawPod, snapshot: Snapshot) {
  const hasExtended = (amounts: object = {}) => Object.keys(amounts).some((name) => name.includes('/'));
  const inContainers = containersOf(pod.spec).some(({ resources }) => hasExtended(resources?.requests));
  if (!inContainers && !hasExtended(pod.spec.overhead)) return [];
  return Object.entries(requestsOf(pod)).flatMap(([resource, amount]) => {
    const deviceClass = amount > 0n && classServing(resource, snapshot);
    return deviceClass ? [{ resource, count: Number(amount), deviceClassName: deviceClass.metadata.name }] : [];
  });
}
