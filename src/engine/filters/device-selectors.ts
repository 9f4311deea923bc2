import type { DeviceClass } from '../../model/raw.js';
import { getOrCompute, memoize } from '../../util/memo.js';
import { celSelector, type Selected } from './cel.js';
import type { DeviceRequest } from './device-claims.js';
import type { Device, Inventory } from './devices.js';

const MAX_SELECTORS_KEPT = 64;
const DRIVER_TEST = /^\s*device\.driver\s*==\s*(["'])([^"'\\]+)\1\s*(&&[^|?]*)?$/;

export function expressionsOf({ selectors = [] }: DeviceRequest | DeviceClass['spec']): string[] {
  return selectors.map(({ cel }) => cel?.expression ?? '');
}

/** The drivers that the selectors insist on, where they start with the usual test. No device has more than one. */
export function driversNamedBy(expressions: readonly string[]): string[] {
  return [...new Set(expressions.flatMap((expression) => DRIVER_TEST.exec(expression)?.[2] ?? []))];
}

/** Most classes test only the driver's name, which needs no CEL library. */
function selectorFor(expression: string): (device: Device) => Selected {
  const [, , driver, rest] = DRIVER_TEST.exec(expression) ?? [];
  if (driver && !rest) return (device) => device.driver === driver;
  const evaluate = memoize(celSelector(expression));
  return (device) => (driver && device.driver !== driver ? false : evaluate(device));
}

const selectorsFor = memoize((_: Inventory) => new Map<string, (device: Device) => Selected>());

/** Runs the selectors in order, up to the first that rejects the device or fails on it. */
export function deviceMatcher(expressions: readonly string[], inventory: Inventory): (device: Device) => Selected {
  const known = selectorsFor(inventory);
  if (known.size > MAX_SELECTORS_KEPT) known.clear();
  const selectors = expressions.map((expression) => getOrCompute(known, expression, selectorFor));
  return (device) => {
    let result: Selected = true;
    for (const selector of selectors) {
      const selected = selector(device);
      if (selected === false) return false;
      if (selected === 'unknown') result = selected;
      else if (selected !== true) return result === true ? selected : result;
    }
    return result;
  };
}
