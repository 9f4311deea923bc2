import type { Target } from '../../engine/target.js';
import type { Viewer } from '../../engine/text.js';
import { nearMisses } from '../../model/near-miss.js';
import type { Pod } from '../../model/pod.js';
import type { Snapshot } from '../../model/snapshot.js';
import type { Workload } from '../../model/workload.js';
import type { Query } from './request.js';

export type Named = Pod | Workload;

/** Everything here looks only among what the viewer may see, so that not even a near match tells of the rest. */
export interface View {
  readonly snapshot: Snapshot;
  readonly viewer: Viewer;
}

export function targetOf(object: Named): Target {
  return { kind: 'kind' in object ? object.kind : 'Pod', namespace: object.namespace, name: object.name };
}

const topOf = (object: Named, snapshot: Snapshot): Named => snapshot.workloadOf(object) ?? object;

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
  const byTop = new Map<Named, Named>();
  for (const match of search(query, view, ({ name }) => name.startsWith(query.name))) {
    const top = topOf(match, view.snapshot);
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
  const tops = [...new Set(makers.map((maker) => topOf(maker, view.snapshot)))];
  const longest = Math.max(...tops.map(({ name }) => name.length));
  return tops.filter(({ name }) => name.length === longest);
}

/** The same name elsewhere or of another kind, then slips of it, then names that contain it. */
export function nearMatches({ name, namespace }: Query, view: View): Named[] {
  const { snapshot } = view;
  const isTop = (object: Named) => !snapshot.workloadOf(object);
  // Comparing spellings is too slow for every pod of a large cluster.
  const worthComparing = (object: Named) =>
    'kind' in object ? isTop(object) : Boolean(namespace) || !object.owner || object.phase === 'Pending';
  const candidates = search({ name, namespace }, view, worthComparing);
  const slips = nearMisses(
    name,
    candidates.map((object) => object.name),
  ).slice(0, 10);
  const near = [
    ...exactMatches({ name }, view),
    ...slips.flatMap((slip) => candidates.filter((object) => object.name === slip.name)),
    ...candidates.filter((object) => name.length > 2 && object.name.includes(name) && isTop(object)),
  ];
  const tops = near.map((object) => topOf(object, snapshot));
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
