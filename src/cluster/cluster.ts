import type { Lookup } from '../model/lookup.js';
import type { Pod } from '../model/pod.js';
import type { PinnedSnapshot } from '../model/store.js';
import type { Workload } from '../model/workload.js';
import type { Client } from './api/client.js';

export interface ClusterHealth {
  /** The first list is complete. It stays true from then on. */
  readonly ready: boolean;
  /** The cache may be behind the cluster, or live reads fail: resolve nothing and apply nothing. Also true until it is ready. */
  readonly stale: boolean;
  /** When it became stale, or else fresh, in milliseconds since the epoch. */
  readonly since: number;
  /** The latest time at which every kind was known to be current; undefined until it is ready. */
  readonly heardAt: number | undefined;
  /** Why it is stale, as one sentence that is fit to show. Undefined during a first list that goes well. */
  readonly reason: string | undefined;
}

/** `before` is undefined for a new object, and `after` for a deleted one. */
export type ClusterChange =
  | { readonly kind: 'pod'; readonly before: Pod | undefined; readonly after: Pod | undefined }
  | { readonly kind: 'workload'; readonly before: Workload | undefined; readonly after: Workload | undefined };

/** A cluster that the bot keeps in view. Make one with `watchCluster` or `savedCluster` from ./open.ts. */
export interface Cluster {
  readonly name: string;
  /** Resolves once it is ready, or has been stopped. It never rejects: it retries, and `health` says what is wrong. */
  start(): Promise<void>;
  stop(): Promise<void>;
  health(): ClusterHealth;
  /** The cluster as it is now, with a gap for each kind that is forbidden, stale or not listed yet. */
  pin(): PinnedSnapshot;
  /** Its `get` is always a live read. */
  readonly lookup: Lookup;
  /** Shares reads between diagnoses, so an answer may be two minutes old. For routine checks only. */
  readonly sharedLookup?: Lookup;
  /**
   * Calls the listener, which must be quick, when the record of a pod or workload changes, in a relist too. The first
   * list is not reported: sweep once `start` resolves. Returns a function that unsubscribes.
   */
  onChange(listener: (change: ClusterChange) => void): () => void;
  /** Undefined for saved files, which are read-only. */
  readonly api: Client | undefined;
}

/** A pino logger fits. */
export interface ClusterLog {
  info(fields: object, message: string): void;
  warn(fields: object, message: string): void;
}
