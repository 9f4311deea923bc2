import { setTimeout as sleep } from 'node:timers/promises';

type Falsy = false | null | undefined | 0 | '';

export interface WaitOptions {
  timeout?: number;
  interval?: number;
  /** Returns a reason once waiting has become pointless, such as the server having exited. */
  giveUp?: () => string | undefined;
  /** What to show when the time runs out. */
  detail?: () => string;
}

/** Polls until `probe` returns something truthy, and returns that. A probe that throws is tried again. */
export async function waitFor<T>(
  what: string,
  probe: () => T | Falsy | Promise<T | Falsy>,
  { timeout = 90_000, interval = 100, giveUp, detail }: WaitOptions = {},
): Promise<T> {
  const deadline = Date.now() + timeout;
  let lastError = '';
  do {
    try {
      const result = await probe();
      if (result) return result;
    } catch (error) {
      lastError = ` Last error: ${(error as Error).message}`;
    }
    const reason = giveUp?.();
    if (reason) throw new Error(`Gave up waiting for ${what}: ${reason}`);
    await sleep(interval);
  } while (Date.now() < deadline);
  throw new Error(`Waited ${timeout / 1000} s for ${what}.${lastError}${detail ? `\n${detail()}` : ''}`);
}
