import { setTimeout as sleep } from 'node:timers/promises';
import { podRef } from '../../model/reference.js';
import type { Client } from '../api/client.js';
import { hasStatus } from '../api/error.js';

const EVERY_MS = 10_000;
const RETRY_MS = 2000;
const NO_SUCH_POD = podRef({ namespace: 'default', name: 'why-pending-probe' });

/**
 * Open watches go on while an API server throttles or refuses every other read, and then nothing can be diagnosed.
 * `report` is told why after two failed reads in a row, and undefined once one works.
 */
export async function probeReads(client: Client, signal: AbortSignal, report: (reason: string | undefined) => void) {
  let failed = false;
  while (await sleep(failed ? RETRY_MS : EVERY_MS, true, { signal }).catch(() => false)) {
    const reason: string | undefined = await client.get(NO_SUCH_POD).then(
      () => undefined,
      (error: Error) => (hasStatus(error, 404) ? undefined : error.message),
    );
    if (failed) report(reason);
    failed = reason !== undefined;
  }
}
