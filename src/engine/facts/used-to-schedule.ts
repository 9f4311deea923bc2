import { found } from '../../model/lookup.js';
import { type RawDeployment, timeOf } from '../../model/raw.js';
import type { CauseContext } from '../pipeline/context.js';
import { revisionHashOf } from './revisions.js';
import { replicaSetsOf } from './rollout.js';

/** Whether a pod of this very template is on a node now. */
function hasPlacedTwin({ record, snapshot }: CauseContext): boolean {
  if (!record.owner || record.owner.kind === 'DaemonSet') return false;
  return snapshot.podsOf(record.owner).some((pod) => pod.nodeName && revisionHashOf(pod) === revisionHashOf(record));
}

/** Whether the API shows that pods of this very template have been placed before. */
export async function usedToSchedule(context: CauseContext): Promise<boolean> {
  const { record, workload, snapshot, lookup, namespace } = context;
  if (hasPlacedTwin(context)) return true;
  if (workload?.kind !== 'Deployment' || replicaSetsOf(workload, snapshot)[0]?.uid !== record.owner?.uid) return false;
  const deployment = found(await lookup.get<RawDeployment>(workload));
  if (!deployment?.status?.conditions?.some(({ reason }) => reason === 'NewReplicaSetAvailable')) return false;
  // A rollout to no replicas completes too, without having placed anything.
  const events = found(await lookup.events({ namespace, kind: 'Deployment', name: workload.name })) ?? [];
  const completedAt = Date.parse(
    deployment.status.conditions.find(({ type }) => type === 'Progressing')?.lastUpdateTime ?? '',
  );
  return !events.some(({ message, lastAt }) => /^Scaled up .* from 0\b/.test(message) && lastAt > completedAt);
}

/** A controller creates its pods within moments of a change to its spec. */
const CREATION_DELAY = 2 * 60_000;

/** Whether the pod takes the place of another: it was created long after its controller's spec was last written. */
export async function isReplacement({ record, lookup }: CauseContext): Promise<boolean> {
  const controller = record.owner && found(await lookup.get({ ...record.owner, namespace: record.namespace }));
  const writes = controller?.metadata.managedFields?.filter(({ subresource }) => subresource !== 'status') ?? [];
  // A write through the scale subresource has no time, so it may have been just now.
  return (
    writes.length > 0 &&
    writes.every(({ time }) => (timeOf(time) ?? record.createdAt) < record.createdAt - CREATION_DELAY)
  );
}
