import { expect, test } from 'vitest';
import { viewerOf } from '../../src/access/viewer.js';
import { sourcesOf } from '../support/explain.js';
import { deployment, object, pod } from '../support/objects.js';

const { snapshot } = sourcesOf([
  ['shop', 'billing', 'default'].map((name) => object('v1', 'Namespace', name)),
  [pod('billing/ledger-0'), deployment('billing/tax-engine'), pod('billing/redis-0'), pod('shop/redis-0')],
  [pod('billing/vault'), pod('shop/billing-client-0'), deployment('billing/scheduler')],
]);
const { scrub } = viewerOf(['shop'], snapshot);

test.each([
  ['Preempted by billing/gone-1 on node n1.', 'Preempted by (withheld) on node n1.'],
  ['Volume is already used by pod(s) ledger-0', 'Volume is already used by pod(s) (withheld)'],
  ['Volume is already used by pod(s) redis-0, vault.', 'Volume is already used by pod(s) redis-0, (withheld).'],
  ['Preempted by pod vault on node n1', 'Preempted by pod (withheld) on node n1'],
  ['deployments.apps "scheduler" holds it', 'deployments.apps "(withheld)" holds it'],
  ['blocked by tax-engine', 'blocked by (withheld)'],
  ['blocked by tax-engine-7d9f8c-x2k4q', 'blocked by (withheld)'],
  ['sandbox for pod "gone-1_billing(uid)"', 'sandbox for pod "(withheld)(uid)"'],
  ['User "system:serviceaccount:billing:robot" cannot', 'User "(withheld)" cannot'],
  ['Post "https://hook.billing.svc:443/validate": EOF', 'Post "(withheld)": EOF'],
  ['pod "old-1" in namespace "deleted" holds it', 'pod (withheld) holds it'],
  ['pod "old-1" in namespace billing holds it', 'pod (withheld) holds it'],
  ['evicting namespace=deleted', 'evicting (withheld)'],
  ['mount /var/lib/billing-tax-engine-pvc-1 failed', 'mount /(withheld) failed'],
  ['volume data-tax-engine-pvc is busy', 'volume (withheld) is busy'],
  ['GET %2Fbilling%2Fledger', 'GET (withheld)'],
  ['Billing runs TAX-ENGINE', '(withheld) runs (withheld)'],
  ['claim default/data', 'claim (withheld)'],
])('%s', (message, scrubbed) => expect(scrub(message)).toBe(scrubbed));

test.each([
  'pod "redis-0" in namespace "shop" (shop/redis-0) has no default storage class',
  "0/3 nodes are available: 3 node(s) didn't match Pod's node affinity/selector.",
  'default-scheduler placed billing-client-0, at 95% of its limit',
  'the namespace is being terminated',
  'the scheduler says that the pod has no room',
])('what the viewer may see is kept: %s', (message) => expect(scrub(message)).toBe(message));
