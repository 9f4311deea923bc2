import { investigate, type Report, type Target, TargetError } from '../../engine/index.js';
import { isPending, slimPod } from '../../model/pod.js';
import type { RawPod } from '../../model/raw.js';
import { podRef } from '../../model/reference.js';
import type { Snapshot } from '../../model/snapshot.js';
import { type RawWorkload, slimWorkload } from '../../model/workload.js';
import { sourcesOf } from '../core/diagnose.js';
import type { WorkerServices } from '../core/services.js';
import { type Incident, stuckOf } from './rules/incident.js';
import { isWorkload } from './rules/subject.js';
import type { Sighting } from './rules/workload-state.js';

export async function withSnapshot<T>(
  { cluster }: WorkerServices,
  use: (snapshot: Snapshot) => Promise<T>,
): Promise<T> {
  const { snapshot, release } = cluster.pin();
  try {
    return await use(snapshot);
  } finally {
    release();
  }
}

/** A diagnosis that a live read bears out; undefined if the target is gone, unreadable or not stuck after all. */
export async function diagnoseStuck(
  services: WorkerServices,
  { target, counts }: { target: Target; counts: Incident['counts'] },
  snapshot: Snapshot,
  { fixes }: { fixes: boolean },
): Promise<Report | undefined> {
  const { cluster, config, metrics } = services;
  const stopTimer = metrics.diagnosisSeconds.startTimer({ cluster: cluster.name });
  const sources = sourcesOf(services, snapshot);
  // What decides whether to alert is stored, and log lines must not be.
  const options = { fixes, logs: fixes && config.diagnosis.logLines };
  const report = await investigate(target, sources, options).catch((error: unknown) => {
    if (error instanceof TargetError) return undefined;
    throw error;
  });
  stopTimer();
  const stages = ['unscheduled', 'starting', ...(counts.uncreated > 0 ? ['not-created', 'unhealthy'] : [])];
  return report && stages.includes(report.stage) && report.causes.length > 0 ? report : undefined;
}

function apiVersionOf(kind: Target['kind']): string {
  return kind === 'Job' || kind === 'CronJob' ? 'batch/v1' : 'apps/v1';
}

/** Whether the API server agrees that nothing is stuck. This replica's cache may be behind the one that saw it stuck. */
export async function confirmsClear(
  { cluster: { lookup } }: WorkerServices,
  { target, shortfall, counts }: Incident,
  { parts }: Sighting,
): Promise<boolean> {
  const witness = shortfall?.witness;
  if (witness) {
    const read = await lookup.get<RawPod>(podRef({ namespace: target.namespace, name: witness.name }));
    if (read.status === 'unknown') return false;
    const pod = read.status === 'found' ? slimPod(read.value) : undefined;
    // The pods of a deleted workload linger until they are collected.
    if (pod && isPending(pod) && (parts.length > 0 || target.kind === 'Pod')) return false;
  }
  if (target.kind === 'Pod') return true;
  const read = await lookup.get<RawWorkload>({ ...target, apiVersion: apiVersionOf(target.kind) });
  if (read.status === 'unknown') return false;
  const live = read.status === 'found' ? slimWorkload(read.value) : undefined;
  const cached = parts.filter(isWorkload).find(({ kind, name }) => kind === target.kind && name === target.name);
  if (!live || live.terminating) return cached === undefined;
  if (!cached) return live.owner !== undefined;
  return live.desired === cached.desired && (stuckOf(counts) === counts.pending || live.existing >= live.desired);
}
