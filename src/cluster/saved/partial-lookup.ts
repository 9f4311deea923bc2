import type { ApiResource } from '../../model/api-resource.js';
import type { ClusterEvent } from '../../model/event.js';
import type { AccessQuery, EventQuery, ListQuery, Lookup, Read } from '../../model/lookup.js';
import type { RawObject } from '../../model/raw.js';
import type { ObjectRef } from '../../model/reference.js';
import type { ObjectType } from '../objects.js';
import { type RecordedRead, readKey } from './snapshot-file.js';

type Scope = ObjectType & { readonly namespace?: string };

const notSaved = (kind: string): Read<never> => ({ status: 'unknown', gap: { kind, problem: 'not-saved' } });

/** Files hold only part of a cluster. What they leave out is `unknown`, not `missing`. */
export class PartialLookup implements Lookup {
  constructor(
    private readonly saved: Lookup,
    /** Whether the files have all the objects of a kind, in a namespace or anywhere. */
    private readonly covers: (scope: Scope) => boolean,
    /** How each read went when a snapshot was taken. */
    private readonly reads: Readonly<Record<string, RecordedRead>> = {},
  ) {}

  async get<T extends RawObject>(ref: ObjectRef): Promise<Read<T>> {
    const recorded = this.reads[readKey('get', ref)];
    if (recorded && recorded.status !== 'found') return recorded;
    const read = await this.saved.get<T>(ref);
    return read.status !== 'missing' || this.covers(ref) ? read : (this.#listedWhole(ref, read) ?? notSaved(ref.kind));
  }

  async list<T extends RawObject>(query: ListQuery): Promise<Read<T[]>> {
    const recorded = this.reads[readKey('list', query)];
    if (recorded && recorded.status !== 'found') return recorded;
    const read = await this.saved.list<T>(query);
    return recorded || this.covers(query) ? read : (this.#listedWhole(query, read) ?? notSaved(query.kind));
  }

  async events(query: EventQuery): Promise<Read<ClusterEvent[]>> {
    const recorded = this.reads[readKey('events', query)];
    if (recorded) return recorded.status === 'found' ? { status: 'found', value: recorded.events ?? [] } : recorded;
    const saved = ['v1', 'events.k8s.io/v1'].some((apiVersion) => this.covers({ apiVersion, kind: 'Event' }));
    return saved ? this.saved.events(query) : notSaved('Event');
  }

  async allows(query: AccessQuery): Promise<Read<boolean>> {
    const recorded = this.reads[readKey('allows', query)];
    if (recorded) return recorded.status === 'found' ? { status: 'found', value: recorded.allowed === true } : recorded;
    const read = await this.saved.allows(query);
    const bindings = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRoleBinding' };
    return read.status !== 'found' || read.value || this.covers(bindings) ? read : notSaved(bindings.kind);
  }

  logTail(pod: ObjectRef, container: string): Promise<Read<string[]>> {
    return this.saved.logTail(pod, container);
  }

  async resources(group?: string): Promise<ApiResource[]> {
    return (await this.saved.resources?.(group)) ?? [];
  }

  /** A snapshot lists some kinds across the cluster, which answers for each namespace too. */
  #listedWhole<T>({ apiVersion, kind }: ObjectType, read: Read<T>): Read<T> | undefined {
    const whole = this.reads[readKey('list', { apiVersion, kind })];
    return whole?.status === 'found' ? read : whole;
  }
}
