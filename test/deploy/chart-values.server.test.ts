import { describe, expect, test } from 'vitest';
import { createMetrics } from '../../src/telemetry/metrics.js';
import { renderChart } from '../support/chart.js';

const operator = (more = {}) => ({ slackUsers: ['U0123456789'], kubernetesGroups: ['why-pending:platform'], ...more });
const withOperators = (operators, more = {}) => ({ config: { remediation: { operators, ...more } } });
const ofKind = (objects, kind) => objects.filter((object) => object.kind === kind);
const rulesOf = (objects) => ofKind(objects, 'ClusterRole').flatMap(({ rules }) => rules);
const impersonation = (objects) => rulesOf(objects).filter(({ verbs }) => verbs.includes('impersonate'));
const botOf = (objects) => ofKind(objects, 'Deployment')[0].spec.template.spec;
const UNCHECKED = '--skip-schema-validation';

describe('rights', () => {
  test.each([
    ['by default', {}],
    ['for a gateway', { role: 'gateway', ...withOperators([operator()]) }],
    ['with an empty list of operators', withOperators([])],
    ['with remediation switched off', withOperators([operator()], { enabled: false })],
    [
      "with another cluster's operators",
      { clusterName: 'staging', ...withOperators([operator({ clusters: ['prod'] })]) },
    ],
  ])('the chart only reads %s', async (_, values) => {
    const objects = await renderChart(values);
    const writes = rulesOf(objects).filter(({ verbs }) =>
      verbs.some((verb) => !['get', 'list', 'watch'].includes(verb)),
    );
    expect(writes.flatMap(({ resources }) => resources)).toEqual(['subjectaccessreviews']);
    expect(
      rulesOf(objects)
        .flatMap(({ resources }) => resources)
        .join(),
    ).not.toMatch(/\bsecrets|\*|pods\/log/);
    expect(ofKind(objects, 'ValidatingAdmissionPolicy')).toEqual([]);
  });

  test('impersonation names the one user, the configured groups and the listed people', async () => {
    const objects = await renderChart(
      withOperators([operator(), operator({ kubernetesGroups: ['why-pending:shop'] })]),
    );
    expect(impersonation(objects).map(({ resources, resourceNames }) => [resources, resourceNames])).toEqual([
      [['users'], ['why-pending:operator']],
      [['groups'], ['why-pending:platform', 'why-pending:shop']],
      [['userextras/slack-user'], ['U0123456789']],
    ]);
  });

  test.each([
    [[]],
    [null],
    [['']],
    [[null]],
    [['*']],
    [['why-pending:*']],
    [['system:masters']],
    [['why-pending:a', 'system:masters']],
    [['why-pending:a\nsystem:masters']],
    [['why-pending:a", "system:masters']],
    [[['why-pending:a']]],
    ['why-pending:a'],
  ])('the groups %j render no rule, even with the schema skipped', async (kubernetesGroups) => {
    await expect(renderChart(withOperators([operator({ kubernetesGroups })]), UNCHECKED)).rejects.toThrow(
      /config\.remediation\.operators/,
    );
  });

  test('an operator is bound in its own namespaces, and without the policy, patterns have to be spelled out', async () => {
    const values = withOperators([operator({ namespaces: ['shop-*'] })]);
    await expect(renderChart({ ...values, admissionPolicy: { enabled: false } })).rejects.toThrow(
      /operatorRole\.namespaces/,
    );
    const objects = await renderChart({
      ...values,
      operatorRole: { namespaces: { 'why-pending:platform': ['shop-eu', 'shop-us'] } },
    });
    const bindings = ofKind(objects, 'RoleBinding').filter(({ roleRef }) => roleRef.kind === 'ClusterRole');
    expect(bindings.map(({ metadata }) => metadata.namespace)).toEqual(['shop-eu', 'shop-us']);
    expect(
      ofKind(objects, 'ClusterRoleBinding').flatMap(({ subjects }) => subjects.map(({ kind }) => kind)),
    ).not.toContain('Group');
  });

  test('operators may patch nodes only where that kind is enabled', async () => {
    const patched = async (platform) =>
      rulesOf(await renderChart(withOperators([operator()], { platform })))
        .filter(({ verbs }) => verbs.includes('patch'))
        .flatMap(({ resources }) => resources);
    expect(await patched([])).not.toContain('nodes');
    expect(await patched(['nodes'])).toContain('nodes');
  });
});

