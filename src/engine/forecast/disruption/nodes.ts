import { FilteredTable } from '../../../model/filtered-table.js';
import { meets, parseSelector } from '../../../model/labels.js';
import { nearMisses } from '../../../model/near-miss.js';
import type { Node } from '../../../model/node.js';
import { OverlayTable } from '../../../model/overlay-table.js';
import type { Pod } from '../../../model/pod.js';
import { isFinished } from '../../../model/pod.js';
import { Snapshot } from '../../../model/snapshot.js';
import { CORDON_TAINT } from '../../../model/taints.js';
import { list, NOTHING, render, say } from '../../../model/text.js';
import { TargetError } from '../../pipeline/target.js';

const MAX_SUGGESTIONS = 3;

/** The node of that name, or those that the text selects by their labels. Throws a TargetError if there is none. */
export function nodesMatching(text: string, snapshot: Snapshot): Node[] {
  const named = snapshot.node(text);
  if (named) return [named];
  const requirements = text.trim() ? parseSelector(text) : undefined;
  const selected = snapshot.nodes.filter(({ labels }) => requirements?.every((each) => meets(labels, each)));
  if (selected.length > 0) return selected;
  if (!requirements)
    throw new TargetError(
      render(say`${text} is neither a node's name nor a label selector such as ${'pool=web'}.`),
      'not-found',
    );
  const isName = /^[\w.-]+$/.test(text);
  const known = snapshot.nodes.flatMap(({ name, labels }) =>
    isName ? name : Object.entries(labels).map((label) => label.join('=')),
  );
  const distinct = new Set(known);
  // People shorten `topology.kubernetes.io/zone=a` to `zone=a`.
  const near = [
    ...[...distinct].filter((each) => each.endsWith(`/${text}`)),
    ...nearMisses(text, distinct).map(({ name }) => name),
  ];
  const hint =
    near.length > 0
      ? say` Did you mean ${list([...new Set(near)].slice(0, MAX_SUGGESTIONS), MAX_SUGGESTIONS, 'or')}?`
      : NOTHING;
  const unseen = snapshot.lacks('Node') ? say` Not every node could be seen.` : hint;
  const message = isName ? say`There is no node ${text}.${unseen}` : say`No node matches ${text}.${unseen}`;
  throw new TargetError(render(message), 'not-found');
}

/** The cluster with some nodes cordoned, and others gone. Their pods are still there. */
export function withNodesOut(snapshot: Snapshot, cordoned: readonly Node[], gone: readonly Node[]): Snapshot {
  if (cordoned.length + gone.length === 0) return snapshot;
  const nodes = new OverlayTable(snapshot.tables.nodes, [
    ...cordoned.map(
      (node) => [node.name, { ...node, cordoned: true, taints: [...node.taints, CORDON_TAINT] }] as const,
    ),
    ...gone.map(({ name }) => [name, undefined] as const),
  ]);
  return new Snapshot({ ...snapshot.tables, nodes }, snapshot.version, snapshot.gaps);
}

/** DaemonSets' pods and static pods stay with their node. */
export const belongsToNode = ({ owner }: Pod) => owner?.kind === 'DaemonSet' || owner?.kind === 'Node';

/** The cluster without the pods that hold room on these nodes. */
export function withoutPodsOn(snapshot: Snapshot, nodes: readonly Node[]): Snapshot {
  if (nodes.length === 0) return snapshot;
  const names = new Set<string | undefined>(nodes.map(({ name }) => name));
  const pods = new FilteredTable(snapshot.tables.pods, (pod) => !names.has(pod.nodeName) || isFinished(pod));
  return new Snapshot({ ...snapshot.tables, pods }, snapshot.version, snapshot.gaps);
}
