import { selects } from '../../../model/labels.js';
import { found } from '../../../model/lookup.js';
import type { Node } from '../../../model/node.js';
import type { Pod } from '../../../model/pod.js';
import type { DisruptionBudget } from '../../../model/raw.js';
import { memoize } from '../../../util/memo.js';
import { outageOf } from '../../facts/outage.js';
import type { CauseContext } from '../../pipeline/context.js';

const MAX_NAMESPACES = 6;

/** Tools that drain nodes, by the annotation or label that they leave meanwhile. */
const DRAINERS: [name: string, key: RegExp, value?: RegExp][] = [
  ['kured', /kured-reboot-in-progress$/],
  ['the machine config operator', /^machineconfiguration\.openshift\.io\/state$/, /^Working$/],
  ['the Flatcar update operator', /reboot-in-progress$/, /^true$/],
  ['the node termination handler', /^aws-node-termination-handler\//],
  ['an upgrade', /upgrade-state$/, /cordon|drain|pod-/],
  ['a maintenance tool', /drain|maintenance/i, /^(?!false$|uncordon)/],
];

export function drainerOf(node: Node): string | undefined {
  const marks = [...Object.entries(node.annotations), ...Object.entries(node.labels)];
  return DRAINERS.find(([, key, value]) =>
    marks.some((mark) => key.test(mark[0]) && (value?.test(mark[1]) ?? true)),
  )?.[0];
}

/** The pods that a drain has to evict. */
export function evictable(node: Node, { snapshot }: CauseContext): Pod[] {
  return snapshot.podsOn(node.name).filter(({ owner }) => owner?.kind !== 'DaemonSet' && owner?.kind !== 'Node');
}

/**
 * A budget that holds up the node's drain. Without a drainer's mark, only a node on which nothing else is left is taken
 * to be draining.
 */
async function budgetHolding(
  node: Node,
  context: CauseContext,
): Promise<{ node: Node; budget: DisruptionBudget; pod: Pod } | undefined> {
  const remaining = evictable(node, context).filter((pod) => !pod.terminating);
  const namespaces = [...new Set(remaining.map((pod) => pod.namespace))].slice(0, MAX_NAMESPACES);
  const lists = await Promise.all(
    namespaces.map((namespace) =>
      context.lookup.list<DisruptionBudget>({ apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', namespace }),
    ),
  );
  const exhausted = lists
    .flatMap((read) => found(read) ?? [])
    .filter((budget) => budget.status?.disruptionsAllowed === 0);
  const held = remaining.flatMap((pod) => {
    const budget = exhausted.find(
      ({ metadata, spec }) => metadata.namespace === pod.namespace && selects(spec?.selector, pod.labels),
    );
    return budget ? [{ node, budget, pod }] : [];
  });
  return drainerOf(node) || held.length === remaining.length ? held[0] : undefined;
}

const MAX_NODES = 3;

/** The first cordoned node whose drain a budget holds up. */
export const blockedDrainOf = memoize(async (context: CauseContext) => {
  const nodes = outageOf('cordon', context)?.nodes.slice(0, MAX_NODES) ?? [];
  const holds = await Promise.all(nodes.map((node) => budgetHolding(node, context)));
  return holds.find(Boolean);
});
