import { concernsPlacement, differences, same } from '../../model/difference.js';
import type { ClusterEvent } from '../../model/event.js';
import { found } from '../../model/lookup.js';
import type { PodTemplate, RawDeployment, RawStatefulSet } from '../../model/raw.js';
import { timeOf } from '../../model/raw.js';
import type { Workload } from '../../model/workload.js';
import { memoize } from '../../util/memo.js';
import type { CauseContext } from '../pipeline/context.js';
import { predecessorEvents } from './addons/predecessors.js';
import { controllerRevision, type Revision, revisionHashOf, revisionInReplicaSet, revisionOfPod } from './revisions.js';
import { replicaSetsOf } from './rollout.js';

const MAX_REVISIONS = 4;

type Alike = (a: PodTemplate, b: PodTemplate) => boolean;

const placedAlike: Alike = (a, b) => !differences(a, b).some(({ path }) => concernsPlacement(path));

const selectAlike: Alike = ({ spec: a }, { spec: b }) =>
  same(a.nodeSelector, b.nodeSelector) && same(a.affinity?.nodeAffinity, b.affinity?.nodeAffinity);

/** The pod's ReplicaSet or Job, and the earlier ones of its workload whose templates are alike: a restart makes a new one. */
async function controllersAlike(
  { record, workload, snapshot, lookup }: CauseContext,
  alike: Alike,
): Promise<Workload[]> {
  const own = record.owner && snapshot.workload({ ...record.owner, namespace: record.namespace });
  if (!own || !workload) return [];
  const others = snapshot
    .childrenOf(workload)
    .filter(({ uid }) => uid !== own.uid)
    .sort((a, b) => b.createdAt - a.createdAt)
    .slice(0, MAX_REVISIONS);
  if (others.length === 0) return [own];
  const [ours, ...theirs] = await Promise.all([own, ...others].map((each) => revisionInReplicaSet(each, lookup)));
  return [own, ...others.filter((_, index) => ours && theirs[index] && alike(ours.template, theirs[index].template))];
}

/** Creation times are cut to whole seconds, so the second in which a later revision came may belong to the one before. */
const inForceSince = ({ number, createdAt }: Revision) => createdAt + (number > 1 ? 1000 : 0);

/** Since when the workload's pods have been alike. */
async function alikeSince(context: CauseContext, alike: Alike): Promise<number> {
  const { record, workload, snapshot, lookup } = context;
  if (workload?.kind !== 'StatefulSet' || !revisionHashOf(record)) {
    return Math.min(record.createdAt, ...(await controllersAlike(context, alike)).map(({ createdAt }) => createdAt));
  }
  const ours = await revisionOfPod(record, snapshot, lookup);
  const name = found(await lookup.get<RawStatefulSet>(workload))?.status?.currentRevision;
  const earlier = ours && name ? await controllerRevision(workload.namespace, name, lookup) : undefined;
  const isAlike = ours && earlier && alike(ours.template, earlier.template);
  return ours ? Math.min(inForceSince(ours), inForceSince(isAlike ? earlier : ours)) : record.createdAt;
}

/** The nodes that pods with this one's placement rules are on now. */
async function nodesInUse(context: CauseContext): Promise<string[]> {
  const { record, snapshot } = context;
  const controllers = await controllersAlike(context, placedAlike);
  return (controllers.length > 0 ? controllers : record.owner ? [record.owner] : [])
    .flatMap((controller) => snapshot.podsOf(controller))
    .flatMap((pod) => (revisionHashOf(pod) === revisionHashOf(record) && pod.nodeName) || []);
}

/** The nodes on which such pods have run, as far as the API still shows them. */
export const nodesUsedBefore = memoize(async (context: CauseContext): Promise<Set<string>> => {
  const { record, workload } = context;
  if (!record.owner || record.owner.kind === 'DaemonSet') return new Set();
  const [inUse, controllers, since, events] = await Promise.all([
    nodesInUse(context),
    controllersAlike(context, placedAlike),
    alikeSince(context, placedAlike),
    predecessorEvents(context),
  ]);
  const isAlike = ({ about, lastAt }: ClusterEvent) =>
    lastAt >= since && (!workload || controllers.some(({ name }) => about.name.startsWith(`${name.slice(0, 57)}-`)));
  const assigned = events
    .filter(isAlike)
    .flatMap(({ message }) => /^Successfully assigned \S+ to (\S+)/.exec(message)?.[1] ?? []);
  return new Set([...inUse, ...assigned]);
});

async function hasRolledOut({ record, workload, snapshot, lookup, namespace }: CauseContext): Promise<boolean> {
  if (workload?.kind !== 'Deployment' || replicaSetsOf(workload, snapshot)[0]?.uid !== record.owner?.uid) return false;
  const conditions = found(await lookup.get<RawDeployment>(workload))?.status?.conditions;
  const completed = conditions?.find(({ reason }) => reason === 'NewReplicaSetAvailable');
  if (!completed) return false;
  // A rollout to no replicas completes too, without having placed anything.
  const events = found(await lookup.events({ namespace, kind: 'Deployment', name: workload.name })) ?? [];
  const completedAt = timeOf(completed.lastUpdateTime) ?? Number.POSITIVE_INFINITY;
  return !events.some(({ message, lastAt }) => /^Scaled up .* from 0\b/.test(message) && lastAt > completedAt);
}

/** Whether the API shows that pods with this one's placement rules have been placed before. */
export async function usedToSchedule(context: CauseContext): Promise<boolean> {
  if (context.record.owner?.kind === 'DaemonSet') return false;
  return (
    (await nodesInUse(context)).length > 0 || (await hasRolledOut(context)) || (await nodesUsedBefore(context)).size > 0
  );
}

/** A controller creates its pods within moments of a change to its spec. */
const CREATION_DELAY = 2 * 60_000;

/** Whether the workload had these selectors before it made this pod, so that they may well have matched then. */
export async function selectorPredatesPod(context: CauseContext): Promise<boolean> {
  return (await alikeSince(context, selectAlike)) < context.record.createdAt - CREATION_DELAY;
}

/** Whether the pod takes the place of another, or was added by a change to its controller. Not every write has a time. */
export async function whyCreated({ record, lookup }: CauseContext): Promise<'replaces' | 'added' | 'unknown'> {
  const controller = record.owner && found(await lookup.get({ ...record.owner, namespace: record.namespace }));
  const writes = controller?.metadata.managedFields?.filter(({ subresource }) => subresource !== 'status') ?? [];
  const ages = writes.map(({ time }) => record.createdAt - (timeOf(time) ?? Number.NaN));
  if (ages.length > 0 && ages.every((age) => age > CREATION_DELAY)) return 'replaces';
  return ages.some((age) => Math.abs(age) <= 2000) ? 'added' : 'unknown';
}
