import type { Target } from '../../engine/index.js';
import { nearMisses } from '../../model/near-miss.js';
import type { Pod } from '../../model/pod.js';
import type { Owner } from '../../model/reference.js';
import type { Gap, Snapshot } from '../../model/snapshot.js';
import type { Viewer } from '../../model/text.js';
import type { Workload } from '../../model/workload.js';
import { couldHaveMade, namesItsPods } from '../core/pod-names.js';
import type { Query } from './request.js';

export type Named = Pod | Workload;

/** Everything here looks only among what the viewer may see, so that not even a near match tells of the rest. */
export interface View {
  readonly snapshot: Snapshot;
  readonly viewer: Viewer;
  /** " in cluster `prod`", or nothing where the only cluster has no name. */
  readonly inCluster: string;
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

export function searchNames(
  { kind, namespace }: Omit<Query, 'name'>,
  { snapshot, viewer }: View,
  test: (object: Named) => boolean,
): Named[] {
  const { pods, workloads } = snapshot.tables;
  const keep = (object: Named) => test(object) && viewer.canSee(object.namespace);
  const controllers = (namespace ? workloads.by('namespace', namespace) : workloads.all()).filter(keep);
  if (kind && kind !== 'Pod') return controllers.filter((workload) => workload.kind === kind);
  return [...(namespace ? pods.by('namespace', namespace) : pods.all()).filter(keep), ...controllers];
}

export function exactMatches(query: Query, view: View): Named[] {
  const matches = searchNames(query, view, ({ name }) => name === query.name);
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
    (query.kind ?? 'Pod') === 'Pod' && namesItsPods(owner.kind) && owner.name.startsWith(query.name);
  for (const match of searchNames(query, view, adds)) {
    const top = topOf(match);
    byTop.set(top, byTop.has(top) ? top : match);
  }
  return [...byTop.values()];
}

/** The pods that mount a claim of this name. */
export function claimUsers({ namespace, name }: Query, { snapshot, viewer }: View): Named[] {
  const { claims } = snapshot.tables;
  return (namespace ? claims.by('namespace', namespace) : claims.all()).flatMap(({ metadata }) => {
    const home = metadata.namespace ?? '';
    return metadata.name === name && viewer.canSee(home) ? snapshot.podsUsingClaim(home, name) : [];
  });
}

/** The workloads that could have made a pod of this name. Of `api` and `api-v2`, the longer name is the likelier. */
export function formerOwners(query: Query, view: View): Named[] {
  if (query.kind && query.kind !== 'Pod') return [];
  const { workloads } = view.snapshot.tables;
  const makers = (query.namespace ? workloads.by('namespace', query.namespace) : workloads.all()).filter(
    (workload) => couldHaveMade(workload, query.name) && view.viewer.canSee(workload.namespace),
  );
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
  const candidates = searchNames({ namespace }, view, (object) => couldBeNear(object.name) && isWanted(object));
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

const NAMED_KINDS = /^(Pod|Deployment|ReplicaSet|StatefulSet|DaemonSet|Job|CronJob|Namespace)$/;

/** What the cache lacks of the pods and workloads in a namespace, or in all. While there is any, an absence proves nothing. */
export function gapsIn({ snapshot, viewer }: View, namespace: string | undefined): Gap[] {
  const bears = (gap: Gap) =>
    !gap.namespace || (viewer.canSee(gap.namespace) && gap.namespace === (namespace ?? gap.namespace));
  return snapshot.gaps.filter((gap) => NAMED_KINDS.test(gap.kind) && gap.problem !== 'not-saved' && bears(gap));
}
