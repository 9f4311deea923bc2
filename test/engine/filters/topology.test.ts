import { describe, expect, test } from 'vitest';
import { HOSTNAME, node, object, pod, ZONE } from '../../support/objects.js';
import { nominated, rejectedBy, required, terminating } from './judge.js';

const labels = { app: 'web' };
const labelSelector = { matchLabels: labels };
const web = (on, more = {}, id = `shop/web-${on}`) => pod(id, { on, labels, ...more });
const [a, b] = [node('a', { zone: 'z1', labels: { pool: 'x' } }), node('b', { zone: 'z2', labels: { pool: 'x' } })];

describe('PodTopologySpread', () => {
  const constraint = (more?) => ({
    topologyKey: ZONE,
    maxSkew: 1,
    whenUnsatisfiable: 'DoNotSchedule',
    labelSelector,
    ...more,
  });
  const spread = (more?, spec?) => ({ labels, topologySpreadConstraints: [constraint(more)], ...spec });
  const even = [a, b, web('a'), web('b')];
  const c = (options?) => node('c', { zone: 'z3', ...options });
  const inPool = { nodeSelector: { pool: 'x' } };
  const both = { a: 'skew', b: 'skew' };
  test.each([
    ['the fuller domain is rejected', spread(), [a, b, web('a')], { a: 'skew' }],
    ['ScheduleAnyway never rejects', spread({ whenUnsatisfiable: 'ScheduleAnyway' }), [a, b, web('a')], {}],
    ['a pod that its selector misses adds nothing', spread({}, { labels: {} }), [a, b, web('a')], {}],
    ['a node without the key is rejected and is no domain', spread(), [...even, node('c')], { c: 'missing-label' }],
    ['a tainted node pins the minimum at zero', spread(), [...even, c({ taints: ['k:NoSchedule'] })], both],
    ['a cordoned node pins it too', spread(), [...even, c({ cordoned: true })], both],
    [
      'nodeTaintsPolicy Honor leaves a tainted node out',
      spread({ nodeTaintsPolicy: 'Honor' }),
      [...even, c({ taints: ['k:NoSchedule'] })],
      {},
    ],
    ['an unselected node is left out', spread({}, inPool), [...even, c()], {}],
    ['nodeAffinityPolicy Ignore counts it', spread({ nodeAffinityPolicy: 'Ignore' }, inPool), [...even, c()], both],
    [
      'a node must have the keys of all constraints to count',
      { labels, topologySpreadConstraints: [constraint(), constraint({ topologyKey: 'pool' })] },
      [...even, c()],
      { c: 'missing-label' },
    ],
    ['fewer domains than minDomains make the minimum zero', spread({ minDomains: 3 }), even, both],
    ['terminating pods are not counted', spread(), [a, b, web('a', terminating)], {}],
    ['other namespaces are not counted', spread(), [a, b, web('a', {}, 'other/web')], {}],
    [
      'an absent selector counts nothing',
      spread({ labelSelector: undefined }),
      [a, b, web('a'), web('a', {}, 'shop/two')],
      {},
    ],
    ['an empty selector counts no other pod', spread({ labelSelector: {} }), [a, b, web('a')], {}],
    [
      'matchLabelKeys adds the pod’s own value',
      spread({ matchLabelKeys: ['rev'] }, { labels: { ...labels, rev: '2' } }),
      [a, b, web('a')],
      {},
    ],
    [
      'matchLabelKeys skips a key that the pod lacks',
      spread({ matchLabelKeys: ['rev'] }),
      [a, b, web('a')],
      { a: 'skew' },
    ],
    ['a nominated pod counts on its own node', spread(), [a, b, web(undefined, nominated('a'))], { a: 'skew' }],
  ])('%s', (_, spec, objects, rejected) => {
    expect(rejectedBy('PodTopologySpread', spec, objects)).toEqual(rejected);
  });
});

describe('InterPodAffinity', () => {
  const term = (more?) => ({ topologyKey: ZONE, labelSelector, ...more });
  const near = (...terms) => ({ affinity: { podAffinity: required(terms) } });
  const apart = (...terms) => ({ affinity: { podAntiAffinity: required(terms) } });
  const db = { labelSelector: { matchLabels: { app: 'db' } } };
  const foreign = [web('a', {}, 'other/web'), object('v1', 'Namespace', 'other', { labels: { team: 't' } })];
  const nowhere = { a: 'affinity', b: 'affinity', c: 'affinity' };
  const repelled = { a: 'anti-affinity' };
  test.each([
    [
      'affinity needs a match in the domain, and fails without the key',
      near(term()),
      [web('a')],
      { b: 'affinity', c: 'affinity' },
    ],
    [
      'one pod has to match all affinity terms',
      near(term(), term(db)),
      [web('a'), pod('shop/db', { on: 'a', labels: { app: 'db' } })],
      nowhere,
    ],
    ['the first of a group goes wherever the key is', { labels, ...near(term()) }, [], { c: 'affinity' }],
    [
      'a match on a node without the key leaves it the first',
      { labels, ...near(term()) },
      [web('c')],
      { c: 'affinity' },
    ],
    ['a pod that misses its own terms is not the first of a group', near(term()), [], nowhere],
    ['a nominated pod does not satisfy affinity', near(term()), [web(undefined, nominated('a'))], nowhere],
    ['anti-affinity passes a node without the key', apart(term()), [web('a'), web('c')], repelled],
    ['anti-affinity terms are independent', apart(term(), term(db)), [web('a')], repelled],
    ['a terminating pod still repels', apart(term()), [web('a', terminating)], repelled],
    ['a nominated pod repels', apart(term()), [web(undefined, nominated('a'))], repelled],
    ['a term looks only at its own namespace', apart(term()), foreign, {}],
    [
      'namespaces and namespaceSelector add up',
      apart(term({ namespaces: ['third'], namespaceSelector: { matchLabels: { team: 't' } } })),
      foreign,
      repelled,
    ],
    ['a list of namespaces replaces its own', apart(term({ namespaces: ['other'] })), [web('a')], {}],
    ['an empty namespaceSelector means all', apart(term({ namespaceSelector: {} })), [foreign[0]], repelled],
    ['an absent labelSelector matches no pod', apart(term({ labelSelector: undefined })), [web('a')], {}],
    ['an empty labelSelector matches every pod', apart(term({ labelSelector: {} })), [web('a')], repelled],
    [
      'a template’s matchLabelKeys are merged',
      { labels: { rev: '2' }, ...apart(term({ matchLabelKeys: ['rev'] })) },
      [web('a')],
      {},
    ],
    [
      'another pod’s anti-affinity applies to the newcomer',
      { labels },
      [pod('shop/x', { on: 'a', ...apart(term({ topologyKey: HOSTNAME })) })],
      { a: 'existing-anti-affinity' },
    ],
    ['it looks at its owner’s namespace', { labels }, [pod('other/x', { on: 'a', ...apart(term()) })], {}],
    ['another pod’s affinity does not apply', { labels }, [pod('shop/x', { on: 'a', ...near(term()) })], {}],
  ])('%s', (_, spec, pods, rejected) => {
    expect(rejectedBy('InterPodAffinity', spec, [a, b, node('c'), ...pods])).toEqual(rejected);
  });
});
