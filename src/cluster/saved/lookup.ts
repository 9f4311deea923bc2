import { z } from 'zod';
import type { ApiResource } from '../../model/api-resource.js';
import { guessResource } from '../../model/api-resource.js';
import { type ClusterEvent, newestFirst, type RawEvent, slimEvent } from '../../model/event.js';
import type { AccessQuery, EventQuery, ListQuery, Lookup, Read } from '../../model/lookup.js';
import type { RawObject } from '../../model/raw.js';
import { groupOf, keyOf, type ObjectRef } from '../../model/reference.js';
import type { Gap } from '../../model/snapshot.js';
import { getOrCompute } from '../../util/memo.js';
import { isSecret, metadataOf, type ObjectType, select, typeKey } from '../objects.js';
import { unpack } from './packed.js';
import { RBAC_KINDS, rbacAllows } from './rbac.js';

/** Log lines by `namespace/pod/container`. */
export type SavedLogs = Readonly<Record<string, readonly string[]>>;

const EVENT_TYPES = ['v1', 'events.k8s.io/v1'].map((apiVersion) => ({ apiVersion, kind: 'Event' }));

const DEFINITION_TYPE = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };
const Definition = z.object({
  spec: z.object({
    group: z.string(),
    names: z.object({
      kind: z.string(),
      plural: z.string(),
      singular: z.string().optional(),
      shortNames: z.array(z.string()).optional(),
    }),
  }),
});

/** Answers from objects in memory. A kind is matched by its group, whatever version it was saved in. */
export class SavedLookup implements Lookup {
  readonly #byType = new Map<string, Map<string, RawObject>>();
  readonly #eventsByNamespace = new Map<string, ClusterEvent[]>();

  constructor(
    objects: readonly RawObject[],
    private readonly gaps: readonly Gap[],
    private readonly logs: SavedLogs = {},
  ) {
    for (const object of objects) {
      const key = keyOf(object.metadata.namespace, object.metadata.name);
      const kept = isSecret(object) ? metadataOf(unpack(object)) : object;
      getOrCompute(this.#byType, typeKey(object), () => new Map()).set(key, kept);
    }
  }

  async get<T extends RawObject>(ref: ObjectRef): Promise<Read<T>> {
    const object = this.#byType.get(typeKey(ref))?.get(keyOf(ref.namespace, ref.name));
    return object ? { status: 'found', value: unpack(object) as T } : (this.#hidden(ref) ?? { status: 'missing' });
  }

  async list<T extends RawObject>(query: ListQuery): Promise<Read<T[]>> {
    const selected = select(this.#all(query), { ...query, metadataOnly: false });
    const value = selected.map((object) => (query.metadataOnly ? metadataOf(unpack(object)) : unpack(object))) as T[];
    return this.#hidden(query) ?? { status: 'found', value };
  }

  async events({ namespace, kind, name }: EventQuery): Promise<Read<ClusterEvent[]>> {
    const all = getOrCompute(this.#eventsByNamespace, namespace, () => {
      const saved = EVENT_TYPES.flatMap((type) => select(this.#all(type), { ...type, namespace }));
      // The two APIs serve the same objects, so a dump of both holds each twice.
      const distinct = new Map(saved.map((event) => [event.metadata.name, event as RawEvent]));
      return [...distinct.values()].map((event) => slimEvent(unpack(event)));
    });
    const events = all.filter(({ about }) => (!kind || about.kind === kind) && (!name || about.name === name));
    return this.#hidden({ kind: 'Event', namespace }) ?? { status: 'found', value: newestFirst(events) };
  }

  async allows(query: AccessQuery): Promise<Read<boolean>> {
    const objects = RBAC_KINDS.flatMap((kind) => [
      ...this.#all({ apiVersion: 'rbac.authorization.k8s.io/v1', kind }),
    ]).map(unpack);
    const allowed = objects.length > 0 ? rbacAllows(objects, query) : undefined;
    if (allowed === undefined) return { status: 'unknown', gap: { kind: 'RoleBinding', problem: 'not-saved' } };
    return { status: 'found', value: allowed };
  }

  async logTail(pod: ObjectRef, container: string): Promise<Read<string[]>> {
    const lines = this.logs[`${keyOf(pod.namespace, pod.name)}/${container}`];
    if (lines) return { status: 'found', value: [...lines] };
    return { status: 'unknown', gap: { kind: 'Log', namespace: pod.namespace, problem: 'not-saved' } };
  }

  /** The kinds whose definitions were saved, and then those of which an object was. */
  async resources(group?: string): Promise<ApiResource[]> {
    const defined = [...this.#all(DEFINITION_TYPE)].flatMap((object) => {
      const { spec } = Definition.safeParse(object).data ?? {};
      if (!spec) return [];
      const { kind, plural, singular = kind.toLowerCase(), shortNames = [] } = spec.names;
      return [{ apiVersion: `${spec.group}/*`, kind, plural, aliases: [singular, ...shortNames] }];
    });
    const seen = [...this.#byType.values()].flatMap(([first]) => (first ? [guessResource(first[1])] : []));
    const distinct = new Map([...seen, ...defined].map((resource) => [typeKey(resource), resource]));
    return [...distinct.values()].filter(({ apiVersion }) =>
      group === undefined ? groupOf(apiVersion) : groupOf(apiVersion) === group,
    );
  }

  #all(type: ObjectType): Iterable<RawObject> {
    return this.#byType.get(typeKey(type))?.values() ?? [];
  }

  #hidden(wanted: { kind: string; namespace?: string; name?: string }): Read<never> | undefined {
    const overlaps = (a?: string, b?: string) => a === undefined || b === undefined || a === b;
    const gap = this.gaps.find(
      ({ kind, namespace, name, problem }) =>
        problem !== 'stale' &&
        kind === wanted.kind &&
        overlaps(namespace, wanted.namespace) &&
        overlaps(name, wanted.name),
    );
    return gap && { status: 'unknown', gap };
  }
}
