import { found } from '../../../model/lookup.js';
import type { Pod } from '../../../model/pod.js';
import { type RawPod, timeOf } from '../../../model/raw.js';
import { nodeRef, podRef, refOf } from '../../../model/reference.js';
import { agree, count, duration, kinded, list, NOTHING, named, say, within } from '../../../model/text.js';
import { prepareFilters } from '../../filters/index.js';
import type { CauseContext } from '../../pipeline/context.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

const MAX_VICTIMS_READ = 5;
const OVERDUE_AFTER = 2 * 60_000;

/** The victim whose grace period ends last, or first if one has overstayed it. */
async function slowestOf(victims: readonly Pod[], { lookup, now }: CauseContext) {
  const read = await Promise.all(
    victims.slice(0, MAX_VICTIMS_READ).map((victim) => lookup.get<RawPod>(podRef(victim))),
  );
  const timed = read
    .flatMap((result) => {
      const victim = found(result);
      const deadline = timeOf(victim?.metadata.deletionTimestamp);
      return victim && deadline !== undefined ? [{ victim, deadline, overdue: now - deadline > OVERDUE_AFTER }] : [];
    })
    .sort((a, b) => a.deadline - b.deadline);
  return timed.find(({ overdue }) => overdue) ?? timed.at(-1);
}

export const preemptionUnderWay: CauseDefinition = {
  code: 'preemption-under-way',
  meaning:
    'The scheduler has picked a node for the pod and evicted pods of lower priority there, which are still shutting down.',
  cure: 'Wait. If an evicted pod outstays its grace period, find out what holds it: a finalizer, or a node that does not answer.',
  stages: ['unscheduled'],
  async find(context) {
    const { pod, record, snapshot, placement, now } = context;
    const node = snapshot.node(record.nominatedNodeName ?? '');
    if (!node || placement.fitting.length > 0) return undefined;
    const victims = snapshot
      .podsOn(node.name)
      .filter((other) => other.terminating && other.footprint.priority < record.footprint.priority);
    if (victims.length === 0 || !prepareFilters(pod, snapshot.with({ remove: victims.map(podRef) })).fits(node))
      return undefined;

    const where = named(nodeRef(node.name));
    const slowest = await slowestOf(victims, context);
    const chain = [
      say`No node had room, so the scheduler nominated ${where} and preempted pods with a priority below ${record.footprint.priority}.`,
      say`${list(
        victims.map((victim) => kinded(podRef(victim))),
        3,
      )} ${agree(victims.length, 'holds', 'hold')} the room until gone.`,
    ];
    if (!slowest?.overdue) {
      const left = slowest && slowest.deadline > now ? say`, within ${duration(slowest.deadline - now)}` : NOTHING;
      return {
        waiting: 'preemption',
        deadline: (slowest?.deadline ?? now) + OVERDUE_AFTER,
        summary: say`Preemption is making room on ${where}: the pod is placed once ${count(victims.length, 'evicted pod')} ${agree(victims.length, 'has', 'have')} finished terminating${left}.`,
        chain,
      };
    }
    const { victim, deadline } = slowest;
    const { finalizers = [] } = victim.metadata;
    const holds =
      finalizers.length > 0
        ? say`it has the ${agree(finalizers.length, 'finalizer', 'finalizers')} ${list(finalizers, 2)}`
        : say`the kubelet has not confirmed that it stopped`;
    return {
      root: refOf(victim),
      summary: say`Preemption on ${where} is held up: the evicted ${kinded(victim)} is still terminating, ${duration(now - deadline)} past its grace period.`,
      chain: [...chain, say`${kinded(victim)} is overdue: ${within(victim.metadata.namespace, holds)}.`],
      proposals: [advise(say`Find out what keeps ${kinded(victim)} from terminating`)],
    };
  },
};
