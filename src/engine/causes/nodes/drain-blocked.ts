import { podRef, refOf } from '../../../model/reference.js';
import { count, kinded, named, plain, say, within } from '../../../model/text.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { whoCordoned } from './cordon.js';
import { budgetHolding, drainerOf } from './drain.js';
import { nodeNames, outageOf, standingOf } from './outage.js';

const MAX_NODES = 3;

export const drainBlocked: CauseDefinition = {
  code: 'drain-blocked',
  meaning: 'A node stays cordoned because its drain cannot evict a pod past a PodDisruptionBudget.',
  cure: 'Give the protected workload a ready replica elsewhere, or loosen its budget, so that the drain can finish.',
  stages: ['unscheduled'],
  async find(context) {
    const outage = outageOf('cordon', context);
    if (!outage) return undefined;
    const checks = outage.nodes
      .slice(0, MAX_NODES)
      .map(async (node) => ({ node, hold: await budgetHolding(node, context) }));
    const { node, hold } = (await Promise.all(checks)).find((check) => check.hold) ?? {};
    if (!node || !hold) return undefined;
    const { budget, pod } = hold;
    const { byWhom, since } = await whoCordoned(node, context);
    const standing = await standingOf(outage, since, context);
    const isCertain = drainerOf(node) !== undefined;
    const health = say`${budget.status?.currentHealthy ?? 0} healthy of the ${count(budget.status?.desiredHealthy ?? 0, 'pod')} that it requires`;
    return {
      ...standing,
      weight: (standing.weight ?? 0) + 1,
      root: refOf(budget),
      replaces: [...(standing.replaces ?? []), ...(isCertain ? ['node-cordoned'] : [])],
      summary: say`${nodeNames([node])} is cordoned, and ${plain(isCertain ? 'its drain is' : 'a drain of it would be')} stuck: ${kinded(budget)} does not let its pod ${named(podRef(pod))} be evicted. The pod fits nowhere else.`,
      chain: [
        ...standing.chain,
        say`${nodeNames([node])} was cordoned${byWhom}.`,
        say`A drain has to evict ${named(podRef(pod))} from it.`,
        within(pod.namespace, say`The disruption budget ${named(budget)} allows no eviction: it has ${health}.`),
      ],
      proposals: [
        advise(
          say`Loosen ${kinded(budget)}, or run another replica of its pod on a new node, so that the drain can finish`,
        ),
      ],
    };
  },
};
