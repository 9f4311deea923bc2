import type { Text } from '../../../model/text.js';
import { count, duration, list, say } from '../../../model/text.js';
import type { CauseDefinition } from '../../causes/cause.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';
import { type Eviction, findEvictions } from './evictions.js';
import { checksNodeFit, choosesByPod } from './strategies.js';

/** Evictions closer together than this are one cycle of the descheduler, which may take several replicas at once. */
const ONE_CYCLE = 30_000;

const totalOf = (evictions: readonly Eviction[]) => evictions.reduce((sum, eviction) => sum + eviction.count, 0);

function cyclesIn(evictions: readonly Eviction[]): number {
  const apart = evictions.filter(({ at }, index) => index === 0 || (evictions[index - 1]?.at ?? at) - at > ONE_CYCLE);
  return Math.max(apart.length, ...evictions.map((eviction) => eviction.count));
}

/** Evictions that have nothing to do with the node, and that `nodeFit` does not stop. */
function recycled(
  evictions: readonly Eviction[],
  { reason, setting }: { reason: Text; setting: string },
  { stage, now, workload }: CauseContext,
): Finding | undefined {
  const [latest] = evictions;
  // Once for each replica is the policy at work; more than that within the hour is worth a word.
  if (!latest || totalOf(evictions) <= (workload?.desired ?? 1)) return undefined;
  const summary = say`The descheduler keeps evicting these pods ${reason} (${latest.strategy ?? ''}): ${count(totalOf(evictions), 'time')} so far.`;
  return {
    variant: stage === 'running' ? undefined : 'incidental',
    summary,
    aside: summary,
    chain: [
      say`The last eviction was ${duration(now - latest.at)} ago.`,
      say`The policy's ${setting} decides this, whatever node a pod is on.`,
    ],
    proposals: [
      advise(
        say`If that is not wanted, raise ${setting} in the descheduler's policy, or exclude this workload from it`,
      ),
    ],
  };
}

async function find(context: CauseContext): Promise<Finding | undefined> {
  const { record, placement, stage, now } = context;
  const all = await findEvictions(context);
  const [latest] = all;
  const rule = choosesByPod(latest?.strategy);
  if (rule)
    return recycled(
      all.filter(({ strategy }) => strategy === latest?.strategy),
      rule,
      context,
    );
  const node = latest?.node;
  if (!latest || !node) return undefined;
  const evictions = all.filter((eviction) => eviction.node === node);
  const candidates = placement.fitting.length > 0 ? placement.fitting : placement.nearest;
  const returns = record.nodeName
    ? record.nodeName === node
    : candidates.every((verdict) => verdict.node.name === node);
  const isBack = returns && (record.nodeName !== undefined || candidates.length > 0);
  const rounds = isBack ? Math.max(cyclesIn(evictions), evictions.length >= 3 ? 2 : 0) : cyclesIn(evictions) - 1;
  if (rounds < 2) return undefined;

  const total = totalOf(evictions);
  const strategies = [...new Set(evictions.flatMap(({ strategy }) => strategy ?? []))];
  const why = strategies.length > 0 ? say` (${list(strategies, 2)})` : say``;
  const isOnlyTrouble =
    stage === 'starting' ? /^(ContainerCreating|PodInitializing)?$/.test(record.waitingReason ?? '') : isBack;
  return {
    variant: isOnlyTrouble ? undefined : 'incidental',
    summary: say`The pods are in an evict-and-return loop: the descheduler has evicted them from ${node} ${count(total, 'time')}${why}, and the scheduler puts the replacement back there.`,
    aside: say`The descheduler has evicted these pods from ${node} ${count(total, 'time')}, in a loop.`,
    chain: [
      say`The pod replaces one that the descheduler evicted from ${node} ${duration(now - latest.at)} ago.`,
      ...(isBack ? [record.nodeName ? say`It is on ${node} again.` : say`${node} is again the only node for it.`] : []),
      say`The descheduler's policy and the scheduler disagree about that node, so this repeats on every cycle.`,
    ],
    proposals: [
      advise(
        (await checksNodeFit(context))
          ? say`Exclude this workload from the descheduler's policy, or make the scheduler prefer other nodes for it`
          : say`Set ${'nodeFit: true'} in the descheduler's policy, or exclude this workload from it`,
      ),
    ],
  };
}

export const evictionLoop: CauseDefinition = {
  code: 'descheduler-loop',
  meaning: "The descheduler keeps evicting the workload's pods from a node to which the scheduler then returns them.",
  cure: "Set `nodeFit: true` in the descheduler's policy, exclude the workload, or give it another node to go to.",
  stages: ['unscheduled', 'starting', 'running'],
  find,
};
