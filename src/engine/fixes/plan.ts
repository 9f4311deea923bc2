import { same } from '../../model/difference.js';
import { found } from '../../model/lookup.js';
import { isActive, isPending, slimPod } from '../../model/pod.js';
import type { PodSpec, PodTemplate, RawObject, RawPod } from '../../model/raw.js';
import { controllerOf, identityOf, namespaceOf, type ObjectRef, podRef, refOf } from '../../model/reference.js';
import { type RawWorkload, templateOf } from '../../model/workload.js';
import type { CauseContext } from '../pipeline/context.js';
import type { Change, Proposal } from '../proposals/proposal.js';

export type Action =
  | { readonly verb: 'patch'; readonly before: RawObject; readonly after: RawObject }
  | { readonly verb: 'create'; readonly object: RawObject }
  | { readonly verb: 'delete'; readonly object: RawObject };

export type Edit = Action & { verb: 'patch' };

/** Proposals worked out against the live objects. */
export interface Plan {
  readonly proposals: readonly Proposal[];
  /** In the order in which they are carried out. */
  readonly actions: readonly Action[];
}

export const editsOf = (plan: Plan) => plan.actions.filter((action) => action.verb === 'patch');
export const objectOf = (action: Action) => (action.verb === 'patch' ? action.after : action.object);

export function editOf(plan: Plan, ref: ObjectRef): Edit | undefined {
  return editsOf(plan).find(({ after }) => identityOf(refOf(after)) === identityOf(ref));
}

const WORKLOAD_KINDS = ['Deployment', 'ReplicaSet', 'StatefulSet', 'DaemonSet', 'Job', 'CronJob'];

export function isWorkload(object: RawObject): object is RawWorkload {
  return WORKLOAD_KINDS.includes(object.kind) && /^(apps|batch)\//.test(object.apiVersion);
}

/** A pod serves as its own template. */
export function templateIn(object: RawObject): PodTemplate | undefined {
  if (object.kind === 'Pod') return object as RawPod;
  return isWorkload(object) ? templateOf(object) : undefined;
}

export function changesTemplate({ before, after }: Edit): boolean {
  return !same(templateIn(before), templateIn(after));
}

/** The object whose template makes the pods that `ref` stands for. */
function holderOf(ref: ObjectRef | undefined, { snapshot, subject }: CauseContext): ObjectRef {
  if (!ref) return subject;
  const record = ref.kind === 'Pod' ? snapshot.pod(ref.namespace ?? '', ref.name) : snapshot.workload(ref);
  return refOf((record && snapshot.workloadOf(record)) ?? ref);
}

/** The API server drops empty lists and maps. Leaving them in would make a patch's inverse fail its own test. */
function dropEmptyFields(spec: PodSpec): void {
  for (const field of ['nodeSelector', 'tolerations', 'topologySpreadConstraints', 'affinity'] as const) {
    if (spec[field] && Object.keys(spec[field]).length === 0) delete spec[field];
  }
}

class Planner {
  readonly actions: Action[] = [];

  constructor(private readonly context: CauseContext) {}

  /** False when the object to change cannot be read. */
  async add(change: Change): Promise<boolean> {
    if (change.type === 'create') return this.actions.push({ verb: 'create', object: change.object }) > 0;
    if (change.type === 'delete') return this.delete(change.target);
    const copy = await this.copyOf(change.type === 'object' ? change.target : holderOf(change.of, this.context));
    if (!copy) return false;
    const template = templateIn(copy);
    if (change.type === 'object') change.edit(copy as never);
    else if (template) change.edit(template);
    if (template && change.type === 'template') dropEmptyFields(template.spec);
    return true;
  }

  async delete(ref: ObjectRef): Promise<boolean> {
    if (this.#find('delete', ref)) return true;
    const object = found(await this.context.lookup.get(ref));
    return object !== undefined && this.actions.push({ verb: 'delete', object }) > 0;
  }

  /** The working copy of an object; all edits to it become one patch. */
  async copyOf(ref: ObjectRef): Promise<RawObject | undefined> {
    const known = this.#find('patch', ref);
    if (known) return objectOf(known);
    const before = found(await this.context.lookup.get(ref));
    if (!before) return undefined;
    // The bookkeeping is most of an object, and no fix edits it: shared, it costs nothing to copy or compare.
    const { managedFields, ...metadata } = before.metadata;
    const after: RawObject = structuredClone({ ...before, metadata });
    if (managedFields) after.metadata.managedFields = managedFields;
    this.actions.push({ verb: 'patch', before, after });
    return after;
  }

  #find(verb: Action['verb'], ref: ObjectRef): Action | undefined {
    return this.actions.find(
      (action) => action.verb === verb && identityOf(refOf(objectOf(action))) === identityOf(ref),
    );
  }
}

function leavesStuckPods(workload: RawWorkload): boolean {
  if (workload.kind === 'DaemonSet') return workload.spec?.updateStrategy?.type === 'OnDelete';
  return workload.kind === 'StatefulSet' || workload.kind === 'ReplicaSet';
}

/** Some controllers do not replace a stuck pod when its template changes. */
async function deleteStuckPods(planner: Planner, { snapshot, record }: CauseContext): Promise<void> {
  for (const action of [...planner.actions]) {
    if (
      action.verb !== 'patch' ||
      !isWorkload(action.after) ||
      !leavesStuckPods(action.after) ||
      !changesTemplate(action)
    )
      continue;
    const pods = snapshot.podsOf({ uid: action.after.metadata.uid ?? '' });
    const stuck = pods.filter((pod) => isPending(pod) || (pod.uid === record.uid && isActive(pod) && !pod.ready));
    for (const pod of stuck.toSorted((a, b) => a.name.localeCompare(b.name))) await planner.delete(podRef(pod));
  }
}

/** Without an explicit partition, a StatefulSet may bring a deleted pod back on the revision that it had. */
async function pinPartitions(planner: Planner): Promise<void> {
  for (const action of [...planner.actions]) {
    const owner = deletesPod(action) ? controllerOf(objectOf(action)) : undefined;
    if (owner?.kind !== 'StatefulSet') continue;
    const set = await planner.copyOf({ ...owner, namespace: namespaceOf(objectOf(action)) });
    const strategy = set && isWorkload(set) && set.kind === 'StatefulSet' ? set.spec?.updateStrategy : undefined;
    if (strategy?.type === 'RollingUpdate') strategy.rollingUpdate ??= { partition: 0 };
  }
}

const deletesPod = (action: Action) => action.verb === 'delete' && action.object.kind === 'Pod';

/** Undefined when an object cannot be read, or when nothing would change. */
export async function planOf(proposals: readonly Proposal[], context: CauseContext): Promise<Plan | undefined> {
  const planner = new Planner(context);
  for (const change of proposals.flatMap((proposal) => proposal.changes)) {
    if (!(await planner.add(change))) return undefined;
  }
  await deleteStuckPods(planner, context);
  await pinPartitions(planner);
  const effective = planner.actions.filter((action) => action.verb !== 'patch' || !same(action.before, action.after));
  const actions = [...effective.filter((action) => !deletesPod(action)), ...effective.filter(deletesPod)];
  return actions.length > 0 ? { proposals, actions } : undefined;
}

export function deletedPods(plan: Plan) {
  return plan.actions.filter(deletesPod).map((action) => slimPod(objectOf(action) as RawPod));
}
