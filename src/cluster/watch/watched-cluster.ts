import { setMaxListeners } from 'node:events';
import type { ListQuery, Lookup, Read } from '../../model/lookup.js';
import type { RawObject } from '../../model/raw.js';
import type { Gap } from '../../model/snapshot.js';
import { type PinnedSnapshot, Store } from '../../model/store.js';
import { kubeVersion } from '../../model/version.js';
import type { Client } from '../api/client.js';
import { streamsLists } from '../api/streams.js';
import type { Cluster, ClusterChange, ClusterHealth, ClusterLog } from '../cluster.js';
import { ADD_ON_KINDS, SNAPSHOT_KINDS } from '../kinds.js';
import { gapFrom, LiveLookup } from '../live/lookup.js';
import { addOnMirror, type Mirror, snapshotMirror } from '../mirror.js';
import { type ObjectType, select, typeKey } from '../objects.js';
import { EventWatches } from './event-watches.js';
import { probeReads } from './read-probe.js';
import { Reflector, type WatchTiming } from './reflector.js';
import { SharedLookup } from './shared-lookup.js';

const CHANGE_KINDS: Partial<Record<string, ClusterChange['kind']>> = { pods: 'pod', workloads: 'workload' };
const VERSION_REFRESH_MS = 10 * 60_000;
const FORGET_EVERY_MS = 60_000;

/** Forbidden pods make the cache stale. Any other forbidden kind is only a gap in the answers. */
function isBehind({ state, type }: Reflector): boolean {
  return state.phase === 'failing' || (state.phase === 'forbidden' && type.kind === 'Pod');
}

/** Start-up waits for pods and nodes to be listed, but for other kinds only until a first attempt ends. */
function hasStarted(reflector: Reflector): boolean {
  if (reflector.listed) return true;
  const essential = reflector.type.kind === 'Pod' || reflector.type.kind === 'Node';
  return reflector.state.phase !== 'listing' && !(essential && isBehind(reflector));
}

function gapsOf(reflector: Reflector, now: number): Gap[] {
  const { state, type, listed, heardAt, mirror } = reflector;
  const gaps = [...mirror.unparsable.values()];
  if (state.phase === 'listing') return [{ kind: type.kind, problem: 'unavailable', detail: 'still being listed' }];
  if (!('error' in state)) return gaps;
  if (!listed || !isBehind(reflector)) return [gapFrom(state.error, type.kind), ...gaps];
  const seconds = Math.round((now - heardAt) / 1000);
  const age = seconds < 120 ? `${Math.max(2, seconds)} seconds` : `${Math.floor(seconds / 60)} minutes`;
  return [{ kind: type.kind, problem: 'stale', detail: `last heard from ${age} ago` }, ...gaps];
}

export class WatchedCluster implements Cluster {
  readonly lookup: Lookup;
  readonly sharedLookup: SharedLookup;
  readonly #store = new Store();
  readonly #kinds: Reflector[];
  readonly #addOns: Map<string, Reflector<RawObject>>;
  readonly #listeners = new Set<(change: ClusterChange) => void>();
  readonly #stopping = new AbortController();
  #running: Promise<unknown> | undefined;
  #started: Promise<void> | undefined;
  #announceReady: (() => void) | undefined;
  #version: string | undefined;
  #readingVersion: Promise<void> | undefined;
  #versionAsked = false;
  #ready = false;
  #stale = true;
  #since = Date.now();
  #readProblem: string | undefined;

