import { expect, test } from 'vitest';
import { codesOf, wordsOf } from '../../../support/explain.js';
import { node } from '../../../support/objects.js';
import {
  allocatedClaim,
  claiming,
  deviceClaim,
  deviceClass,
  deviceTemplate,
  fromTemplate,
  slice,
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
  ['device-driver-absent', [gpu, mine], 'the driver gpu.example.test publishes none'],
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
