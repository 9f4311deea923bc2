import type { Pod } from '../../model/pod.js';
import type { RawPod, ResourceClaim } from '../../model/raw.js';
import { controllerOf, namespaceOf } from '../../model/reference.js';
import type { Snapshot } from '../../model/snapshot.js';

type ClaimSpec = ResourceClaim['spec'];
type Request = NonNullable<NonNullable<ClaimSpec['devices']>['requests']>[number];
export type DeviceRequest = NonNullable<Request['exactly']>;

/** What one entry of a pod's `resourceClaims` leads to. */
export type DeviceClaim =
  | {
      readonly state: 'claim-missing' | 'claim-deleting' | 'claim-not-owned' | 'template-missing';
      readonly name: string;
    }
  /** `claim` is absent while it has yet to be made from its template. */
  | { readonly state: 'usable'; readonly name: string; readonly spec: ClaimSpec; readonly claim?: ResourceClaim };

export function deviceClaimsOf(pod: RawPod, snapshot: Snapshot): DeviceClaim[] {
  const { resourceClaims, resourceClaimTemplates } = snapshot.tables;
  const keyOf = (name: string) => `${namespaceOf(pod)}/${name}`;
  return (pod.spec.resourceClaims ?? []).flatMap((entry): DeviceClaim[] => {
    // Before 1.31 the two names stood under `source`.
    const source = (entry as { source?: typeof entry }).source ?? entry;
    const generated = pod.status?.resourceClaimStatuses?.find((status) => status.name === entry.name);
    const name = source.resourceClaimName ?? generated?.resourceClaimName;
    if (name) {
      const claim = resourceClaims.get(keyOf(name));
      if (!claim) return [{ state: 'claim-missing', name }];
      if (claim.metadata.deletionTimestamp) return [{ state: 'claim-deleting', name }];
      const foreign = !source.resourceClaimName && controllerOf(claim)?.uid !== pod.metadata.uid;
      return [foreign ? { state: 'claim-not-owned', name } : { state: 'usable', name, spec: claim.spec, claim }];
    }
    const templateName = source.resourceClaimTemplateName;
    if (generated || !templateName) return [];
    const spec = resourceClaimTemplates.get(keyOf(templateName))?.spec.spec;
    return [spec ? { state: 'usable', name: templateName, spec } : { state: 'template-missing', name: templateName }];
  });
}

/** Each request of the claim with its alternatives: one, unless it lists `firstAvailable`. */
export function requestsIn(spec: ClaimSpec): DeviceRequest[][] {
  // The first beta API has the fields of `exactly` on the request itself.
  return (spec.devices?.requests ?? []).map((request) =>
    request.firstAvailable?.length
      ? request.firstAvailable
      : [request.exactly ?? (request as unknown as DeviceRequest)],
  );
}

/** The ResourceClaims of these pods once they are gone. A claim keeps its devices while another pod uses it. */
export function resourceClaimsReleasedBy(pods: readonly Pod[], snapshot: Snapshot): ResourceClaim[] {
  const claims = snapshot.tables.resourceClaims.all();
  if (claims.length === 0) return [];
  const gone = new Set<string | undefined>(pods.map(({ uid }) => uid));
  return claims.flatMap((claim) => {
    const users = claim.status?.reservedFor ?? [];
    const others = users.filter(({ uid }) => !gone.has(uid));
    if (others.length === users.length && !gone.has(controllerOf(claim)?.uid)) return [];
    return [{ ...claim, status: others.length > 0 ? { ...claim.status, reservedFor: others } : {} }];
  });
}
