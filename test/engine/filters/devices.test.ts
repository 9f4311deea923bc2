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
  selecting,
  servingClass,
  slice,
  taintRule,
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

const model = (string) => ({ attributes: { model: { string } } });
const MODEL = 'device.attributes["gpu.example.test"].model';
const hot = { key: 'hot', effect: 'NoSchedule' };

/** Node `a`'s verdict on a claim with this request: the reason, `fits`, or `not checked`. */
function verdictOn(request, objects, options?) {
  const cluster = [node('a'), gpu, deviceClaim('shop/mine', request), ...objects];
  const { blockersOn, notEvaluated, snapshot } = filtersFor(claiming('mine'), cluster, options);
  return blockersOn(snapshot.node('a'))[0]?.reason ?? (notEvaluated.length > 0 ? 'not checked' : 'fits');
}

const nested = (depth, inner) => (depth === 0 ? inner : `[1,2,3,4,5,6,7,8,9].all(x, ${nested(depth - 1, inner)})`);
const doubled = (depth) => (depth === 0 ? 's.size() > 0' : `cel.bind(s, s + s, ${doubled(depth - 1)})`);

test.each([
  [`${MODEL} == "a100"`, 'fits'],
  [`${MODEL} == "h100"`, 'no-match'],
  ['device.driver == "other" && false || true', 'fits'],
  ['device.capacity["gpu.example.test"].memory.compareTo(quantity("40960Mi")) >= 0', 'fits'],
  ['device.capacity["gpu.example.test"].memory.isGreaterThan(quantity("43G"))', 'no-match'],
  ['device.attributes["acme.test"].firmware.isGreaterThan(semver("1.9.0"))', 'fits'],
  ['device.attributes["acme.test"].firmware.isLessThan(semver("1.10.0-rc.1"))', 'no-match'],
  ['has(device.attributes["absent.test"].model)', 'no-match'],
  ['device.attributes["absent.test"].model == "a100"', 'selector-fails'],
  ['device.attributes["gpu.example.test"].modle == "a100"', 'selector-fails'],
  [`${MODEL}.matches("(?i)^A[[:digit:]]+$")`, 'fits'],
  [`"${'a'.repeat(60)}!".matches("^(a+)+$")`, 'no-match'],
  [`${MODEL}.findAll("[0-9]").size() == 9`, 'not checked'],
  ['this is no CEL', 'not checked'],
  [MODEL, 'not checked'],
  [nested(12, 'x > 0'), 'not checked'],
  [`${nested(12, 'x > 0')} || true`, 'not checked'],
  [`cel.bind(s, [1], ${doubled(40)})`, 'not checked'],
])('the selector %s: %s', (expression, verdict) => {
  const device = {
    attributes: { model: { string: 'a100' }, 'acme.test/firmware': { version: '1.10.0' } },
    capacity: { memory: { value: '40Gi' } },
  };
  expect(verdictOn(selecting(expression), [slice('a', [device])])).toBe(verdict);
});

test('a selector that fails on another device leaves a match in doubt', () => {
  expect(verdictOn(selecting(`${MODEL} == "a100"`), [slice('a', [{}, model('a100')])])).toBe('not checked');
});

test('a request gives up a device that a stricter one needs', () => {
  const claims = { resourceClaims: ['mine', 'strict'].map((name) => ({ name, resourceClaimName: name })) };
  const strict = deviceClaim('shop/strict', selecting(`${MODEL} == "h100"`));
  const on = (devices) => rejectedBy('DynamicResources', claims, [node('a'), gpu, mine, strict, slice('a', devices)]);
  expect(on([model('h100'), model('a100')])).toEqual({});
  expect(on([model('h100')])).toEqual({ a: 'devices-taken' });
});

test.each([
  ['the driver’s taint', {}, [slice('a', [{ taints: [hot] }])], 'devices-tainted'],
  ['a tolerated taint', { tolerations: [{ key: 'hot' }] }, [slice('a', [{ taints: [hot] }])], 'fits'],
  ['a taint that only informs', {}, [slice('a', [{ taints: [{ ...hot, effect: 'None' }] }])], 'fits'],
  ['a rule for the pool', {}, [slice('a', 1), taintRule('r', { pool: 'a' }, hot)], 'devices-tainted'],
  ['a rule for another device', {}, [slice('a', 1), taintRule('r', { device: 'd7' }, hot)], 'fits'],
  ['a rule without a selector', {}, [slice('a', 1), taintRule('r', undefined, hot)], 'not checked'],
  ['a shared device', {}, [slice('a', [{ allowMultipleAllocations: true }]), taken], 'not checked'],
])('%s', (_, request, objects, verdict) => {
  expect(verdictOn(request, objects, { minor: 37 })).toBe(verdict);
});

test('taint rules that could not be read are not taken for absent', () => {
  const gaps = [{ kind: 'DeviceTaintRule', problem: 'forbidden' }];
  const { notEvaluated } = filtersFor(claiming('mine'), [node('a'), gpu, mine, slice('a', 1)], { gaps });
  expect(notEvaluated.map((text) => render(text)).join()).toContain('DeviceTaintRule');
});

test('a class serves an extended resource on the nodes where no device plugin does', () => {
  const advertising = (name, amount) => node(name, { resources: { 'acme.test/gpu': amount } });
  const objects = [
    [node('a'), slice('a', 2), advertising('zero', '0'), slice('zero', 2), node('none')],
    [advertising('plugin', '2'), advertising('small', '1'), slice('small', 2), servingClass('gpu', 'acme.test/gpu')],
  ];
  const spec = { requests: { 'acme.test/gpu': '2' } };
  expect(rejectedBy('NodeResourcesFit', spec, objects)).toEqual({ small: 'acme.test/gpu' });
  expect(rejectedBy('DynamicResources', spec, [objects, taken])).toEqual({ a: 'devices-taken', none: 'no-driver' });
});

test("a class also serves an extended resource that only the pod's overhead names", () => {
  const objects = [node('a'), slice('a', 1), node('none'), servingClass('gpu', 'acme.test/gpu')];
  const spec = { overhead: { 'acme.test/gpu': '1' } };
  expect(rejectedBy('NodeResourcesFit', spec, objects)).toEqual({});
  expect(rejectedBy('DynamicResources', spec, objects)).toEqual({ none: 'no-driver' });
});

test('from 1.36 every class serves a resource of its own name', () => {
  const resource = 'deviceclass.resource.kubernetes.io/gpu';
  const on = (minor) =>
    rejectedBy('NodeResourcesFit', { requests: { [resource]: '1' } }, [node('a'), gpu, slice('a', 1)], { minor });
  expect([on(35), on(36)]).toEqual([{ a: resource }, {}]);
});

test.each([
  [34, { count: 2 }, 'fits'],
  [34, { count: 3 }, 'no-match'],
  [35, { allocationMode: 'All' }, 'not checked'],
  [36, { allocationMode: 'All' }, 'fits'],
])('on 1.%i, an alternative with %j after one that nothing matches: %s', (minor, second, verdict) => {
  const firstAvailable = [selecting('false'), second].map((wish) => ({ deviceClassName: 'gpu', ...wish }));
  const claim = { ...mine, spec: { devices: { requests: [{ name: 'r', firstAvailable }] } } };
  expect(verdictOn({}, [claim, slice('a', 2)], { minor })).toBe(verdict);
});
