import type { ApiResource } from '../../model/api-resource.js';
import { type ClusterEvent, newestFirst, type RawEvent, slimEvent } from '../../model/event.js';
import type { AccessQuery, EventQuery, ListQuery, Lookup, Read } from '../../model/lookup.js';
import type { RawObject, RawPod } from '../../model/raw.js';
import type { ObjectRef } from '../../model/reference.js';
import type { Gap } from '../../model/snapshot.js';
import type { Client } from '../api/client.js';
import { ApiError, hasStatus } from '../api/error.js';

const LOG_LINES = 20;
const LOG_BYTES = 16 * 1024;

/** What a failed read leaves unknown. */
export function gapFrom(error: unknown, kind: string, namespace?: string): Gap {
  const about = { kind, ...(namespace && { namespace }) };
  if (hasStatus(error, 403)) return { ...about, problem: 'forbidden' };
  if (hasStatus(error, 413)) return { ...about, problem: 'unavailable', detail: 'there are too many' };
  const status = error instanceof ApiError ? error.status : 0;
  const detail = status ? `the API server answered with HTTP ${status}` : 'the API server did not answer';
  return { ...about, problem: 'unavailable', detail };
}

async function read<T>(about: { kind: string; namespace?: string }, request: Promise<T>): Promise<Read<T>> {
  try {
    return { status: 'found', value: await request };
  } catch (error) {
    if (hasStatus(error, 404)) return { status: 'missing' };
    return { status: 'unknown', gap: gapFrom(error, about.kind, about.namespace) };
  }
}

export const fieldValue = (value: string) => value.replace(/[\\,=]/g, '\\$&');

/** Answers from watches, or undefined where there is none. */
interface Watched {
  list(query: ListQuery): Read<RawObject[]> | undefined;
  events(query: EventQuery): Promise<ClusterEvent[] | undefined>;
}

/** Asks the API server each time, but for the long lists that are watched. */
export class LiveLookup implements Lookup {
  constructor(
    private readonly client: Client,
    private readonly watched?: Watched,
  ) {}

  get<T extends RawObject>(ref: ObjectRef): Promise<Read<T>> {
    return read(ref, this.client.get<T>(ref));
  }

  async list<T extends RawObject>(query: ListQuery): Promise<Read<T[]>> {
    return (this.watched?.list(query) as Read<T[]> | undefined) ?? read(query, this.client.list<T>(query));
  }

  async events({ namespace, kind, name }: EventQuery): Promise<Read<ClusterEvent[]>> {
    const value = name ? undefined : await this.watched?.events({ namespace, kind });
    if (value) return { status: 'found', value };
    const fieldSelector = Object.entries({ kind, name })
      .flatMap(([field, value]) => (value ? [`involvedObject.${field}=${fieldValue(value)}`] : []))
      .join();
    const query = { apiVersion: 'v1', kind: 'Event', namespace, fieldSelector };
    return read(
      query,
      this.client.list<RawEvent>(query).then((events) => newestFirst(events.map(slimEvent))),
    );
  }

  allows({ serviceAccount: { namespace, name }, ...access }: AccessQuery): Promise<Read<boolean>> {
    const groups = ['system:authenticated', 'system:serviceaccounts', `system:serviceaccounts:${namespace}`];
    const subject = { user: `system:serviceaccount:${namespace}:${name}`, groups };
    return read({ kind: 'SubjectAccessReview' }, this.client.can(access, subject));
  }

  logTail(pod: ObjectRef, container: string): Promise<Read<string[]>> {
    return read({ kind: 'Log', namespace: pod.namespace }, this.#logLines(pod, container));
  }

  resources(group?: string): Promise<ApiResource[]> {
    return this.client.discovery.resources(group);
  }

  async #logLines(pod: ObjectRef, container: string): Promise<string[]> {
    const { status } = await this.client.get<RawPod>(pod);
    const statuses = [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
    const previous = statuses.some(({ name, lastState }) => name === container && lastState?.terminated);
    const log = await this.client.log(pod, { container, previous, tailLines: LOG_LINES, limitBytes: LOG_BYTES });
    return log.split(/\r?\n/).filter((line) => line.trim() !== '');
  }
}
