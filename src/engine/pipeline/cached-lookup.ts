import type { Lookup, Read } from '../../model/lookup.js';
import type { Gap } from '../../model/snapshot.js';

type Around = <T>(key: unknown[], read: () => Promise<Read<T>>) => Promise<Read<T>>;

export function wrapLookup(lookup: Lookup, around: Around): Lookup {
  return {
    get: ({ apiVersion, kind, namespace, name }) =>
      around(['get', apiVersion, kind, namespace, name], () => lookup.get({ apiVersion, kind, namespace, name })),
    list: (query) => around(['list', query], () => lookup.list(query)),
    events: (query) => around(['events', query], () => lookup.events(query)),
    allows: (query) => around(['allows', query], () => lookup.allows(query)),
    logTail: (pod, container) => around(['log', pod, container], () => lookup.logTail(pod, container)),
    resources: lookup.resources?.bind(lookup),
  };
}

/** For one diagnosis: each thing is read once. */
export function readingOnce(lookup: Lookup): Lookup {
  const reads = new Map<string, Promise<Read<unknown>>>();
  return wrapLookup(lookup, <T>(key: unknown[], read: () => Promise<Read<T>>) => {
    const id = JSON.stringify(key);
    if (!reads.has(id)) reads.set(id, read());
    return reads.get(id) as Promise<Read<T>>;
  });
}

/** Tells of whatever was asked for and could not be read. */
export function reportingGaps(lookup: Lookup, onGap: (gap: Gap) => void): Lookup {
  return wrapLookup(lookup, async (_, read) => {
    const result = await read();
    if (result.status === 'unknown') onGap(result.gap);
    return result;
  });
}

/** Further reads wait their turn. Each read at once needs a connection, and a new one costs more than a read. */
export function readingFewAtOnce(lookup: Lookup, most: number): Lookup {
  const waiting: (() => void)[] = [];
  let free = most;
  return wrapLookup(lookup, async (_, read) => {
    if (free-- <= 0) await new Promise<void>((resume) => waiting.push(resume));
    return read().finally(() => {
      free++;
      waiting.shift()?.();
    });
  });
}
