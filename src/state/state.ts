import type { Jobs } from './jobs.js';
import type { Records } from './records.js';

export interface State {
  readonly records: Records;
  readonly jobs: Jobs;
  /** Lets go of connections and timers without waiting for jobs: drain them first. */
  close(): Promise<void>;
}

export interface StateOptions {
  readonly redisUrl?: string;
  /** Used without Redis. Without either, nothing outlives the process. */
  readonly dataDir?: string;
  readonly warn?: (message: string) => void;
}

/** Rejects with `StateUnavailableError` if Redis or the folder cannot be used. Only the chosen backend is loaded. */
export async function openState({ redisUrl, dataDir, warn = () => {} }: StateOptions = {}): Promise<State> {
  if (redisUrl) return (await import('./redis/open.js')).openRedis(redisUrl, warn);
  return (await import('./embedded/open.js')).openEmbedded(dataDir, warn);
}
