export const NANOS_PER_UNIT = 1_000_000_000n;
const NANOS_PER_MILLI = 1_000_000n;
/** Arithmetic on larger numbers takes time without bound. */
const MAX_EXPONENT = 100;
const MAX_LENGTH = 200;

const DECIMAL: Record<string, number> = { n: -9, u: -6, m: -3, '': 0, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };
const BINARY: Record<string, bigint> = { Ki: 10n, Mi: 20n, Gi: 30n, Ti: 40n, Pi: 50n, Ei: 60n };
const QUANTITY = /^([+-]?)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+)|([KMGTPE]i|[numkMGTPE]))?$/;

export class QuantityError extends Error {
  constructor(text: string) {
    super(`${JSON.stringify(text)} is not a Kubernetes quantity`);
  }
}

function divideRoundingUp(dividend: bigint, divisor: bigint): bigint {
  return dividend > 0n ? (dividend + divisor - 1n) / divisor : dividend / divisor;
}

/** The exact value in billionths, the finest step that Kubernetes keeps; undefined if it is no quantity. */
export function tryParseQuantity(text: string | number): bigint | undefined {
  const match = String(text).length <= MAX_LENGTH && QUANTITY.exec(String(text));
  if (!match) return undefined;
  const [, sign, whole = '', fraction = '', exponent, suffix = ''] = match;
  const power = (exponent ? Number(exponent) : (DECIMAL[suffix] ?? 0)) + 9 - fraction.length;
  if (whole + fraction === '' || Math.abs(power) > MAX_EXPONENT) return undefined;
  const digits = BigInt(whole + fraction) << (BINARY[suffix] ?? 0n);
  const nanos = power >= 0 ? digits * 10n ** BigInt(power) : divideRoundingUp(digits, 10n ** BigInt(-power));
  return sign === '-' ? -nanos : nanos;
}

export function parseQuantity(text: string | number): bigint {
  const nanos = tryParseQuantity(text);
  if (nanos === undefined) throw new QuantityError(String(text));
  return nanos;
}

/** Rounds up to the scheduler's unit: millicores for CPU, whole bytes or devices for the rest. */
export function toAmount(resource: string, nanos: bigint): bigint {
  return divideRoundingUp(nanos, isCpu(resource) ? NANOS_PER_MILLI : NANOS_PER_UNIT);
}

export function parseAmount(resource: string, text: string | number): bigint {
  return toAmount(resource, parseQuantity(text));
}

/** Quotas spell resources with a prefix, as in `limits.cpu`. */
function isCpu(resource: string): boolean {
  return resource === 'cpu' || resource === 'requests.cpu' || resource === 'limits.cpu';
}

export function isMeasuredInBytes(resource: string): boolean {
  return /(^|\.)(memory|storage|ephemeral-storage|hugepages-[^/]+)$/.test(resource);
}

const BINARY_LARGEST_FIRST = Object.entries(BINARY).reverse();
const UNITS_LARGEST_FIRST = [
  ...Object.entries(BINARY).map(([suffix, bits]) => ({ suffix, unit: 1n << bits })),
  ...Object.entries(DECIMAL).flatMap(([suffix, power]) => (power > 0 ? { suffix, unit: 10n ** BigInt(power) } : [])),
].sort((a, b) => Number(b.unit - a.unit));

/** An exact quantity that a manifest accepts, in the largest unit that divides it. */
export function formatQuantity(resource: string, amount: bigint): string {
  if (isCpu(resource)) return amount % 1000n === 0n ? `${amount / 1000n}` : `${amount}m`;
  if (!isMeasuredInBytes(resource) || amount === 0n) return `${amount}`;
  const largest = UNITS_LARGEST_FIRST.find(({ unit }) => amount % unit === 0n);
  return largest ? `${amount / largest.unit}${largest.suffix}` : `${amount}`;
}

/** Amounts for people to compare: all in one unit, with enough digits that different amounts read differently. */
export function formatTogether<const Amounts extends readonly bigint[]>(
  resource: string,
  amounts: Amounts,
): { [Index in keyof Amounts]: string } {
  return formatInOneUnit(resource, amounts) as { [Index in keyof Amounts]: string };
}

function formatInOneUnit(resource: string, amounts: readonly bigint[]): string[] {
  if (isCpu(resource)) {
    const wholeCores = amounts.every((amount) => amount % 1000n === 0n);
    return amounts.map((amount) => (wholeCores ? `${amount / 1000n}` : `${amount}m`));
  }
  const sizes = amounts.filter((amount) => amount !== 0n).map((amount) => (amount < 0n ? -amount : amount));
  if (isMeasuredInBytes(resource) && sizes.length > 0) {
    for (const [suffix, bits] of BINARY_LARGEST_FIRST) {
      if (sizes.some((size) => size < 1n << bits)) continue;
      const values = amounts.map((amount) => Number(amount) / 2 ** Number(bits));
      for (const digits of [3, 4, 5]) {
        const decimalsOf = (value: number) => Math.max(0, Math.min(2, digits - Math.abs(value).toFixed(0).length));
        const texts = values.map((value) => `${Number(value.toFixed(decimalsOf(value)))}${suffix}`);
        if (new Set(texts).size === new Set(amounts).size) return texts;
      }
    }
  }
  return amounts.map(String);
}
