import type { Environment } from '@marcbachmann/cel-js';
import { NANOS_PER_UNIT, parseQuantity, tryParseQuantity } from '../../model/quantity.js';

// The types and functions that Kubernetes adds to CEL and that device selectors use.

function compare<T>(a: T, b: T): number {
  return a < b ? -1 : Number(a > b);
}

export class CelQuantity {
  constructor(readonly nanos: bigint) {}

  compareTo(other: CelQuantity): number {
    return compare(this.nanos, other.nanos);
  }
}

const NUMBER = '(0|[1-9]\\d*)';
const IDENTIFIERS = '[\\dA-Za-z-]+(?:\\.[\\dA-Za-z-]+)*';
const SEMVER = new RegExp(`^${NUMBER}\\.${NUMBER}\\.${NUMBER}(?:-(${IDENTIFIERS}))?(?:\\+${IDENTIFIERS})?$`);

/** Of two pre-release identifiers, numbers compare as numbers and come before words. */
function compareIdentifiers(a: string, b: string): number {
  const [aIsNumber, bIsNumber] = [/^\d+$/.test(a), /^\d+$/.test(b)];
  return aIsNumber && bIsNumber ? compare(BigInt(a), BigInt(b)) : compare(bIsNumber, aIsNumber) || compare(a, b);
}

export class CelSemver {
  readonly numbers: readonly bigint[];
  readonly preRelease: readonly string[];

  constructor(text: string) {
    const match = SEMVER.exec(text);
    if (!match) throw new Error('not a semantic version');
    this.numbers = match.slice(1, 4).map(BigInt);
    this.preRelease = match[4]?.split('.') ?? [];
  }

  compareTo({ numbers, preRelease }: CelSemver): number {
    const shared = this.preRelease.slice(0, preRelease.length);
    const orders = [
      ...this.numbers.map((number, at) => compare(number, numbers[at])),
      compare(this.preRelease.length === 0, preRelease.length === 0),
      ...shared.map((identifier, at) => compareIdentifiers(identifier, preRelease[at] ?? '')),
      compare(this.preRelease.length, preRelease.length),
    ];
    return orders.find((order) => order !== 0) ?? 0;
  }
}

/** Drops a leading `v` and leading zeros, and fills in a missing minor or patch number. */
function normalized(version: string): string {
  const [, numbers, rest] = /^v?(\d+(?:\.\d+){0,2})(.*)$/.exec(version) ?? [];
  const parts = numbers?.split('.').map(BigInt) ?? [];
  return rest && parts.length < 3 ? version : numbers ? [...parts, 0, 0].slice(0, 3).join('.') + rest : version;
}

function addOrdering(env: Environment, type: string): void {
  type Ordered = { compareTo(other: unknown): number };
  env
    .registerFunction(`${type}.compareTo(${type}): int`, (a: Ordered, b) => BigInt(a.compareTo(b)))
    .registerFunction(`${type}.isLessThan(${type}): bool`, (a: Ordered, b) => a.compareTo(b) < 0)
    .registerFunction(`${type}.isGreaterThan(${type}): bool`, (a: Ordered, b) => a.compareTo(b) > 0)
    .registerOperator(`${type} == ${type}`, (a: Ordered, b) => a.compareTo(b) === 0);
}

export function addQuantities(env: Environment): void {
  const isInteger = ({ nanos }: CelQuantity) => nanos % NANOS_PER_UNIT === 0n;
  env
    .registerType('Quantity', CelQuantity)
    .registerFunction('quantity(string): Quantity', (text: string) => new CelQuantity(parseQuantity(text)))
    .registerFunction('isQuantity(string): bool', (text: string) => tryParseQuantity(text) !== undefined)
    .registerFunction('Quantity.sign(): int', ({ nanos }: CelQuantity) => BigInt(compare(nanos, 0n)))
    .registerFunction('Quantity.isInteger(): bool', isInteger)
    .registerFunction('Quantity.asApproximateFloat(): double', ({ nanos }: CelQuantity) => Number(nanos) / 1e9)
    .registerFunction('Quantity.asInteger(): int', (quantity: CelQuantity) => {
      if (!isInteger(quantity)) throw new Error('not a whole number');
      return quantity.nanos / NANOS_PER_UNIT;
    });
  for (const [name, sign] of Object.entries({ add: 1n, sub: -1n })) {
    const sum = (a: CelQuantity, nanos: bigint) => new CelQuantity(a.nanos + sign * nanos);
    env
      .registerFunction(`Quantity.${name}(Quantity): Quantity`, (a, b: CelQuantity) => sum(a, b.nanos))
      .registerFunction(`Quantity.${name}(int): Quantity`, (a, b: bigint) => sum(a, b * NANOS_PER_UNIT));
  }
  addOrdering(env, 'Quantity');
}

export function addSemvers(env: Environment): void {
  const read = (text: string, normalize?: boolean) => (normalize ? normalized(text) : text);
  env.registerType('Semver', CelSemver);
  for (const parameters of ['string', 'string, bool']) {
    env
      .registerFunction(`semver(${parameters}): Semver`, (text, normalize) => new CelSemver(read(text, normalize)))
      .registerFunction(`isSemver(${parameters}): bool`, (text, normalize) => SEMVER.test(read(text, normalize)));
  }
  for (const [at, name] of ['major', 'minor', 'patch'].entries()) {
    env.registerFunction(`Semver.${name}(): int`, ({ numbers }: CelSemver) => numbers[at]);
  }
  addOrdering(env, 'Semver');
}
