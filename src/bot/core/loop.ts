import { setTimeout as sleep } from 'node:timers/promises';
import type { Log } from '../../telemetry/log.js';

/** Runs `task` now and then after each pause, until the signal. A failure is logged once for as long as it lasts. */
export async function repeat(name: string, pauseMs: number, task: () => Promise<void>, log: Log, signal: AbortSignal) {
  let lastFailure: string | undefined;
  while (!signal.aborted) {
    try {
      await task();
      lastFailure = undefined;
    } catch (error) {
      if (String(error) !== lastFailure) log.warn({ err: error }, `The ${name} failed, and will be tried again.`);
      lastFailure = String(error);
    }
    await sleep(pauseMs, undefined, { signal }).catch(() => {});
  }
}
