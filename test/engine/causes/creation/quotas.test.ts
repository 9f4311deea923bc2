import { describe, expect, it } from 'vitest';
import { codesOf, explain, wordsOf } from '../../../support/explain.js';
import { deployment, minutesAgo, node, object, revision, withPods } from '../../../support/objects.js';
import { forbidden, offersSteps, writesOf } from '../startup/assigned.js';
import { explainRefused, quota } from './refused.js';

const exceeded =
  'pods "api-x" is forbidden: exceeded quota: budget, requested: requests.cpu=1100m, used: requests.cpu=3, limited: requests.cpu=4';
const RESOURCES = '/spec/template/spec/containers/0/resources';

describe('a quota that is used up', () => {
  const full = quota({ 'requests.cpu': '4' }, { 'requests.cpu': '3' });

  it('is computed without events, with who holds it', async () => {
    const others = withPods(deployment('shop/batch', { replicas: 3, requests: { cpu: '1' } }), ['n1', 'n1', 'n1']);
    const diagnosis = await explainRefused({ replicas: 2, requests: { cpu: '2' }, objects: [full, others] });
    expect(codesOf(diagnosis)).toEqual(['quota-exceeded']);
    expect(wordsOf(diagnosis)).toMatch(/3 of 4 in use, and 2 more.*used by Deployment shop\/batch \(3\)/s);
    expect(writesOf(diagnosis)).toEqual({ '/spec/hard/requests.cpu': '7' });
    expect(diagnosis.fixes[0].platform).toEqual(['quotas']);
  });

  it('counts what a webhook added, as the API server reports it', async () => {
    const diagnosis = await explainRefused({ requests: { cpu: '1' }, message: exceeded, objects: [full] });
    expect(wordsOf(diagnosis, 'quota-exceeded')).toContain('1100m more');
  });

  it('rests on the message where quotas cannot be read', async () => {
    const options = { lookup: { list: async ({ kind }) => forbidden(kind) } };
    expect(codesOf(await explainRefused({ message: exceeded, options }))).toEqual(['quota-exceeded']);
  });

  it('is no longer blamed once it has room, or when its scope leaves the pod out', async () => {
    const roomy = await explainRefused({
      message: exceeded,
      objects: [quota({ 'requests.memory': '4Gi' }, {})],
      requests: { memory: '1Gi' },
    });
    expect([codesOf(roomy), roomy.advice]).toEqual([['creation-retrying'], 'wait']);
    const scoped = quota({ pods: '0' }, { pods: '0' }, { scopes: ['Terminating'] });
    expect(codesOf(await explainRefused({ objects: [scoped] }))).toEqual(['unknown']);
  });
});

describe('a quota during a rollout', () => {
  function rollout(cpu) {
    const parent = deployment('shop/api', { requests: { cpu } });
    const { template } = deployment('shop/api', { requests: { cpu: '2' } }).spec;
    const revisions = [revision(parent, 1, ['n1'], { template }), revision(parent, 2, [], { replicas: 1 })];
    return explain('shop/deployment/api', [
      node('n1', { cpu: 16 }),
      parent,
      revisions,
      quota({ cpu: '3' }, { cpu: '2' }),
    ]);
  }

  it('is freed by letting the old pod go first', async () => {
    const diagnosis = await rollout('3');
    expect(codesOf(diagnosis)).toEqual(['quota-blocks-rollout']);
    expect(JSON.stringify(writesOf(diagnosis))).toContain('"maxSurge":0');
    expect(diagnosis.fixes[0].sideEffects.join()).toContain('17 minutes');
  });

  it('is only waited for while an old pod is on its way out', async () => {
    const parent = deployment('shop/api', { replicas: 2, requests: { cpu: '1' } });
    const leaving = { on: 'n1', metadata: { deletionTimestamp: minutesAgo(-0.4) } };
    const revisions = [revision(parent, 1, ['n1', leaving], { replicas: 1 }), revision(parent, 2, [], { replicas: 1 })];
    const full = quota({ pods: '3', cpu: '2' }, { pods: '2', cpu: '2' });
    const diagnosis = await explain('shop/deployment/api', [node('n1'), parent, revisions, full]);
    expect([codesOf(diagnosis), diagnosis.advice, offersSteps(diagnosis)]).toEqual([
      ['quota-blocks-rollout'],
      'wait',
      false,
    ]);
  });

  it('is not, when the new pod would not fit alone', async () => {
    const diagnosis = await rollout('4');
    expect(codesOf(diagnosis)).toEqual(['quota-exceeded']);
    expect(JSON.stringify(diagnosis.fixes)).not.toContain('strategy');
  });
});

