import type { Report, Target } from '../../engine/index.js';
import type { Lookup } from '../../model/lookup.js';
import { isPending, slimPod } from '../../model/pod.js';
import type { RawPod } from '../../model/raw.js';
import { podRef } from '../../model/reference.js';
import type { Snapshot } from '../../model/snapshot.js';
import { type RawWorkload, slimWorkload } from '../../model/workload.js';
import { diagnoseTarget } from '../core/diagnose.js';
import { unlessRefused } from '../core/refusal.js';
import type { WorkerServices } from '../core/services.js';
import { targetRef } from '../core/target.js';
import { type Incident, stuckOf } from './rules/incident.js';
import { isController } from './rules/subject.js';
import type { WorkloadState } from './rules/workload-state.js';

/** Undefined if a live read shows the target gone, or not stuck after all. Throws a `Refusal` if it cannot be read. */
export async function diagnoseStuck(
  services: WorkerServices,
  { target, counts }: { target: Target; counts: Incident['counts'] },
  snapshot: Snapshot,
  { fixes, lookup }: { fixes: boolean; lookup?: Lookup },
): Promise<Report | undefined> {
  // A diagnosis without fixes is stored, and containers' log lines must not be.
  const report = await unlessRefused(
    diagnoseTarget(services, snapshot, target, fixes ? {} : { fixes, lookup, logs: false }),
    'gone',
  );
  if (!report || report.causes.length === 0) return undefined;
  // A workload that lacks pods is explained through whichever pod shows why: a rejected or Terminating one, too.
  return report.stage === 'unscheduled' || report.stage === 'starting' || counts.uncreated > 0 ? report : undefined;
}

/** Whether the API server agrees that nothing is stuck. This replica's cache may be behind the one that saw it stuck. */
export async function confirmsClear(
  { cluster: { lookup } }: WorkerServices,
  { target, shortfall, counts }: Incident,
  { objects }: WorkloadState,
): Promise<boolean> {
  const witness = shortfall?.witness;
  if (witness) {
    const read = await lookup.get<RawPod>(podRef({ namespace: target.namespace, name: witness.name }));
    if (read.status === 'unknown') return false;
    const pod = read.status === 'found' ? slimPod(read.value) : undefined;
    // The pods of a deleted workload linger until they are collected.
    if (pod && isPending(pod) && (objects.length > 0 || target.kind === 'Pod')) return false;
  }
  if (target.kind === 'Pod') return true;
  const read = await lookup.get<RawWorkload>(targetRef(target));
  if (read.status === 'unknown') return false;
  const live = read.status === 'found' ? slimWorkload(read.value) : undefined;
  const cached = objects.filter(isController).find(({ kind, name }) => kind === target.kind && name === target.name);
  if (!live || live.terminating) return cached === undefined;
  if (!cached) return live.owner !== undefined;
  return live.desired === cached.desired && (stuckOf(counts) === counts.pending || live.existing >= live.desired);
}