describe('platforms', () => {
  const OPENSHIFT = '--api-versions=security.openshift.io/v1';
  const podsOf = (objects) => objects.flatMap(({ spec }) => spec?.template?.spec ?? []);

  test.each([
    [{}, [], [999, 1000, 1000]],
    [{}, [OPENSHIFT], []],
    [{ userIds: 'assigned' }, [], []],
    [{ userIds: 'fixed' }, [OPENSHIFT], [999, 1000, 1000]],
  ])('with %j and %j, the pods ask for the ids %j', async (values, flags, ids) => {
    const contexts = podsOf(await renderChart(values, ...flags)).map(({ securityContext }) => securityContext);
    expect(contexts.map(({ runAsNonRoot }) => runAsNonRoot)).toEqual([true, true, true]);
    for (const field of ['runAsUser', 'runAsGroup', 'fsGroup']) {
      expect(contexts.flatMap((context) => context[field] ?? []).sort((a, b) => a - b)).toEqual(ids);
    }
  });

  test('two renders are the same, as Argo CD needs', async () => {
    expect(await renderChart()).toEqual(await renderChart());
  });
});

describe('values', () => {
  test.each([
    [{ replicaCount: 2 }, /replicaCount/],
    [{ config: { remediation: { operator: [] } } }, /operator/],
    [{ slack: {} }, /Set slack\.existingSecret, or/],
    [{ slack: { existingSecret: 'slack', botToken: 'xoxb-1' } }, /not both/],
    [{ redis: { bundled: { password: 'p@ss' } } }, /password/],
    [withOperators([operator({ clusters: ['prod'] })]), /set clusterName/],
  ])('%j is refused', async (values, message) => {
    await expect(renderChart(values)).rejects.toThrow(message);
  });

  test('on Kubernetes 1.29 the policy has to be turned off knowingly', async () => {
    await expect(renderChart(withOperators([operator()]), '--kube-version=1.29.4')).rejects.toThrow(
      /needs Kubernetes 1\.30/,
    );
  });

  test('inline tokens and an outside Redis go in a Secret, and nowhere else', async () => {
    const objects = await renderChart({
      slack: { botToken: 'xoxb-inline', appToken: 'xapp-inline' },
      redis: { external: { url: 'rediss://:hunter2@redis.example.test', caSecret: 'ca' } },
    });
    expect(Object.keys(ofKind(objects, 'Secret')[0].data)).toEqual(['REDIS_URL', 'SLACK_APP_TOKEN', 'SLACK_BOT_TOKEN']);
    expect(JSON.stringify(objects)).not.toMatch(/xoxb-inline|hunter2/);
    expect(ofKind(objects, 'StatefulSet')).toEqual([]);
    expect(botOf(objects).containers[0].env).toContainEqual({
      name: 'NODE_EXTRA_CA_CERTS',
      value: '/etc/redis-ca/ca.crt',
    });
  });

  test('the monitor selects the Service, and the alerts use a metric that the bot has', async () => {
    const objects = await renderChart({ serviceMonitor: { enabled: true }, prometheusRule: { enabled: true } });
    const service = ofKind(objects, 'Service').find(({ metadata }) => metadata.name === 'why-pending');
    expect(service.metadata.labels).toMatchObject(ofKind(objects, 'ServiceMonitor')[0].spec.selector.matchLabels);
    const [down, blind] = ofKind(objects, 'PrometheusRule')[0].spec.groups[0].rules;
    expect(down.expr).toBe('absent(up{namespace="why-pending", service="why-pending"} == 1)');
    expect(createMetrics().registry.getSingleMetric(/why_pending_\w+/.exec(blind.expr)[0])).toBeDefined();
  });
});