  constructor(
    readonly name: string,
    readonly api: Client,
    timing: WatchTiming,
    private readonly log?: ClusterLog,
  ) {
    const unpaged = async () => {
      await this.#readingVersion;
      return streamsLists(this.#version);
    };
    const reflect = <T>(type: ObjectType, mirror: Mirror<T>) => {
      const reflector: Reflector<T> = new Reflector(type, mirror, {
        client: api,
        timing,
        unpaged,
        changed: () => this.#noteState(reflector),
      });
      return reflector;
    };
    this.#kinds = SNAPSHOT_KINDS.map((type) => {
      const mirror = snapshotMirror(this.#store, type);
      mirror.onReport = (key) => this.sharedLookup.noteChange(type.table, key);
      const kind = CHANGE_KINDS[type.table];
      if (kind)
        mirror.onChange = (before, after) => this.#ready && this.#emit({ kind, before, after } as ClusterChange);
      return reflect(type, mirror);
    });
    this.#addOns = new Map(ADD_ON_KINDS.map((type) => [typeKey(type), reflect(type, addOnMirror(type.kind))]));
    const events = new EventWatches(api, timing);
    this.lookup = new LiveLookup(api, {
      list: (query) => this.#cachedList(query),
      events: (query) => events.find(query),
    });
    const isWatched = (kind: string) =>
      this.#kinds.some(({ type, state }) => type.kind === kind && state.phase === 'current');
    this.sharedLookup = new SharedLookup(this.lookup, events, isWatched);
    setMaxListeners(0, this.#stopping.signal);
  }

  start(): Promise<void> {
    this.#started ??= new Promise((resolve) => {
      const { signal } = this.#stopping;
      const refresh = setInterval(() => void this.#readVersion(), VERSION_REFRESH_MS);
      const tidy = setInterval(() => this.sharedLookup.forgetUnused(), FORGET_EVERY_MS);
      this.#announceReady = resolve;
      this.#readingVersion = this.#readVersion();
      void probeReads(this.api, signal, (reason) => {
        this.#readProblem = reason;
        this.#updateHealth();
      });
      this.#running = Promise.all([...this.#kinds, ...this.#addOns.values()].map((each) => each.run(signal))).then(
        () => {
          clearInterval(refresh);
          clearInterval(tidy);
          resolve();
        },
      );
    });
    return this.#started;
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    this.sharedLookup.forgetUnused(Number.POSITIVE_INFINITY);
    this.api.close();
    await this.#running;
  }

  health(): ClusterHealth {
    const behind = this.#kinds.filter(isBehind);
    const state = (behind.find(({ type }) => type.kind === 'Pod') ?? behind[0])?.state;
    const watched = this.#kinds.filter((kind) => kind.listed && (kind.state.phase === 'current' || isBehind(kind)));
    return {
      ready: this.#ready,
      stale: this.#stale,
      since: this.#since,
      heardAt: this.#ready ? Math.min(...watched.map(({ heardAt }) => heardAt)) : undefined,
      reason: state && 'error' in state ? state.error.message : this.#readProblem,
    };
  }

  pin(): PinnedSnapshot {
    const now = Date.now();
    const gaps = this.#kinds.flatMap((kind) => gapsOf(kind, now));
    return this.#store.pin(kubeVersion(this.#version), gaps);
  }

  onChange(listener: (change: ClusterChange) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  #emit(change: ClusterChange): void {
    for (const listener of this.#listeners) {
      try {
        listener(change);
      } catch (err) {
        this.log?.warn({ cluster: this.name, err }, 'A listener failed on a change');
      }
    }
  }

  #cachedList(query: ListQuery): Read<RawObject[]> | undefined {
    const addOn = this.#addOns.get(typeKey(query));
    if (addOn?.state.phase === 'absent') return { status: 'missing' };
    return addOn?.state.phase === 'current'
      ? { status: 'found', value: select(addOn.mirror.table.all(), query) }
      : undefined;
  }

  async #readVersion(): Promise<void> {
    this.#version = await this.api.version().catch(() => this.#version);
    this.#versionAsked = true;
    this.#updateHealth();
  }

  #noteState({ type, state }: Pick<Reflector, 'type' | 'state'>): void {
    if (state.phase === 'forbidden') {
      this.log?.warn({ cluster: this.name, kind: type.kind }, 'A kind may not be watched; answers will say so');
    }
    // The server may have been away for an upgrade.
    if (type.kind === 'Node' && !('error' in state) && this.#versionAsked) {
      this.#versionAsked = false;
      void this.#readVersion();
    }
    this.#updateHealth();
  }

  #updateHealth(): void {
    if (this.#stopping.signal.aborted) return;
    this.#ready ||= this.#versionAsked && this.#kinds.every(hasStarted);
    const stale = !this.#ready || this.#kinds.some(isBehind) || this.#readProblem !== undefined;
    if (stale !== this.#stale) {
      [this.#stale, this.#since] = [stale, Date.now()];
      if (stale) this.log?.warn({ cluster: this.name, reason: this.health().reason }, 'The cache is stale');
      else this.log?.info({ cluster: this.name, pods: this.#store.tables.pods.size }, 'The cache is current');
    }
    if (this.#ready) this.#announceReady?.();
  }
}
