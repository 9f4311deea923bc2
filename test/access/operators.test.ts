import { expect, test } from 'vitest';
import { groupsFor, whyNotOperator } from '../../src/access/operators.js';
import { Remediation } from '../../src/config/schema/remediation.js';

const config = Remediation.parse({
  operators: [
    { slackUsers: ['U0ROOT'], kubernetesGroups: ['why-pending:platform'], clusters: ['prod'] },
    { slackGroups: ['S0SHOP'], kubernetesGroups: ['why-pending:shop'], namespaces: ['shop-*'] },
    { slackGroups: ['S0BANK'], kubernetesGroups: ['why-pending:bank'], namespaces: ['bank'] },
  ],
});
const root = { id: 'U0ROOT', slackGroups: [] };
const both = { id: 'U0BOTH', slackGroups: ['S0SHOP', 'S0BANK'] };

test.each([
  [root, 'prod', 'bank', ['why-pending:platform']],
  [root, 'prod', null, ['why-pending:platform']],
  [root, 'staging', 'bank', []],
  [both, 'staging', 'shop-eu', ['why-pending:shop']],
  [both, 'prod', 'bank', ['why-pending:bank']],
  [both, 'prod', 'shop', []],
  [both, 'prod', null, []],
])('%j in %s, namespace %s, has the groups %j', (person, cluster, namespace, groups) => {
  expect(groupsFor(config.operators, person, cluster, namespace)).toEqual(groups);
});

test('a person needs every namespace that a fix touches', () => {
  const fix = (...namespaces) => ({ cluster: 'prod', namespaces });
  expect(whyNotOperator(config, both, fix('shop-eu', 'bank'))).toBeUndefined();
  expect(whyNotOperator(config, both, fix('shop-eu', 'kube-system'))).toContain('`kube-system`');
  expect(whyNotOperator(config, both, fix('shop-eu', null))).toContain('outside namespaces');
  expect(whyNotOperator({ ...config, enabled: false }, root, fix('bank'))).toContain('switched off');
});
