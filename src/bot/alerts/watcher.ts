import { yieldIfBusy } from '../../util/yield.js';
import { withSnapshot } from '../core/diagnose.js';
import type { WorkerServices } from '../core/services.js';
import { requestReconcile } from './records.js';
import { stuckOf } from './rules/incident.js';
import { policyFor } from './rules/routing.js';
import { fingerprintOf, scanForStuck } from './rules/workload-state.js';

/** Most pods start within this time, and never cost a record. */
const GRACE_MS = 10_000;
/** After a scan the watcher rests this many times as long, up to a limit. */
const DUTY_CYCLE = 20;
const LONGEST_REST_MS = 3000;

export interface Watched {
  readonly firstSeenAt: number;
  /** From when it is worth a record. */
  readonly recordAt: number;
  readonly stuck: number;
  readonly state: string;
}

/** Notices in memory which subjects are stuck, and asks for a reconcile when one changes or clears. */
export class Watcher {
  #watched = new Map<string, Watched>();
  /** The state of each subject when a reconcile was last asked for. */
  readonly #requested = new Map<string, string>();
  #changed = true;
  #restUntil = 0;

  constructor(private readonly services: WorkerServices) {}

  get watched(): ReadonlyMap<string, Watched> {
    return this.#watched;
  }

  noteChange(): void {
    this.#changed = true;
  }

  async tick(): Promise<void> {
    const { cluster, clock, metrics } = this.services;
    if (cluster.health().stale) return;
    if (this.#changed && clock.now() >= this.#restUntil) await this.#scan();
    for (const [key, { firstSeenAt, recordAt, state }] of this.#watched) {
      const requested = this.#requested.get(key);
      if (requested === state || (requested === undefined && clock.now() < recordAt)) continue;
      await requestReconcile(this.services, cluster.name, key, firstSeenAt);
      this.#requested.set(key, state);
      await yieldIfBusy();
    }
    for (const key of this.#requested.keys()) {
      if (this.#watched.has(key)) continue;
      await requestReconcile(this.services, cluster.name, key);
      this.#requested.delete(key);
      await yieldIfBusy();
    }
    metrics.watchedWorkloads.set({ cluster: cluster.name }, Math.max(this.#watched.size, this.#requested.size));
  }

  async #scan(): Promise<void> {
    const { cluster, config, clock } = this.services;
    const now = clock.now();
    const watched = new Map<string, Watched>();
    this.#changed = false;
    await withSnapshot(this.services, async (snapshot) => {
      for (const state of scanForStuck(snapshot, config.alerts.groupJobsBy)) {
        await yieldIfBusy();
        if (!state) continue;
        const { key, counts, pending } = state;
        const policy = policyFor(config, cluster.name, state, snapshot);
        if (policy.ignored) continue;
        const firstSeenAt = Math.min(this.#watched.get(key)?.firstSeenAt ?? now, pending[0]?.createdAt || now);
        const recordAt = firstSeenAt + Math.min(GRACE_MS, policy.refusedFor);
        watched.set(key, {
          firstSeenAt,
          recordAt,
          stuck: stuckOf(counts),
          state: JSON.stringify([fingerprintOf(state), counts]),
        });
      }
    });
    this.#watched = watched;
    this.#restUntil = now + Math.min(LONGEST_REST_MS, DUTY_CYCLE * (clock.now() - now));
  }
}
