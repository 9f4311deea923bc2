import type { RawPod, ResourceClaim } from '../../model/raw.js';
import { namespaceOf } from '../../model/reference.js';
import type { Snapshot } from '../../model/snapshot.js';
import { deviceClaimsOf } from '../filters/device-claims.js';
import type { Demand, Device } from '../filters/devices.js';

/** The ResourceClaims as the scheduler leaves them when it binds the pod: allocated, and reserved for it. */
export function resourceClaimsBoundWith(
  pod: RawPod,
  nodeName: string,
  chosen: ReadonlyMap<Device, Demand>,
  snapshot: Snapshot,
): ResourceClaim[] {
  if (chosen.size === 0 && !pod.spec.resourceClaims) return [];
  const { name, uid = '' } = pod.metadata;
  const existing = new Map(
    deviceClaimsOf(pod, snapshot).flatMap((used) =>
      used.state === 'usable' && used.claim ? [[used.name, used.claim]] : [],
    ),
  );
  const sources = new Set([...existing.keys(), ...[...chosen.values()].map(({ source }) => source)]);
  const thisNode = {
    nodeSelectorTerms: [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: [nodeName] }] }],
  };
  return [...sources].map((source) => {
    const claim = existing.get(source) ?? {
      apiVersion: 'resource.k8s.io/v1',
      kind: 'ResourceClaim',
      metadata: { namespace: namespaceOf(pod), name: `${name}-${source}` },
      spec: {},
    };
    const results = [...chosen]
      .filter(([, demand]) => demand.source === source)
      .map(([{ driver, pool, name: device }]) => ({ request: source, driver, pool, device }));
    const { allocation = { devices: { results }, nodeSelector: thisNode }, reservedFor = [] } = claim.status ?? {};
    return { ...claim, status: { allocation, reservedFor: [...reservedFor, { resource: 'pods', name, uid }] } };
  });
}
