import { afterAll, beforeAll, expect, it } from 'vitest';
import { connect } from '../../../../src/cluster/api/client.js';
import { loadCluster } from '../../../../src/cluster/live/load.js';
import { diagnose } from '../../../../src/engine/pipeline/diagnose.js';
import { startControlPlane } from '../../../support/control-plane.js';
import { codesOf, wordsOf } from '../../../support/explain.js';
import { deployment, job, node, object, statefulSet } from '../../../support/objects.js';
import { waitFor } from '../../../support/wait.js';

const ADMISSION = 'admissionregistration.k8s.io/v1';
const quota = (hard) => (namespace) => [object('v1', 'ResourceQuota', `${namespace}/budget`, { spec: { hard } })];
const range = (item) => (namespace) => [
  object('v1', 'LimitRange', `${namespace}/sizes`, { spec: { limits: [{ type: 'Container', ...item }] } }),
];
const only = (namespace) => ({ matchLabels: { 'kubernetes.io/metadata.name': namespace } });
const rules = [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods'] }];
const storage = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '20Gi' } } };

/** Each gets a namespace of its own. With `cured`, the first fix is applied and must bring a pod. */
const CASES = [
  {
    code: 'quota-exceeded',
    given: quota({ 'requests.cpu': '1' }),
    shape: { requests: { cpu: '2' } },
    words: /needs 2 of requests.cpu/,
  },
  {
    code: 'quota-demands-resources',
    given: quota({ cpu: '1', 'limits.memory': '1Gi' }),
    words: /limits.memory/,
    cured: true,
  },
  {
    code: 'limit-range-violated',
    given: range({ max: { cpu: '1' } }),
    shape: { limits: { cpu: '2' } },
    words: /maximum of 1 cpu/,
    cured: true,
  },
  {
    code: 'limit-range-violated',
    given: range({ default: { cpu: '1' } }),
    shape: { requests: { cpu: '2' } },
    words: /default cpu limit of 1/,
    cured: true,
  },
  { code: 'service-account-missing', shape: { serviceAccountName: 'defualt' }, words: /similar default/, cured: true },
  {
    code: 'priority-class-missing',
    shape: { priorityClassName: 'urgent' },
    words: /PriorityClass urgent/,
    cured: true,
  },
  {
    code: 'runtime-class-missing',
    make: job,
    shape: { runtimeClassName: 'sandboxed' },
    words: /RuntimeClass sandboxed/,
  },
  {
    code: 'pod-security-violated',
    given: (namespace) => [
      object('v1', 'Namespace', namespace, { labels: { 'pod-security.kubernetes.io/enforce': 'restricted' } }),
    ],
    words: /restricted.*seccompProfile/,
    cured: true,
  },
  {
    code: 'claim-not-created',
    given: quota({ 'requests.storage': '5Gi' }),
    make: statefulSet,
    shape: { spec: { volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: storage }] } },
    words: /data-app-0.*20Gi more/,
  },
  {
    code: 'webhook-down',
    given: (namespace) => [
      object(ADMISSION, 'ValidatingWebhookConfiguration', 'leftover', {
        webhooks: [
          {
            name: 'check.example.test',
            clientConfig: { service: { namespace, name: 'hook' } },
            namespaceSelector: only(namespace),
            rules,
            sideEffects: 'None',
            admissionReviewVersions: ['v1'],
          },
        ],
      }),
    ],
    words: /hook does not exist.*ValidatingWebhookConfiguration leftover/s,
  },
].map((entry, index) => ({ ...entry, namespace: `case-${index}` }));

const unsaved = ({ metadata: { uid, creationTimestamp, ...metadata }, ...rest }) => ({ ...rest, metadata });
const workloadOf = ({ make = deployment, namespace, shape }) => unsaved(make(`${namespace}/app`, shape));

let plane;

function untilRefused(namespace, pod) {
  const attempt = () => plane.admin.request('POST', `/api/v1/namespaces/${namespace}/pods?dryRun=All`, pod);
  const isRefusal = ({ message }) => !/status unknown|serviceaccount \\"default/.test(message);
  return waitFor(`admission in ${namespace}`, () => attempt().then(() => false, isRefusal));
}

beforeAll(async () => {
  plane = await startControlPlane({ scheduler: false });
  await plane.admin.apply(unsaved(node('n1', { cpu: 16 })));
  await Promise.all(
    CASES.map(async (entry) => {
      const { namespace, given } = entry;
      const workload = workloadOf(entry);
      await plane.admin.apply(unsaved(object('v1', 'Namespace', namespace)), given?.(namespace).map(unsaved) ?? []);
      if (entry.make !== statefulSet)
        await untilRefused(namespace, { metadata: { name: 'probe' }, spec: workload.spec.template.spec });
      else await waitFor('the quota', async () => (await plane.admin.get(given(namespace)[0])).status.used);
      await plane.admin.apply(workload);
    }),
  );
});
afterAll(() => plane?.stop());

it.each(CASES)("reads $code from the API server's own refusal: $words", async (entry) => {
  const { code, namespace, words, cured } = entry;
  await waitFor('the refusal', async () =>
    (await plane.admin.list('v1', 'Event', { namespace })).some(({ reason }) => reason === 'FailedCreate'),
  );
  const source = await loadCluster(connect({ kubeconfig: plane.kubeconfig }), { namespace });
  const diagnosis = await diagnose(
    { kind: workloadOf(entry).kind, namespace, name: 'app' },
    { ...source, now: Date.now() },
  );
  expect(codesOf(diagnosis)).toEqual([code]);
  expect(wordsOf(diagnosis)).toMatch(words);
  expect(diagnosis.causes[0].evidence.join()).toContain('The API server says');
  if (!cured) return;
  expect(diagnosis.fixes[0].proof).not.toBe('unproven');
  for (const { target, body } of diagnosis.fixes[0].steps) await plane.admin.patch(target, body, { type: 'json' });
  await waitFor('a pod', async () => (await plane.admin.list('v1', 'Pod', { namespace })).length > 0);
});
