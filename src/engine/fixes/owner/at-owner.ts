import { differences, fieldOf, isRecord, type Path } from '../../../model/difference.js';
import { found } from '../../../model/lookup.js';
import type { RawObject, RawPod } from '../../../model/raw.js';
import type { ObjectRef } from '../../../model/reference.js';
import { identityOf, namespaceOf, podRef, refOf } from '../../../model/reference.js';
import { kinded, list, NOTHING, named, say, type Text } from '../../../model/text.js';
import { schemaOf } from '../../facts/owners/definition.js';
import { type Ancestor, lineageFrom, parentOf } from '../../facts/owners/lineage.js';
import { isCustomKind, topOwnerOf } from '../../facts/owners/top-owner.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Proposal } from '../../proposals/proposal.js';
import {
  type Action,
  deletedPods,
  type Edit,
  editOf,
  editsOf,
  objectOf,
  type Plan,
  planOf,
  templateIn,
} from '../plan.js';
import { locateChanges, type Write } from './locate.js';
import { placesIn } from './places.js';

/** A plan, with its changes to generated objects made in the custom resources that they are generated from. */
export interface OwnerPlan {
  readonly plan: Plan;
  readonly assumptions: readonly Text[];
  readonly warnings: readonly Text[];
  /** Where a person has to make the change, because its field was not found. The plan is then as it was. */
  readonly byHand?: Text;
}

function written(value: unknown, [key, ...rest]: Path, leaf: unknown): unknown {
  if (key === undefined) return leaf;
  const child = written(fieldOf(value, key), rest, leaf);
  if (Array.isArray(value)) return value.with(Number(key), child);
  const entries = Object.entries({ ...(isRecord(value) ? value : {}), [key]: child });
  return Object.fromEntries(entries.filter(([, field]) => field !== undefined));
}

const withWrites = (owner: RawObject, writes: readonly Write[]) =>
  writes.reduce((object, { path, value }) => written(object, path, value) as RawObject, owner);

/** The pod itself, for its names and labels, with the spec that the edit started from. */
function generatedPod({ before }: Edit, { pod, subject }: CauseContext): RawPod {
  const { metadata, spec = pod.spec } = templateIn(before) ?? {};
  const name = identityOf(refOf(before)) === identityOf(subject) ? pod.metadata.name : before.metadata.name;
  return { ...pod, metadata: { ...metadata, name }, spec };
}

/** A StatefulSet's partition is pinned only for the sake of deleting its pods, which is left to its operator. */
function changesOnlyTemplate({ before, after }: Edit): boolean {
  const isTemplate = (path: Path) => path.includes('template') || path.includes('updateStrategy');
  return before.kind === 'Pod' || differences(before, after).every(({ path }) => isTemplate(path));
}

async function ownerEdit(edit: Edit, { ref, read }: Ancestor, context: CauseContext): Promise<Edit | undefined> {
  const [owner, before, after] = [found(read), templateIn(edit.before), templateIn(edit.after)];
  if (!owner || !before || !after || !isCustomKind(ref) || !changesOnlyTemplate(edit)) return undefined;
  const places = placesIn(owner, await schemaOf(ref, context.lookup));
  const writes = locateChanges(before, after, { owner, places, pod: generatedPod(edit, context) });
  return writes?.length ? { verb: 'patch', before: owner, after: withWrites(owner, writes) } : undefined;
}

function byHandIn({ ref, read }: Ancestor, { before }: Edit): Text {
  if (ref.kind === 'Pod') return say`Make the change in the settings of ${kinded(ref)}, which creates this pod.`;
  const why = read.status === 'found' ? say`Which of its fields holds this value could not be told.` : NOTHING;
  return say`Make the change in ${kinded(ref)}, from which ${kinded(before)} is generated: a direct patch would be undone. ${why}`;
}

/** The snapshot may know the top by a label, where the owners in between cannot be read. */
async function lineageOf({ before }: Edit, { lookup, snapshot }: CauseContext): Promise<Ancestor[]> {
  const record = before.kind === 'Pod' ? snapshot.pod(namespaceOf(before), before.metadata.name) : undefined;
  const top = record && topOwnerOf(record, snapshot);
  return lineageFrom(top && isCustomKind(top) ? top : templateIn(before) && parentOf(before), lookup);
}

export async function atOwner(plan: Plan, context: CauseContext): Promise<OwnerPlan> {
  const unchanged = { plan, assumptions: [], warnings: [] };
  const moved = new Map<Action, Edit>();
  for (const edit of editsOf(plan)) {
    // Whatever stands below the topmost owner is generated too, and an edit there would not last.
    const top = (await lineageOf(edit, context)).at(-1);
    if (!top) continue;
    const relocated = await ownerEdit(edit, top, context);
    const isTaken = [...moved.values()].some(({ before }) => identityOf(refOf(before)) === identityOf(top.ref));
    if (!relocated || isTaken) return { ...unchanged, byHand: byHandIn(top, edit) };
    moved.set(edit, relocated);
  }
  if (moved.size === 0) return unchanged;

  const owners = list([...moved.values()].map(({ before }) => kinded(before)));
  // Deleted at once, a pod would come back before the operator has passed the change on.
  const bare = [...moved.keys()].map(objectOf).filter(({ kind }) => kind === 'Pod');
  const stuck = [...deletedPods(plan).map(podRef), ...bare].map(named);
  const actions = plan.actions.filter((action) => action.verb !== 'delete' || objectOf(action).kind !== 'Pod');
  return {
    plan: { ...plan, actions: actions.map((action) => moved.get(action) ?? action) },
    assumptions: [say`It assumes that the operator of ${owners} passes the change on and replaces the stuck pods.`],
    warnings: [
      say`The operator may restart the pods that are running.`,
      ...(stuck.length > 0
        ? [
            say`Not every operator replaces a stuck pod: if ${list(stuck, 3, 'or')} stays Pending afterwards, delete it.`,
          ]
        : []),
    ],
  };
}

/** The fields of an owner that hold the values which a proposal would change. */
export async function fieldsAtOwner(proposal: Proposal, owner: ObjectRef, context: CauseContext): Promise<string[]> {
  const plan = await planOf([proposal], context);
  const edit = plan && editOf((await atOwner(plan, context)).plan, owner);
  return differences(edit?.before, edit?.after)
    .filter(({ before }) => before !== undefined)
    .map(({ path }) =>
      path
        .map((key) => (typeof key === 'number' ? `[${key}]` : `.${key}`))
        .join('')
        .slice(1),
    );
}
