import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';

/** For a cluster that cannot be reached. */
const MAX_WAIT_MS = 120_000;

/*
 * Left alone, V8 lets garbage grow to several times the live heap, and the bot's memory limit would have to allow for
 * that. These flags are read at each collection, so they work without a wrapper script or NODE_OPTIONS.
 */

export function limitYoungGeneration(): void {
  setFlagsFromString('--semi-space-growth-factor=1');
}

/** Not before the caches are full: until then the heap holds little garbage, and the limit would double the wait. */
export async function limitHeapGrowth(filling: Promise<unknown>): Promise<void> {
  await Promise.race([filling, sleep(MAX_WAIT_MS, undefined, { ref: false })]);
  setFlagsFromString('--heap-growing-percent=25');
}
