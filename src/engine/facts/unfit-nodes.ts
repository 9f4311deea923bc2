import type { Node } from '../../model/node.js';
import type { Taint } from '../../model/raw.js';
import { nodeRef } from '../../model/reference.js';
import { isExtendedResource } from '../../model/requests.js';
import { reservesNode } from '../../model/taints.js';
import { named, say, type Text } from '../../model/text.js';
import { memoize } from '../../util/memo.js';
import type { Blocker, Verdict } from '../filters/blocker.js';
import { describeBlocker } from '../node-report/index.js';
import { figures, withResource } from '../node-report/room.js';
import type { CauseContext } from '../pipeline/context.js';
import { mostOnOffer } from './shortfall.js';

/** A device plugin takes longer than the network plugin, as it may install a driver first. */
export const DEVICES_REGISTER = 10 * 60_000;

const BY_LABELS = ['not-selected', 'volume-elsewhere', 'topology-not-allowed', 'missing-label', 'affinity'];

const verdictsByNode = memoize((all: readonly Verdict[]) => new Map(all.map((verdict) => [verdict.node, verdict])));

export function blockersOn(node: Node, { placement }: CauseContext): readonly Blocker[] {
  return verdictsByNode(placement.all).get(node)?.blockers ?? [];
}

/** What would keep the pod off an empty copy of the node too, once that has started and lost `startupTaints`. */
export function lastingBlocker(
  node: Node,
  context: CauseContext,
  startupTaints: readonly Pick<Taint, 'key'>[] = [],
): Blocker | undefined {
  const lasts = (taint: Taint) => reservesNode(taint) && !startupTaints.some(({ key }) => key === taint.key);
  return blockersOn(node, context).find((blocker) => {
    if (blocker.reason === 'untolerated') return blocker.taints.some(lasts);
    if (blocker.reason !== 'insufficient') return BY_LABELS.includes(blocker.reason);
    return blocker.resource !== 'pods' && blocker.needed > mostOnOffer({ node }, blocker.resource, context.snapshot);
  });
}

export const lacksDevice = (blocker: Blocker) =>
  blocker.reason === 'insufficient' && isExtendedResource(blocker.resource) && blocker.allocatable === 0n;

/** A node that an autoscaler added for the pod, and that will never take it. */
export interface UnfitNode {
  readonly node: Node;
  readonly blocker: Blocker;
}

export function unfitAmong(
  added: readonly Node[],
  context: CauseContext,
  startupTaints: readonly Pick<Taint, 'key'>[],
): UnfitNode[] {
  return added.flatMap((node) => {
    const blocker = node.ready ? lastingBlocker(node, context, startupTaints) : undefined;
    const isEarly = blocker && lacksDevice(blocker) && context.now - node.createdAt < DEVICES_REGISTER;
    return blocker && !isEarly ? [{ node, blocker }] : [];
  });
}

export function describeUnfit({ node, blocker }: UnfitNode, { snapshot }: CauseContext): Text {
  const name = named(nodeRef(node.name));
  if (blocker.reason !== 'insufficient' || blocker.allocatable === 0n) return say`${name} ${describeBlocker(blocker)}`;
  const { resource, needed, allocatable } = blocker;
  const offer = mostOnOffer({ node }, resource, snapshot);
  const [has, needs] = figures(resource, [offer, needed]);
  const net = needed <= allocatable ? say` left beside its DaemonSet pods` : say``;
  return say`${name} has ${withResource(has, resource)}${net}, and the pod requests ${needs}`;
}
