import { podRef, refOf } from '../../../model/reference.js';
import { count, kinded, named, plain, say, within } from '../../../model/text.js';
import { nodeNames } from '../../facts/addons/names.js';
import { outageFinding, outageOf } from '../../facts/outage.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { whoCordoned } from './cordon.js';
import { blockedDrainOf, drainerOf } from './drain.js';

export const drainBlocked: CauseDefinition = {
  code: 'drain-blocked',
  meaning: 'A node stays cordoned because its drain cannot evict a pod past a PodDisruptionBudget.',
  cure: 'Give the protected workload a ready replica elsewhere, or loosen its budget, so that the drain can finish.',
  stages: ['unscheduled'],
  async find(context) {
    const outage = outageOf('cordon', context);
    const blocked = await blockedDrainOf(context);
    if (!outage || !blocked) return undefined;
    const { node, budget, pod } = blocked;
    const { byWhom, since } = await whoCordoned(node, context);
    const common = await outageFinding(outage, since, context);
    const isCertain = drainerOf(node) !== undefined;
    const health = say`${budget.status?.currentHealthy ?? 0} healthy of the ${count(budget.status?.desiredHealthy ?? 0, 'pod')} that it requires`;
    return {
      ...common,
      root: refOf(budget),
      summary: say`${nodeNames([node])} is cordoned, and ${plain(isCertain ? 'its drain is' : 'a drain of it would be')} stuck: ${kinded(budget)} does not let its pod ${named(podRef(pod))} be evicted. The pod fits nowhere else.`,
      chain: [
        ...common.chain,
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
