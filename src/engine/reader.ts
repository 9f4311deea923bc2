import type { Lookup, Read } from '../model/lookup.js';
import type { Gap } from '../model/snapshot.js';

/** Wraps a lookup for one diagnosis: each thing is read once, and what could not be read is reported. */
export function readingOnce(lookup: Lookup, onGap: (gap: Gap) => void): Lookup {
  const reads = new Map<string, Promise<Read<unknown>>>();
  const once = <T>(key: unknown[], read: () => Promise<Read<T>>): Promise<Read<T>> => {
    const id = JSON.stringify(key);
    let pending = reads.get(id) as Promise<Read<T>> | undefined;
    if (!pending) {
      pending = read().then((result) => {
        if (result.status === 'unknown') onGap(result.gap);
        return result;
      });
      reads.set(id, pending);
    }
    return pending;
  };
  return {
    get: ({ apiVersion, kind, namespace, name }) =>
      once(['get', apiVersion, kind, namespace, name], () => lookup.get({ apiVersion, kind, namespace, name })),
    list: (query) => once(['list', query], () => lookup.list(query)),
    events: (query) => once(['events', query], () => lookup.events(query)),
    allows: (query) => once(['allows', query], () => lookup.allows(query)),
    logTail: (pod, container) => once(['log', pod, container], () => lookup.logTail(pod, container)),
  };
}
