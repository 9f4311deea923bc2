import type { CoreV1Event, EventsV1Event } from '@kubernetes/client-node';
import { type Stored, timeOf } from './raw.js';

export type RawEvent = Stored<CoreV1Event> | Stored<EventsV1Event>;

/** An Event from either of the two APIs, whichever of their time and source fields its writer filled. */
export interface ClusterEvent {
  readonly about: {
    readonly kind: string;
    readonly namespace?: string;
    readonly name: string;
    readonly uid?: string;
    /** Set when it is about one of a pod's containers. */
    readonly container?: string;
  };
  readonly reason: string;
  readonly action: string;
  readonly message: string;
  readonly warning: boolean;
  readonly source: string;
  readonly count: number;
  readonly firstAt: number;
  readonly lastAt: number;
}

export function slimEvent(raw: RawEvent): ClusterEvent {
  const event = raw as Partial<Stored<CoreV1Event> & Stored<EventsV1Event>>;
  const { kind = '', namespace, name = '', uid, fieldPath = '' } = event.involvedObject ?? event.regarding ?? {};
  const firstAt = timeOf(
    event.firstTimestamp ?? event.deprecatedFirstTimestamp ?? event.eventTime ?? raw.metadata.creationTimestamp,
  );
  const lastAt = timeOf(event.series?.lastObservedTime ?? event.lastTimestamp ?? event.deprecatedLastTimestamp);
  const source = event.source ?? event.deprecatedSource;
  return {
    about: { kind, namespace, name, uid, container: /ontainers\{(.+)\}$/.exec(fieldPath)?.[1] },
    reason: event.reason ?? '',
    action: event.action ?? '',
    message: (event.message ?? event.note ?? '').replace(/^\(combined from similar events\): /, ''),
    warning: event.type === 'Warning',
    source: source?.component || event.reportingComponent || event.reportingController || '',
    count: event.series?.count ?? event.count ?? event.deprecatedCount ?? 1,
    firstAt: firstAt ?? lastAt ?? 0,
    lastAt: lastAt ?? firstAt ?? 0,
  };
}

export function newestFirst(events: readonly ClusterEvent[]): ClusterEvent[] {
  return events.toSorted((a, b) => b.lastAt - a.lastAt);
}
