import { found, type ListQuery, type Lookup, type Read } from '../../model/lookup.js';
import type { RawObject } from '../../model/raw.js';
import type { Gap } from '../../model/snapshot.js';
import { groupBy } from '../../util/group.js';
import { getOrCompute } from '../../util/memo.js';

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

/**
 * Once one of these kinds has been listed in `most` namespaces, one list across the cluster answers for the rest. Where
 * that is forbidden or too long, each namespace is still asked.
 */
export function listingAcrossNamespaces(lookup: Lookup, kinds: readonly string[], most: number): Lookup {
  const asked = new Map<string, number>();
  const lists = new Map<string, Promise<Map<string | undefined, RawObject[]> | undefined>>();
  const byNamespace = async (query: ListQuery) => {
    const objects = found(await lookup.list(query));
    return objects && groupBy(objects, ({ metadata }) => metadata.namespace);
  };
  return {
    ...wrapLookup(lookup, (_, read) => read()),
    async list<T extends RawObject>(query: ListQuery): Promise<Read<T[]>> {
      const { namespace, ...everywhere } = query;
      if (!namespace || !kinds.includes(query.kind)) return lookup.list<T>(query);
      const id = JSON.stringify(everywhere);
      const times = (asked.get(id) ?? 0) + 1;
      asked.set(id, times);
      const all = times > most ? await getOrCompute(lists, id, () => byNamespace(everywhere)) : undefined;
      return all ? { status: 'found', value: (all.get(namespace) ?? []) as T[] } : lookup.list<T>(query);
    },
  };
}
