import type { Lookup, Read } from '../../model/lookup.js';
import type { RawObject } from '../../model/raw.js';
import { keyOf } from '../../model/reference.js';
import type { Snapshot } from '../../model/snapshot.js';
import { SNAPSHOT_KINDS } from '../kinds.js';
import { typeKey } from '../objects.js';
import { type RecordedRead, readKey, SNAPSHOT_API_VERSION, SNAPSHOT_KIND } from '../saved/snapshot-file.js';
import { Redactor } from './redact.js';

/** Collects a cluster's objects, and what diagnoses look up, as a file that `explain -f` replays. */
export class Recorder {
  readonly #redactor = new Redactor();
  /** As JSON, which takes far less memory than the objects. */
  readonly #items = new Map<string, string>();
  readonly #reads: Record<string, RecordedRead> = {};

  /** `partial` is for an object's metadata alone, which must not take the place of the whole. */
  add(object: RawObject, partial = false): void {
    const key = `${typeKey(object)} ${keyOf(object.metadata.namespace, object.metadata.name)}`;
    if (!partial || !this.#items.has(key)) this.#items.set(key, JSON.stringify(this.#redactor.object(object)));
  }

  /** Logs are never recorded. */
  recording(lookup: Lookup): Lookup {
    const note = async <T>(key: string, reading: Promise<Read<T>>, keep: (value: T) => object | undefined) => {
      const read = await reading;
      this.#reads[key] = read.status === 'found' ? { status: 'found', ...keep(read.value) } : read;
      return read;
    };
    const addAll = (objects: RawObject[], partial?: boolean): undefined => {
      for (const object of objects) this.add(object, partial);
    };
    return {
      get: (ref) => note(readKey('get', ref), lookup.get(ref), (object) => addAll([object])) as never,
      list: (query) =>
        note(readKey('list', query), lookup.list(query), (all) => addAll(all, query.metadataOnly)) as never,
      events: (query) =>
        note(readKey('events', query), lookup.events(query), (events) => ({
          events: events.map((event) => ({ ...event, message: this.#redactor.text(event.message) })),
        })),
      allows: (query) => note(readKey('allows', query), lookup.allows(query), (allowed) => ({ allowed })),
      logTail: (pod, container) => lookup.logTail(pod, container),
      resources: lookup.resources?.bind(lookup),
    };
  }

  /** The file in pieces, with an object on each line so that it can be read through before it is shared. */
  *file({ version, gaps }: Snapshot, now: number): Generator<string> {
    const header = {
      apiVersion: SNAPSHOT_API_VERSION,
      kind: SNAPSHOT_KIND,
      savedAt: new Date(now).toISOString(),
      serverVersion: version.reported,
      gaps,
      kinds: SNAPSHOT_KINDS.map(({ kind }) => kind),
      reads: this.#reads,
    };
    yield `${JSON.stringify(header, null, 1).slice(0, -2)},\n "items": [`;
    let separator = '\n';
    for (const item of this.#items.values()) {
      yield separator + item;
      separator = ',\n';
    }
    yield '\n]}\n';
  }
}
