import { type ClusterEvent, newestFirst, type RawEvent, slimEvent } from '../../model/event.js';
import { LiveTable } from '../../model/live-table.js';
import type { EventQuery } from '../../model/lookup.js';
import type { Client } from '../api/client.js';
import { Mirror } from '../mirror.js';
import { Reflector, type WatchTiming } from './reflector.js';

const EVENT = { apiVersion: 'v1', kind: 'Event' };
const MAX_NAMESPACES = 100;
const MAX_EVENTS = 50_000;
/** There can be many of these watches, so each is renewed less often than those of the snapshot. */
const RENEWAL_FACTOR = 6;

interface EventWatch {
  readonly reflector: Reflector<ClusterEvent>;
  readonly listed: Promise<void>;
  readonly stop: AbortController;
  usedAt: number;
}

/** Watches the events of the namespaces that diagnoses have lately asked about, and of no others. */
export class EventWatches {
  readonly #watches = new Map<string, EventWatch>();
  #size = 0;

  constructor(
    private readonly client: Client,
    private readonly timing: WatchTiming,
  ) {}

  /** Newest first. Undefined where there is no current watch: it is forbidden or failing, or the events are too many. */
  async find({ namespace, kind, name }: EventQuery): Promise<ClusterEvent[] | undefined> {
    const watch =
      this.#watches.get(namespace) ?? (this.#watches.size < MAX_NAMESPACES ? this.#start(namespace) : undefined);
    if (!watch) return undefined;
    await watch.listed;
    if (watch.stop.signal.aborted || watch.reflector.state.phase !== 'current') return undefined;
    watch.usedAt = Date.now();
    const { table } = watch.reflector.mirror;
    const events = name ? table.by('name', name) : table.all();
    return newestFirst(events.filter(({ about }) => !kind || about.kind === kind));
  }

  /** Ends the watches that have answered nothing since then. One that was given up may now be tried again. */
  dropUnusedSince(time: number): void {
    for (const [namespace, watch] of this.#watches) {
      if (watch.usedAt >= time) continue;
      watch.stop.abort();
      this.#watches.delete(namespace);
    }
  }

  #start(namespace: string): EventWatch {
    const table = new LiveTable<ClusterEvent, string>({ name: ({ about }) => about.name });
    const mirror = new Mirror(EVENT.kind, table, (object) => slimEvent(object as RawEvent));
    const stop = new AbortController();
    mirror.onChange = (before, after) => {
      this.#size += Number(after !== undefined) - Number(before !== undefined);
      if (after && this.#size > MAX_EVENTS) stop.abort();
      // Throwing is what ends a list or a watch that is under way.
      if (after) stop.signal.throwIfAborted();
    };
    let announce = () => {};
    const listed = new Promise<void>((resolve) => {
      announce = resolve;
    });
    const changed = () => {
      announce();
      if (reflector.state.phase === 'forbidden') stop.abort();
    };
    const timing = { ...this.timing, watchSeconds: this.timing.watchSeconds * RENEWAL_FACTOR, refusalGraceMs: 0 };
    const reflector: Reflector<ClusterEvent> = new Reflector(EVENT, mirror, {
      client: this.client,
      timing,
      namespace,
      changed,
    });
    stop.signal.addEventListener('abort', announce);
    void reflector.run(stop.signal).then(() => {
      for (const key of mirror.keys()) mirror.set(key, undefined);
    });
    const watch = { reflector, listed, stop, usedAt: Date.now() };
    this.#watches.set(namespace, watch);
    return watch;
  }
}
