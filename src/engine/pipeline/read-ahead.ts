import type { Lookup } from '../../model/lookup.js';
import { isPending } from '../../model/pod.js';
import type { Snapshot } from '../../model/snapshot.js';
import type { Target } from './target.js';

/** Starts the reads that nearly every diagnosis of an unscheduled pod makes, so that they share one round trip. */
export function readAhead(
  { kind, namespace, name }: Target,
  withFixes: boolean,
  snapshot: Snapshot,
  lookup: Lookup,
): void {
  const pod = kind === 'Pod' ? snapshot.pod(namespace, name) : undefined;
  if (!pod || pod.nodeName || !isPending(pod)) return;
  void lookup.events({ namespace, kind, name });
  if (!withFixes) return;
  for (const owner of snapshot.ownersOf(pod)) if (snapshot.workload(owner)) void lookup.get(owner);
  for (const policy of ['LimitRange', 'ResourceQuota']) void lookup.list({ apiVersion: 'v1', kind: policy, namespace });
}
