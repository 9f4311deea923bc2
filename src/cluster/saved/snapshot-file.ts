import { z } from 'zod';
import { InputError } from '../api/error.js';
import { firstIssue } from '../input.js';

export const SNAPSHOT_KIND = 'Snapshot';
export const SNAPSHOT_API_VERSION = 'why-pending/v1';

const Gap = z.object({
  kind: z.string(),
  namespace: z.string().optional(),
  name: z.string().optional(),
  problem: z.enum(['forbidden', 'stale', 'unparsable', 'unavailable', 'not-saved']),
  detail: z.string().optional(),
});

const Event = z.object({
  about: z.object({ kind: z.string(), namespace: z.string().optional(), name: z.string(), uid: z.string().optional() }),
  reason: z.string(),
  action: z.string(),
  message: z.string(),
  warning: z.boolean(),
  source: z.string(),
  count: z.number(),
  firstAt: z.number(),
  lastAt: z.number(),
});

/** The objects that a read found are among the snapshot's items; only events and access answers are held here. */
const RecordedRead = z.discriminatedUnion('status', [
  z.object({ status: z.literal('found'), events: z.array(Event).optional(), allowed: z.boolean().optional() }),
  z.object({ status: z.literal('missing') }),
  z.object({ status: z.literal('unknown'), gap: Gap }),
]);
export type RecordedRead = z.infer<typeof RecordedRead>;

const SnapshotHeader = z.object({
  savedAt: z.iso.datetime(),
  serverVersion: z.string().optional(),
  gaps: z.array(Gap),
  /** The kinds that were listed. The first release wrote none, and listed all but DeviceTaintRule. */
  kinds: z.array(z.string()).optional(),
  /** By `readKey`. */
  reads: z.record(z.string(), RecordedRead),
});
export type SnapshotHeader = z.infer<typeof SnapshotHeader>;

export function parseHeader(label: string, document: Record<string, unknown>): SnapshotHeader {
  if (document.apiVersion !== SNAPSHOT_API_VERSION) {
    throw new InputError(`${label} is a snapshot in a format that this version cannot read; upgrade why-pending.`);
  }
  const header = SnapshotHeader.safeParse(document);
  if (!header.success) throw new InputError(`${label} is a damaged snapshot (${firstIssue(header.error)}).`);
  return header.data;
}

/** Names a read by what it asks, whatever the order of the query's fields. */
export function readKey(method: 'get' | 'list' | 'events' | 'allows', query: object): string {
  const { apiVersion, kind, namespace, name, labelSelector, ...access } = query as Record<string, string | undefined>;
  const { serviceAccount, verb, group, resource, subresource } = access as Record<string, unknown>;
  const account =
    serviceAccount &&
    Object.entries(serviceAccount)
      .sort()
      .map(([, value]) => value);
  const words = [apiVersion?.replace(/[^/]*$/, ''), kind, namespace, name, labelSelector];
  return [method, ...words, ...(account ? [account, verb, group, resource, subresource] : [])].join(' ').trimEnd();
}
