import type { Target } from '../../engine/index.js';
import { nearMisses } from '../../model/near-miss.js';
import type { Pod } from '../../model/pod.js';
import type { Owner } from '../../model/reference.js';
import type { Snapshot } from '../../model/snapshot.js';
import type { Viewer } from '../../model/text.js';
import type { Workload } from '../../model/workload.js';
import type { Query } from './request.js';

export type Named = Pod | Workload;

/** Everything here looks only among what the viewer may see, so that not even a near match tells of the rest. */
export interface View {
  readonly snapshot: Snapshot;
  readonly viewer: Viewer;
}

export function targetFor(object: Named): Target {
  return { kind: 'kind' in object ? object.kind : 'Pod', namespace: object.namespace, name: object.name };
}

/** Gives the topmost workload above an object, or the object. Siblings share their owner's record, and one look-up. */
export function topsIn(snapshot: Snapshot): (object: Named) => Named {
  const tops = new Map<Owner, Workload | undefined>();
  return (object) => {
    if (!object.owner) return object;
    if (!tops.has(object.owner)) tops.set(object.owner, snapshot.workloadOf(object));
    return tops.get(object.owner) ?? object;
  };
}

/** A Deployment's ReplicaSet or a CronJob's Job, which nobody means by a part of its name. */
const isRevision = (object: Named) => object.owner?.kind === 'Deployment' || object.owner?.kind === 'CronJob';

function search({ kind, namespace }: Query, { snapshot, viewer }: View, test: (object: Named) => boolean): Named[] {
  const { pods, workloads } = snapshot.tables;
  const keep = (object: Named) => test(object) && viewer.canSee(object.namespace);
  const controllers = (namespace ? workloads.by('namespace', namespace) : workloads.all()).filter(keep);
  if (kind && kind !== 'Pod') return controllers.filter((workload) => workload.kind === kind);
  return [...(namespace ? pods.by('namespace', namespace) : pods.all()).filter(keep), ...controllers];
}

export function exactMatches(query: Query, view: View): Named[] {
  const matches = search(query, view, ({ name }) => name === query.name);
  const pods = matches.filter((object) => !('kind' in object));
  // `ns/name` is how a pod is named, even where a workload has the same name.
  return pods.length > 0 && (query.kind || query.namespace) ? pods : matches;
}

/** Several pods of one workload are one match. */
export function prefixMatches(query: Query, view: View): Named[] {
  const topOf = topsIn(view.snapshot);
  const byTop = new Map<Named, Named>();
  // Where the prefix ends within a controller's own name, the controller stands for its pods.
  const adds = ({ name, owner }: Named) => name.startsWith(query.name) && !(owner && isCovered(owner));
  const isCovered = (owner: Owner) =>
    (query.kind ?? 'Pod') === 'Pod' && owner.kind in SUFFIXES && owner.name.startsWith(query.name);
  for (const match of search(query, view, adds)) {
    const top = topOf(match);
    byTop.set(top, byTop.has(top) ? top : match);
  }
  return [...byTop.values()];
}

const RANDOM = '[a-z\\d]{5}';
/** What each controller appends to its own name to name a pod. */
const SUFFIXES: Record<Workload['kind'], RegExp> = {
  Deployment: new RegExp(`^-[a-z\\d]{1,10}-${RANDOM}$`),
  ReplicaSet: new RegExp(`^-${RANDOM}$`),
  DaemonSet: new RegExp(`^-${RANDOM}$`),
  StatefulSet: /^-\d+$/,
  Job: new RegExp(`^(-\\d+)?-${RANDOM}$`),
  CronJob: new RegExp(`^-\\d+(-\\d+)?-${RANDOM}$`),
};
/** A generated name is cut to this length before its five random characters. */
const MAX_GENERATED_BASE = 58;

function couldHaveMade(workload: Workload, pod: string): boolean {
  const base = pod.slice(0, MAX_GENERATED_BASE);
  const cut = pod.length === MAX_GENERATED_BASE + 5 && `${workload.name}-`.startsWith(base);
  return cut || (pod.startsWith(workload.name) && SUFFIXES[workload.kind].test(pod.slice(workload.name.length)));
}

/** The workloads that could have made a pod of this name. Of `api` and `api-v2`, the longer name is the likelier. */
export function formerOwners(query: Query, view: View): Named[] {
  if (query.kind && query.kind !== 'Pod') return [];
  const makers = search(query, view, (object) => 'kind' in object && couldHaveMade(object, query.name));
  const tops = [...new Set(makers.map(topsIn(view.snapshot)))];
  const longest = Math.max(...tops.map(({ name }) => name.length));
  return tops.filter(({ name }) => name.length === longest);
}

/** The same name elsewhere or of another kind, then misspellings of it, then names that contain it. */
export function nearMatches({ name, namespace }: Query, view: View): Named[] {
  const isPrincipal = (object: Named) => ('kind' in object ? !isRevision(object) : !object.owner);
  // Comparing spellings is too slow for every pod of a large cluster.
  const isWanted = (object: Named) =>
    isPrincipal(object) || ('phase' in object && (Boolean(namespace) || object.phase === 'Pending'));
  const contains = (other: string) => name.length > 2 && other.includes(name);
  const couldBeNear = (other: string) =>
    Math.abs(other.length - name.length) <= 3 || contains(other) || name.includes(other);
  const candidates = search({ name, namespace }, view, (object) => couldBeNear(object.name) && isWanted(object));
  const typos = nearMisses(
    name,
    candidates.map((object) => object.name),
  ).slice(0, 10);
  const near = [
    ...exactMatches({ name }, view),
    ...typos.flatMap((typo) => candidates.filter((object) => object.name === typo.name)),
    ...candidates.filter((object) => contains(object.name) && isPrincipal(object)),
  ];
  const tops = near.map(topsIn(view.snapshot));
  const seen = new Set<Named | undefined>();
  return near.filter((_, index) => !seen.has(tops[index]) && seen.add(tops[index]));
}

export function visibleNamespaces({ snapshot, viewer }: View): string[] {
  return snapshot.tables.namespaces
    .all()
    .map(({ name }) => name)
    .filter((name) => viewer.canSee(name));
}

export function isNamespace(name: string, { snapshot, viewer }: View): boolean {
  return (
    viewer.canSee(name) && (snapshot.tables.namespaces.get(name) !== undefined || snapshot.podsIn(name).length > 0)
  );
}
