import { getHeapStatistics, setFlagsFromString } from 'node:v8';

/* These flags are read at each collection, so they work without a wrapper script or NODE_OPTIONS. */

const LARGE_HEAP = 80 * 2 ** 20;
const LOOK_EVERY_MS = 250;
/** For a cluster that cannot be reached. */
const MAX_FILLING_MS = 120_000;
const GROWTH_PERCENT = { usual: 25, filling: 80 };

const allowGrowth = (percent: number) => setFlagsFromString(`--heap-growing-percent=${percent}`);

/** Left alone, V8 lets garbage grow to several times the live heap, and the bot's memory limit would have to allow for that. */
export function limitHeapGrowth(): void {
  setFlagsFromString('--semi-space-growth-factor=1');
  allowGrowth(GROWTH_PERCENT.usual);
  // Where CPU is short, a collection would wait for helper threads that are not running, and acks would wait with it.
  for (const work of ['scavenge', 'compaction', 'pointer-update']) setFlagsFromString(`--no-parallel-${work}`);
}

/**
 * While a large cache fills, the heap holds little garbage, and looking for it so often would double the wait. Beside such
 * a cache a full-sized young generation is small, so that stays.
 */
export async function relaxHeapLimitDuring(filling: Promise<unknown>): Promise<void> {
  const until = performance.now() + MAX_FILLING_MS;
  const look = setInterval(() => {
    if (performance.now() > until) return restore();
    if (getHeapStatistics().used_heap_size < LARGE_HEAP) return;
    setFlagsFromString('--semi-space-growth-factor=2');
    allowGrowth(GROWTH_PERCENT.filling);
  }, LOOK_EVERY_MS).unref();
  function restore() {
    clearInterval(look);
    allowGrowth(GROWTH_PERCENT.usual);
  }
  await filling.finally(restore);
}
