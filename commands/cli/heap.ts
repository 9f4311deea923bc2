import { setFlagsFromString } from 'node:v8';

/**
 * Left alone, V8 lets garbage grow to several times the live heap, and the bot's memory limit would have to allow for
 * that. These flags are read at each collection, so they work without a wrapper script or NODE_OPTIONS.
 */
export function limitHeapGrowth(): void {
  setFlagsFromString('--semi-space-growth-factor=1');
  setFlagsFromString('--heap-growing-percent=25');
}
