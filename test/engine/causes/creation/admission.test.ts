import { describe, expect, it } from 'vitest';
import { codesOf, explain, wordsOf } from '../../../support/explain.js';
import { deployment, node, object, revision, waiting, withPods } from '../../../support/objects.js';
import { offersSteps, writesOf } from '../startup/assigned.js';
import { explainRefused } from './refused.js';

describe('an object that the pod names', () => {
  it.each([
    ['service-account-missing', 'serviceAccountName', object('v1', 'ServiceAccount', 'shop/runner')],
    [
      'priority-class-missing',
      'priorityClassName',
      object('scheduling.k8s.io/v1', 'PriorityClass', 'runner', { value: 9 }),
    ],
    [
      'runtime-class-missing',
      'runtimeClassName',
      object('node.k8s.io/v1', 'RuntimeClass', 'runner', { handler: 'runc' }),
    ],
  ])('is %s, and repointed to its near miss', async (code, field, existing) => {
    const diagnosis = await explainRefused({ [field]: 'runer', objects: [existing] });
    expect(codesOf(diagnosis)).toEqual([code]);
    expect(writesOf(diagnosis)).toEqual({ [`/spec/template/spec/${field}`]: 'runner' });
    expect(codesOf(await explainRefused({ [field]: 'runner', objects: [existing] }))).toEqual(['unknown']);
  });

  it('may have been created since', async () => {
    const message = 'pods "api-" is forbidden: error looking up service account shop/ci: serviceaccount "ci" not found';
    const diagnosis = await explainRefused({
      serviceAccountName: 'ci',
      message,
      objects: [object('v1', 'ServiceAccount', 'shop/ci')],
    });
    expect(codesOf(diagnosis)).toEqual(['creation-retrying']);
  });

  it('is never dropped when it is a RuntimeClass', async () => {
    expect(offersSteps(await explainRefused({ runtimeClassName: 'sandboxed' }))).toBe(false);
  });
});

describe('a policy', () => {
  const security = (level, rest) => `pods "api-x" is forbidden: violates PodSecurity "${level}:latest": ${rest}`;
  const omission = (name) =>
    `allowPrivilegeEscalation != false (container "${name}" must set securityContext.allowPrivilegeEscalation=false)`;

  it.each([
    [security('restricted', omission('main')), true],
    [security('restricted', omission('istio-init')), false],
    [
      security(
        'baseline',
        'hostPath volumes (volume "logs"), privileged (container "main" must not set securityContext.privileged=true)',
      ),
      false,
    ],
  ])('of PodSecurity is patched for only what the template left unsaid: %s', async (message, patched) => {
    const diagnosis = await explainRefused({ message });
    expect([codesOf(diagnosis), offersSteps(diagnosis)]).toEqual([['pod-security-violated'], patched]);
  });

  it.each([
    'admission webhook "validation.gatekeeper.sh" denied the request: [owners] a team label is required',
    'admission webhook "validate.kyverno.svc-fail" denied the request: \n\nresource Pod/shop/api-x was blocked due to the following policies \n\nowners:\n  a team label is required',
    `pods "api-x" is forbidden: ValidatingAdmissionPolicy 'owners' with binding 'all' denied request: a team label is required`,
  ])('is quoted: %s', async (message) => {
    const diagnosis = await explainRefused({ message });
    expect(codesOf(diagnosis)).toEqual(['admission-denied']);
    expect(diagnosis.summary).toContain('a team label is required');
  });

  it('that has no cause of its own is quoted too', async () => {
    const diagnosis = await explainRefused({
      message: 'pods "api-" is forbidden: the tenant has run out of credit',
    });
    expect(codesOf(diagnosis)).toEqual(['creation-failed']);
    expect(diagnosis.summary).toContain('out of credit');
  });
});

describe('a webhook that cannot be called', () => {
  const failing = (error) =>
    `Internal error occurred: failed calling webhook "check.example.test": failed to call webhook: Post "https://hook.policy.svc:443/check?timeout=10s": ${error}`;
  const configuration = object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', 'checks', {
    webhooks: [{ name: 'check.example.test', clientConfig: { service: { namespace: 'policy', name: 'hook' } } }],
  });
  const service = (app) => object('v1', 'Service', 'policy/hook', { spec: { selector: { app } } });
  const server = (pods) => withPods(deployment('policy/server', { replicas: pods.length }), pods);
  const crash = waiting('CrashLoopBackOff', '', {
    phase: 'Running',
    restartCount: 4,
    lastState: { terminated: { exitCode: 2 } },
  });

  it.each([
    ['is left over', [], /Service policy\/hook does not exist.*ValidatingWebhookConfiguration checks/s],
    ['selects nothing', [service('gone')], /no pod is behind/],
    ['is scaled to zero', [service('server'), server([])], /policy\/server, is scaled to zero/],
    ['crashes', [service('server'), server([{ on: 'n1', status: crash }])], /crash-looping.*exit code 2/s],
    ['is up', [service('server'), server(['n1'])], /the call fails with “connection refused”/],
  ])('is followed to a server that %s', async (_, objects, words) => {
    const diagnosis = await explainRefused({
      message: failing('connection refused'),
      objects: [configuration, objects],
    });
    expect(codesOf(diagnosis)).toEqual(['webhook-down']);
    expect(wordsOf(diagnosis)).toMatch(words);
  });

  it('may be blocking its own server', async () => {
    const own = object('v1', 'Service', 'shop/hook', { spec: { selector: { app: 'api' } } });
    const diagnosis = await explainRefused({
      message: failing('no endpoints').replace('hook.policy', 'hook.shop'),
      objects: [own],
    });
    expect(diagnosis.summary).toContain('this very workload');
  });
});

it('proves a fix although the ReplicaSet still records the refusal that it mends', async () => {
  const message = 'pods "api-r1-" is forbidden: no PriorityClass with name urgent was found';
  const conditions = [{ type: 'ReplicaFailure', status: 'True', reason: 'FailedCreate', message }];
  const parent = deployment('shop/api', { priorityClassName: 'urgent' });
  const replicaSet = revision(parent, 1, [], { replicas: 1, status: { conditions } });
  const { fixes } = await explain('shop/deployment/api', [node('n1'), parent, replicaSet]);
  expect(fixes[0]).toMatchObject({ title: 'Remove `priorityClassName`', proof: 'simulated' });
});
