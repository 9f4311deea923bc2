import { meets, parseSelector } from '../../model/labels.js';
import type { ListQuery, Lookup, Read } from '../../model/lookup.js';
import type { RawObject } from '../../model/raw.js';
import { groupOf, identityOf, type ObjectRef, refOf } from '../../model/reference.js';
import { groupBy } from '../../util/group.js';
import { isUnread } from './participant.js';

const typeOf = ({ apiVersion, kind }: Pick<ObjectRef, 'apiVersion' | 'kind'>) => `${groupOf(apiVersion)}/${kind}`;

/** Reads that see these objects in place of the cluster's own. Namespaces in `empty` hold nothing else. */
export function lookupWith(
  objects: readonly RawObject[],
  base: Lookup,
  empty: ReadonlySet<string> = new Set(),
): Lookup {
  const keyOf = (ref: ObjectRef) => `${typeOf(ref)} ${identityOf(ref)}`;
  const byKey = new Map(objects.map((object) => [keyOf(refOf(object)), object]));
  const byType = groupBy(byKey.values(), typeOf);
  return {
    events: (query) => base.events(query),
    allows: (query) => base.allows(query),
    logTail: (pod, container) => base.logTail(pod, container),
    async get<T extends RawObject>(ref: ObjectRef): Promise<Read<T>> {
      const value = byKey.get(keyOf(ref)) as T | undefined;
      if (value) return { status: 'found', value };
      return empty.has(ref.namespace ?? '') ? { status: 'missing' } : base.get<T>(ref);
    },
    async list<T extends RawObject>(query: ListQuery): Promise<Read<T[]>> {
      const requirements = parseSelector(query.labelSelector ?? '');
      const own = (byType.get(typeOf(query)) ?? []).filter(
        ({ metadata }) =>
          (!query.namespace || metadata.namespace === query.namespace) &&
          requirements?.every((requirement) => meets(metadata.labels, requirement)),
      ) as T[];
      if (empty.has(query.namespace ?? '')) return { status: 'found', value: own };
      const read = await base.list<T>(query);
      if (own.length === 0 || (read.status === 'unknown' && isUnread(read.gap))) return read;
      const others = read.status === 'found' ? read.value.filter((each) => !byKey.has(keyOf(refOf(each)))) : [];
      return { status: 'found', value: [...others, ...own] };
    },
  };
}
