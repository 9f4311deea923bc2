import { NONE } from '../../model/intern.js';
import type { Labels } from '../../model/labels.js';
import { labelOf } from '../../model/labels.js';
import type { Node } from '../../model/node.js';
import type { Pod } from '../../model/pod.js';
import type { RawPod } from '../../model/raw.js';
import type { Snapshot } from '../../model/snapshot.js';
import type { Text } from '../../model/text.js';
import { groupBy } from '../../util/group.js';
import { getOrCompute, memoize } from '../../util/memo.js';
import type { Blocker } from './blocker.js';

/** The pod that is to be placed, and the cluster without it. */
export interface Incoming {
  readonly pod: RawPod;
  readonly namespace: string;
  readonly labels: Labels;
  readonly snapshot: Snapshot;
  notEvaluated(text: Text): void;
  /** A plugin that has counted pods beforehand must hear of each replica of the incoming pod that is placed later. */
  onReplica(count: (replica: Pod, node: Node) => void): void;
  /** Tells of a short cut to the groups of nodes that may pass without preemption. It may give too many, or give up. */
  shortlist(find: () => readonly (readonly Node[])[] | undefined): void;
}

/** How the pods on the node under test differ from the snapshot: nominated pods arrive, preemption's victims leave. */
export interface Turnover {
  readonly arriving: readonly Pod[];
  readonly leaving: readonly Pod[];
}

export const NO_TURNOVER: Turnover = { arriving: NONE, leaving: NONE };

/** Gives no blockers when the node passes. */
export type Check = (node: Node, turnover: Turnover) => readonly Blocker[];

/** A plugin's PreFilter step: does the work that all nodes share. Returns no check if the plugin skips this pod. */
export type Filter = (incoming: Incoming) => Check | undefined;

export function afterTurnover(pods: readonly Pod[], { arriving, leaving }: Turnover): readonly Pod[] {
  if (arriving.length + leaving.length === 0) return pods;
  return [...pods.filter((pod) => !leaving.includes(pod)), ...arriving];
}

/** Whether the snapshot may be missing such objects, so that not finding one proves nothing. */
export function mayLack(snapshot: Snapshot, kind: string, namespace?: string): boolean {
  return snapshot.gaps.some(
    (gap) => gap.kind === kind && (!namespace || !gap.namespace || gap.namespace === namespace),
  );
}

/** Appends without copying while there is only one list, so that nodes with the same blockers share them. */
export function concatBlockers(first: readonly Blocker[], second: readonly Blocker[]): readonly Blocker[] {
  if (second.length === 0) return first;
  return first.length === 0 ? second : [...first, ...second];
}

export function allOf(checks: readonly Check[]): Check | undefined {
  if (checks.length <= 1) return checks[0];
  return (node, turnover) => {
    let blockers: readonly Blocker[] = NONE;
    for (const check of checks) blockers = concatBlockers(blockers, check(node, turnover));
    return blockers;
  };
}

export function everywhere(blockers: readonly Blocker[]): Check {
  return () => blockers;
}

/** The nodes of each topology domain. */
export const nodesByDomain = memoize((nodes: readonly Node[]) => {
  const byKey = new Map<string, ReadonlyMap<string | undefined, readonly Node[]>>();
  return (topologyKey: string) =>
    getOrCompute(byKey, topologyKey, () => groupBy(nodes, ({ labels }) => labelOf(labels, topologyKey)));
});
