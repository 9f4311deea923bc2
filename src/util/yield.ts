import { setImmediate } from 'node:timers';

const SLICE_MS = 5;

const waiting: (() => void)[] = [];
let sliceEndsAt: number | undefined;

function openSlice(): void {
  sliceEndsAt = performance.now() + SLICE_MS;
  setImmediate(() => {
    sliceEndsAt = undefined;
    const next = waiting.shift();
    if (!next) return;
    openSlice();
    next();
  });
}

/**
 * Awaited between the steps of long work, so that acks are not held up. All such work shares one slice of each turn of
 * the event loop, and takes turns: with a slice each, thirty lists or diagnoses would add up to a stall.
 */
export function yieldIfBusy(): Promise<void> | undefined {
  if (sliceEndsAt === undefined) openSlice();
  else if (performance.now() >= sliceEndsAt) return new Promise((resume) => waiting.push(resume));
  return undefined;
}