describe('a quota that demands resources', () => {
  const objects = [quota({ 'limits.memory': '600Mi' }, { 'limits.memory': '0' })];

  it('gets a stated guess that fits it, or the entry of a person', async () => {
    const diagnosis = await explainRefused({ replicas: 2, objects });
    expect(codesOf(diagnosis)).toEqual(['quota-demands-resources']);
    expect(JSON.stringify(writesOf(diagnosis))).toContain('300Mi');
    expect(diagnosis.fixes[0].proof).toBe('modelled');
    const enter = (value) =>
      explainRefused({ objects, requests: { memory: '64Mi' }, options: { entered: { id: 'quota-resources', value } } });
    expect(JSON.stringify((await enter('limits.memory=200Mi')).fixes)).toContain('{"memory":"200Mi"}');
    expect(JSON.stringify((await enter('limits.memory=1Mi')).fixes)).toContain('must be at least the request');
  });

  it("gives an init container the main container's values", async () => {
    const diagnosis = await explainRefused({
      limits: { memory: '100Mi' },
      initContainers: [{ name: 'setup' }],
      objects,
    });
    expect(writesOf(diagnosis)).toEqual({
      '/spec/template/spec/initContainers/0/resources': { limits: { memory: '100Mi' } },
    });
  });

  it('offers no patch for an injected container', async () => {
    const message = 'pods "api-x" is forbidden: failed quota: budget: must specify limits.memory for: proxy';
    const diagnosis = await explainRefused({ limits: { memory: '100Mi' }, message, objects });
    expect(wordsOf(diagnosis, 'quota-demands-resources')).toContain('A webhook adds proxy');
    expect(offersSteps(diagnosis)).toBe(false);
  });
});

describe('a LimitRange', () => {
  const range = (item) => [
    object('v1', 'LimitRange', 'shop/sizes', { spec: { limits: [{ type: 'Container', ...item }] } }),
  ];

  it.each([
    [{ max: { cpu: '1' } }, { limits: { cpu: '2' }, requests: { cpu: '500m' } }, { [`${RESOURCES}/limits/cpu`]: '1' }],
    [{ min: { memory: '64Mi' } }, { requests: { memory: '8Mi' } }, { [`${RESOURCES}/requests/memory`]: '64Mi' }],
    [{ default: { cpu: '500m' } }, { requests: { cpu: '700m' } }, { [`${RESOURCES}/limits`]: { cpu: '700m' } }],
    [
      { maxLimitRequestRatio: { cpu: '4' } },
      { limits: { cpu: '2' }, requests: { cpu: '100m' } },
      { [`${RESOURCES}/requests/cpu`]: '500m' },
    ],
  ])('with %j is met by the nearest value', async (item, resources, writes) => {
    const diagnosis = await explainRefused({ ...resources, objects: range(item) });
    expect(codesOf(diagnosis)).toEqual(['limit-range-violated']);
    expect(writesOf(diagnosis)).toEqual(writes);
  });

  it('that the pod meets is not blamed', async () => {
    expect(codesOf(await explainRefused({ limits: { cpu: '1' }, objects: range({ max: { cpu: '1' } }) }))).toEqual([
      'unknown',
    ]);
  });
});
