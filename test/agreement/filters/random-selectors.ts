import type { Draw } from './vocabulary.js';

export const [GPU, NIC] = ['gpu.example.test', 'nic.example.test'];
const COMMON = 'common.example.test';

const VERSIONS = ['1.2.3', '1.10.0', '2.0.0', '2.0.0-rc.2', '2.0.0-rc.10', '2.0.0-1', '2.0.0-rc', '1.2.3+build'];
const SIZES = ['16Gi', '16384Mi', '40Gi', '17G', '80Gi'];

export const ofDriver = (driver: string) => [{ cel: { expression: `device.driver == "${driver}"` } }];

/** Every device has all of these but `rare`, so that only a selector which reads that one unguarded could fail. */
export function randomProperties({ random }: Draw) {
  return {
    attributes: {
      model: { string: random.pick('a100', 'h100', 'T4') },
      [`${COMMON}/numa`]: { int: random.between(0, 3) },
      [`${COMMON}/healthy`]: { bool: random.chance(0.8) },
      [`${COMMON}/firmware`]: { version: random.pick(...VERSIONS) },
      'other.example.test/rare': random.maybe(0.3, () => ({ string: random.pick('x', 'y') })),
    },
    capacity: { [`${COMMON}/memory`]: { value: random.pick(...SIZES) } },
  };
}

function randomTest({ random }: Draw): string {
  const [common, other] = [`device.attributes["${COMMON}"]`, 'device.attributes["other.example.test"]'];
  const [model, memory] = ['device.attributes[device.driver].model', `device.capacity['${COMMON}'].memory`];
  const [size, version] = [`quantity("${random.pick(...SIZES)}")`, `semver("${random.pick(...VERSIONS)}")`];
  const order = random.pick('<', '<=', '==', '!=', '>=', '>');
  return random.pick(
    `${model} == "a100"`,
    `${model} in ["h100", "T4"]`,
    `${model}.lowerAscii().matches("(?i)^[AT]\\\\d+$")`,
    `(${model} + "-x").startsWith("h")`,
    `${common}.healthy`,
    `3 - (${common}.numa - 1) ${order} 2`,
    `[1, 2].exists(n, n == ${common}["numa"])`,
    `cel.bind(c, ${common}, c.healthy ? c.numa % 2 == 0 : true)`,
    `${common}.firmware.compareTo(${version}) ${order} 0`,
    `${common}.firmware.${random.pick('isLessThan', 'isGreaterThan')}(${version})`,
    `${common}.firmware == ${version}`,
    `${common}.firmware.minor() ${order} semver("v1.02", true).minor()`,
    `${memory}.compareTo(${size}) ${order} 0`,
    `${memory}.add(quantity("1Gi")).sub(1).${random.pick('isLessThan', 'isGreaterThan')}(${size})`,
    `${memory} == ${size}`,
    `${memory}.asInteger() ${order} 17000000000`,
    `has(${other}.rare)`,
    `("rare" in ${other} && ${other}.rare == "x")`,
    `${other}.?rare.orValue("y") == "y"`,
    `device.driver == "${random.pick(GPU, NIC)}"`,
  );
}

export function randomSelectors(draw: Draw) {
  const { random } = draw;
  const expression = () =>
    random
      .several(1, 2, () => (random.chance(0.15) ? `!(${randomTest(draw)})` : randomTest(draw)))
      .join(random.pick(' && ', ' || '));
  return random.several(1, random.pick(1, 1, 2), () => ({ cel: { expression: expression() } }));
}
