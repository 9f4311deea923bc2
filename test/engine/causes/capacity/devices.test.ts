import { describe, expect, test } from 'vitest';
import { codesOf, wordsOf } from '../../../support/explain.js';
import { node } from '../../../support/objects.js';
import { rollingApi } from '../../../support/shapes.js';
import {
  allocatedClaim,
  claiming,
  deviceClaim,
  deviceClass,
  deviceTemplate,
  fromTemplate,
  selecting,
  servingClass,
  slice,
  taintRule,
} from '../../filters/judge.js';
import { api, ask } from './scene.js';

const nodes = [node('a'), node('b')];
const [gpu, mine] = [deviceClass('gpu'), deviceClaim('shop/mine')];
const unseen = { status: { conditions: [] } };

test.each([
  ['device-claim-missing', [api(claiming('mine'), [unseen])], 'ResourceClaim shop/mine, which does not exist'],
  [
    'device-class-missing',
    [deviceClass('gpu.example.test'), mine],
    'DeviceClass gpu, which does not exist. The cluster has gpu.example.test',
  ],
  [
    'device-selectors-conflict',
    [gpu, slice('a', 1), deviceClaim('shop/mine', { selectors: [{ cel: { expression: 'device.driver == "nic"' } }] })],
    'two different drivers',
  ],
  ['device-driver-absent', [gpu, mine], 'the driver gpu.example.test publishes no such device'],
  [
    'devices-taken',
    [gpu, mine, slice('a', 1), allocatedClaim('ml/theirs', 'a')],
    'allocated to ResourceClaim ml/theirs',
  ],
  [
    'devices-taken',
    [gpu, deviceClaim('shop/mine', { count: 3 }), slice('a', 2)],
    'more devices than any node open to it has',
  ],
  ['devices-allocated-elsewhere', [allocatedClaim('shop/mine', 'gone')], 'that no present node can reach'],
])('%s, case %#', async (code, objects, words) => {
  const diagnosis = await ask([nodes, api(claiming('mine')), objects]);
  expect(codesOf(diagnosis)).toEqual([code]);
  expect(wordsOf(diagnosis)).toContain(words);
});

test('a template’s misspelt name is corrected', async () => {
  const diagnosis = await ask([
    nodes,
    gpu,
    slice('a', 1),
    deviceTemplate('shop/one-gpu'),
    api(fromTemplate('onegpu'), [unseen]),
  ]);
  expect(diagnosis.fixes[0].title).toBe('Change `resourceClaimTemplateName` from `onegpu` to `one-gpu`');
});

test('claims that could not be read are not called missing', async () => {
  const diagnosis = await ask([nodes, api(claiming('mine'))], {
    gaps: [{ kind: 'ResourceClaim', problem: 'forbidden' }],
  });
  expect(codesOf(diagnosis)).not.toContain('device-claim-missing');
  expect(diagnosis.notChecked.join()).toContain('ResourceClaim');
});

const a100 = { attributes: { model: { string: 'a100' } } };
const wanting = (test) => deviceClaim('shop/mine', selecting(`device.attributes["gpu.example.test"].${test}`));
const hot = { key: 'hot', effect: 'NoSchedule' };

test.each([
  ['device-selectors-conflict', [wanting('model == "h100"'), slice('a', [a100])], 'model is a100', /^Recreate `mine`/],
  ['device-selectors-conflict', [wanting('modle == "a100"'), slice('a', [a100])], 'similar model', /reads `model`/],
  [
    'device-selectors-conflict',
    [wanting('model == "a100"'), slice('a', [a100]), slice('b', 1)],
    'device gpu.example.test/b/d0 does not have',
    /has\(\)/,
  ],
  ['devices-taken', [mine, slice('a', [{ taints: [hot] }])], 'their driver has tainted them hot:NoSchedule', /^Repair/],
  [
    'devices-taken',
    [mine, slice('a', 1), taintRule('drain', { pool: 'a' }, hot)],
    'out of service',
    /^Delete DeviceTaintRule `drain`/,
  ],
])('%s by selector or taint, case %#', async (code, objects, words, fix) => {
  const diagnosis = await ask([nodes, gpu, api(claiming('mine')), objects], { version: 'v1.37.0' });
  expect(codesOf(diagnosis)).toEqual([code]);
  expect(wordsOf(diagnosis)).toContain(words);
  expect(diagnosis.fixes[0].title).toMatch(fix);
});

describe('an extended resource that a class serves', () => {
  const served = servingClass('gpu', 'nvidia.com/gpu');
  const gpuNode = (options) => node('a', { labels: { 'nvidia.com/gpu.present': 'true' }, ...options });
  const trainer = (pods, more?) => api({ requests: { 'nvidia.com/gpu': '1', ...more } }, pods);
  const on136 = (...objects) => ask([served, node('b'), objects], { version: 'v1.36.2' });
  const isProven = ({ fixes }) => fixes.some(({ proof }) => proof === 'simulated');

  test('needs no device plugin, and a fix for another shortage is simulated', async () => {
    const diagnosis = await on136(gpuNode(), slice('a', 1), trainer([null], { cpu: '4500m' }));
    expect(codesOf(diagnosis)).toEqual(['too-big-for-any-node']);
    expect(isProven(diagnosis)).toBe(true);
  });

  test('without devices, the DRA driver is what is missing', async () => {
    const diagnosis = await on136(gpuNode(), trainer([null]));
    expect(codesOf(diagnosis)).toEqual(['device-driver-absent']);
    expect(diagnosis.summary).toContain('`nvidia.com/gpu`, which DeviceClass `gpu` serves');
  });

  test('a rollout that waits for its old pod’s device is a deadlock, and the fix frees it', async () => {
    const shape = { requests: { 'nvidia.com/gpu': '1' } };
    const objects = [rollingApi(shape, shape, ['a'])].flat(3);
    const { name, uid } = objects.find(({ spec }) => spec.nodeName).metadata;
    const held = allocatedClaim('shop/old', 'a');
    held.status.reservedFor = [{ resource: 'pods', name, uid }];
    const diagnosis = await on136(gpuNode(), slice('a', 1), held, objects);
    expect(codesOf(diagnosis)[0]).toBe('rollout-deadlock');
    expect(diagnosis.fixes[0].proof).toBe('simulated');
  });

  test('two replicas are not promised one device', async () => {
    const tainted = gpuNode({ taints: ['gpu=yes:NoSchedule'] });
    expect(isProven(await on136(tainted, slice('a', 2), trainer([null, null])))).toBe(true);
    expect(isProven(await on136(tainted, slice('a', 1), trainer([null, null])))).toBe(false);
  });
});
