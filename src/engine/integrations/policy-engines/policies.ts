import { found } from '../../../model/lookup.js';
import type { RawObject } from '../../../model/raw.js';
import type { CauseContext } from '../../pipeline/context.js';

const POLICY_KINDS = [
  { webhook: /kyverno/, apiVersion: 'kyverno.io/*', kind: 'ClusterPolicy' },
  { webhook: /kyverno/, apiVersion: 'kyverno.io/*', kind: 'Policy', isNamespaced: true },
  { webhook: /gatekeeper/, apiVersion: 'mutations.gatekeeper.sh/*', kind: 'Assign' },
];

/** Kyverno and Gatekeeper each have one webhook for all their policies, and the value is in one of those. */
export async function policiesBehind(webhooks: readonly RawObject[], { lookup, namespace }: CauseContext) {
  const reads = POLICY_KINDS.filter(({ webhook }) => webhooks.some(({ metadata }) => webhook.test(metadata.name))).map(
    ({ apiVersion, kind, isNamespaced }) => lookup.list({ apiVersion, kind, ...(isNamespaced && { namespace }) }),
  );
  const policies = (await Promise.all(reads)).flatMap((read) => found(read) ?? []);
  return policies.filter((policy) => policy.kind === 'Assign' || JSON.stringify(policy).includes('"mutate"'));
}
