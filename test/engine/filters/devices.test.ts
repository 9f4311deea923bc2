import { expect, test } from 'vitest';
import { render } from '../../../src/model/text.js';
import { node } from '../../support/objects.js';
import {
  allocatedClaim,
  claiming,
  deviceClaim,
  deviceClass,
  deviceTemplate,
  filtersFor,
  fromTemplate,
  rejectedBy,
  slice,
} from './judge.js';

const gpu = deviceClass('gpu');
const mine = deviceClaim('shop/mine');
const taken = allocatedClaim('ml/theirs', 'a');

test.each([
  ['a free device passes', claiming('mine'), [gpu, mine, slice('a', 2), taken], undefined],
  ['a missing claim', claiming('mine'), [], 'claim-missing'],
  ['a missing template', fromTemplate('mine'), [], 'template-missing'],
  [
    'a template stands in for the claim that it will make',
    fromTemplate('mine'),
    [gpu, deviceTemplate('shop/mine'), slice('a', 1), taken],
    'devices-taken',
  ],
  ['a missing class', claiming('mine'), [mine, slice('a', 1)], 'class-missing'],
  [
    'another driver’s devices do not serve',
    claiming('mine'),
    [gpu, mine, slice('a', 1, { driver: 'nic' })],
    'no-driver',
  ],
  [
    'an outdated slice does not serve',
    claiming('mine'),
    [gpu, mine, slice('a', 2), slice('a', 1, { generation: 2 }), taken],
    'devices-taken',
  ],
  [
    'asking for all needs all to be free',
    claiming('mine'),
    [gpu, deviceClaim('shop/mine', { allocationMode: 'All' }), slice('a', 2), taken],
    'devices-taken',
  ],
  [
    'an allocated claim ties the pod to its devices',
    claiming('mine'),
    [allocatedClaim('shop/mine', 'b')],
    'allocated-elsewhere',
  ],
])('%s', (_, spec, objects, reason) => {
  expect(rejectedBy('DynamicResources', spec, [node('a'), ...objects]).a).toBe(reason);
});

test.each([
  ['device.driver == "gpu.example.test"', 0],
  ['device.driver == "gpu.example.test" && device.attributes["x"].model == "a"', 1],
  ['device.driver == "other" && false || true', 1],
])('the selector %s leaves %i things not evaluated, and rules out no more than is certain', (expression, unjudged) => {
  const { fits, notEvaluated, snapshot } = filtersFor(claiming('mine'), [
    node('a'),
    deviceClass('gpu', expression),
    mine,
    slice('a', 1),
  ]);
  expect(fits(snapshot.node('a'))).toBe(true);
  expect(notEvaluated.filter((text) => render(text).includes('CEL'))).toHaveLength(unjudged);
});
