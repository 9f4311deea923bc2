import { guessResource, isCalled } from '../../model/api-resource.js';
import { found, type Lookup } from '../../model/lookup.js';
import { isActive, type Pod } from '../../model/pod.js';
import { groupOf, identityOf, type ObjectRef, refOf } from '../../model/reference.js';
import type { Snapshot } from '../../model/snapshot.js';
import type { Workload } from '../../model/workload.js';
import { getOrCompute } from '../../util/memo.js';
import { parentOf, vendorOf } from '../facts/owners/lineage.js';
import { isCustomKind, type OwnerRef, topOwnerOf } from '../facts/owners/top-owner.js';
import type { Sources } from './context.js';
import { stuckIn, targetOf } from './stuck.js';
import type { Target } from './target.js';

export interface CustomQuery {
  /** As it was typed: any name that kubectl takes for the kind. */
  readonly kind?: string;
  /** Without it, every namespace. */
  readonly namespace?: string;
  readonly name: string;
}

export interface CustomWorkload {
  readonly owner: OwnerRef;
  /** The part of it to diagnose. Undefined when it has no pod and no built-in workload. */
  readonly target: Target | undefined;
}

type Part = Pod | Workload;
/** Custom resources by identity, each with the workloads and bare pods below it. */
type Owners = Map<string, { readonly owner: OwnerRef; readonly parts: Part[] }>;

const MAX_GENERATIONS = 4;
/** Without a namespace, owners that no pod names are looked for only where pods are Pending, and in this many. */
const MAX_NAMESPACES = 10;

function note(owners: Owners, owner: OwnerRef, parts: readonly Part[]): void {
  getOrCompute(owners, identityOf(owner), () => ({ owner, parts: [] })).parts.push(...parts);
}

function ownersInSnapshot(namespace: string | undefined, snapshot: Snapshot): Owners {
  const owners: Owners = new Map();
  const { workloads, pods } = snapshot.tables;
  const parts = namespace
    ? [workloads.by('namespace', namespace), pods.by('namespace', namespace)]
    : [workloads.all(), pods.all()];
  for (const part of parts.flat()) {
    if (!part.owner || (part.owner.kind !== 'Pod' && !isCustomKind(part.owner))) continue;
    const direct = { ...refOf(part.owner), namespace: part.namespace };
    const top = topOwnerOf(part, snapshot) ?? direct;
    for (const owner of identityOf(top) === identityOf(direct) ? [top] : [direct, top]) {
      if (isCustomKind(owner)) note(owners, owner, [part]);
    }
  }
  return owners;
}

/** The owners of these owners, with one list for each kind. */
async function generationAbove(owners: Owners, lookup: Lookup): Promise<Owners> {
  const kinds = new Map([...owners.values()].map(({ owner }) => [`${owner.kind}/${owner.namespace}`, owner]));
  const lists = [...kinds.values()].map(({ apiVersion, kind, namespace }) =>
    lookup.list({ apiVersion, kind, namespace, metadataOnly: true }),
  );
  const above: Owners = new Map();
  for (const object of (await Promise.all(lists)).flatMap((read) => found(read) ?? [])) {
    const [child, parent] = [owners.get(identityOf(refOf(object))), parentOf(object)];
    if (child && parent && isCustomKind(parent))
      note(above, { ...parent, namespace: child.owner.namespace }, child.parts);
  }
  return above;
}

/** The longest stuck; else one that is not ready; else any that is still at work. */
function mostTelling(parts: readonly Part[], snapshot: Snapshot): Target | undefined {
  const ranked = parts.map((part) => {
    const stuck = stuckIn(part, snapshot);
    const active = ('kind' in part ? snapshot.podsOf(part) : [part]).filter(isActive);
    const state = [stuck?.pending.length, stuck, active.some(({ ready }) => !ready), active.length, true].findIndex(
      Boolean,
    );
    return { part, state, since: stuck?.pending[0]?.createdAt ?? -part.createdAt };
  });
  const [best] = ranked.sort(
    (a, b) => a.state - b.state || a.since - b.since || a.part.name.localeCompare(b.part.name),
  );
  return best && targetOf(best.part);
}

async function isOfKind(owner: ObjectRef, word: string | undefined, lookup: Lookup): Promise<boolean> {
  if (!word || isCalled(guessResource(owner), word)) return true;
  const resources = (await lookup.resources?.(groupOf(owner.apiVersion))) ?? [];
  return resources.some((resource) => resource.kind === owner.kind && isCalled(resource, word));
}

/** One that owns nothing here, though its operator may have put its name in the labels of what it made. */
async function byDiscovery({ kind, namespace, name }: CustomQuery, known: Owners, lookup: Lookup) {
  if (!kind || !namespace) return [];
  const resources =
    (await lookup.resources?.())?.filter((each) => isCalled(each, kind) && isCustomKind({ ...each, name })) ?? [];
  const objects = await Promise.all(resources.map((resource) => lookup.get({ ...resource, namespace, name })));
  return objects.flatMap((read) => {
    const object = found(read);
    if (!object) return [];
    const bearsName = ({ labels }: Part) =>
      Object.entries(labels).some(([key, value]) => value === name && key.includes(`${vendorOf(object)}/`));
    const parts = [...known.values()].flatMap((each) => each.parts).filter(bearsName);
    return [{ owner: { ...refOf(object), namespace }, parts }];
  });
}

/** The custom resources that go by a name. More than one means that the name alone does not tell. */
export async function findCustomWorkloads(
  query: CustomQuery,
  { snapshot, lookup }: Pick<Sources, 'snapshot' | 'lookup'>,
): Promise<CustomWorkload[]> {
  const matching = async (owners: Owners) => {
    const named = [...owners.values()].filter(({ owner }) => owner.name === query.name);
    const fits = await Promise.all(named.map(({ owner }) => isOfKind(owner, query.kind, lookup)));
    return named.filter((_, index) => fits[index]);
  };
  const known = ownersInSnapshot(query.namespace, snapshot);
  const troubled = [...new Set(snapshot.pendingPods.map(({ namespace }) => namespace))].slice(0, MAX_NAMESPACES);
  let generation: Owners = new Map(
    [...known].filter(([, { owner }]) => query.namespace || troubled.includes(owner.namespace)),
  );
  let matches = await matching(known);
  for (let step = 0; matches.length === 0 && generation.size > 0 && step < MAX_GENERATIONS; step++) {
    generation = await generationAbove(generation, lookup);
    matches = await matching(generation);
  }
  if (matches.length === 0) matches = await byDiscovery(query, known, lookup);
  return matches.map(({ owner, parts }) => ({ owner, target: mostTelling(parts, snapshot) }));
}
