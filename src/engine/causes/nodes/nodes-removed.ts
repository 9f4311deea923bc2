import { formatRequirement } from '../../../model/labels.js';
import { found } from '../../../model/lookup.js';
import { nodeRef } from '../../../model/reference.js';
import { agree, duration, list, named, say } from '../../../model/text.js';
import { unmatchedSelector } from '../../facts/unmatched-selector.js';
import { isReplacement, usedToSchedule } from '../../facts/used-to-schedule.js';
import type { Blocker } from '../../filters/blocker.js';
import { describeBlocker } from '../../node-report/index.js';
import type { CauseContext } from '../../pipeline/context.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

const REMOVAL_REASONS =
  /^(RemovingNode|DeletingNode|Deleting node|ScaleDown|Spot(Interrupt|Eviction)|TerminatingOnInterruption|PreemptScheduled)/i;
/** A replacement pod is created from shortly before its node is gone, in a drain, until a few minutes after. */
const BEFORE_THE_POD = 10 * 60_000;
const AFTER_THE_POD = 20 * 60_000;

async function removalsAround({ lookup, snapshot, record }: CauseContext) {
  const events = found(await lookup.events({ namespace: 'default', kind: 'Node' })) ?? [];
  return events.filter(
    ({ reason, about, lastAt }) =>
      REMOVAL_REASONS.test(reason) &&
      !snapshot.node(about.name) &&
      lastAt > record.createdAt - BEFORE_THE_POD &&
      lastAt < record.createdAt + AFTER_THE_POD,
  );
}

/** Events expire after an hour. A node has still gone if the pod replaces another and its replicas fill every node left. */
async function hasLostItsPlace(context: CauseContext): Promise<boolean> {
  const { placement, record } = context;
  const isFellow = (blocker: Blocker) =>
    'holder' in blocker && blocker.holder.owner?.uid === record.owner?.uid && !blocker.holder.terminating;
  return (
    placement.intended.length > 0 &&
    placement.intended.every(({ blockers }) => blockers.some(isFellow)) &&
    isReplacement(context)
  );
}

export const nodesRemoved: CauseDefinition = {
  code: 'nodes-removed',
  meaning:
    'The same template used to be placed, and nodes have since left the cluster: a spot reclaim, a scale-down or a deleted pool.',
  cure: 'Bring the capacity back. No template change is offered, since the template is not what changed.',
  stages: ['unscheduled'],
  async find(context) {
    const { placement, snapshot, now } = context;
    if (placement.fitting.length > 0 || snapshot.lacks('Node') || !(await usedToSchedule(context))) return undefined;
    const removals = await removalsAround(context);
    const unmatched = unmatchedSelector(context);
    const [latest] = removals;
    const wasRelabelled = unmatched?.corrections.some(({ kind }) => kind === 'renamed' || (kind === 'typo' && !latest));
    if (wasRelabelled || !(latest || unmatched || (await hasLostItsPlace(context)))) return undefined;
    const names = [...new Set(removals.map(({ about }) => about.name))];
    const how = removals.some(({ reason }) => /spot|interrupt|preempt/i.test(reason))
      ? say`reclaimed by the cloud provider`
      : say`removed`;
    const event =
      latest &&
      say`${list(
        names.map((name) => named(nodeRef(name))),
        3,
      )} ${agree(names.length, 'was', 'were')} ${how} ${duration(now - latest.lastAt)} ago`;
    const labels =
      unmatched &&
      list((unmatched.impossible.length > 0 ? unmatched.impossible : unmatched.requirements).map(formatRequirement), 3);
    const [nearest] = placement.nearest;
    const blocker = nearest?.blockers[0];
    const present = labels ? say`no node has ${labels} any more` : say`it fits on none of the nodes that are left`;
    return {
      // A removal that only coincides with the pod is a weaker sign than a selector that has lost its nodes.
      variant: labels ? 'outage' : undefined,
      root: latest && nodeRef(latest.about.name),
      summary: event
        ? say`This template used to be placed, but ${event} and ${present}.`
        : say`This template used to be placed, but ${present}: nodes that it ran on must have been removed, relabelled or reserved.`,
      chain: [
        say`Pods of this same template have been placed before.`,
        ...(event ? [say`${event}.`] : []),
        nearest && blocker
          ? say`Of the nodes left, ${named(nodeRef(nearest.node.name))} comes nearest, but ${describeBlocker(blocker)}.`
          : say`Now ${present}.`,
      ],
      proposals: [
        advise(
          labels
            ? say`Add a node with ${labels}`
            : say`Replace the ${agree(names.length || 1, 'node that is', 'nodes that are')} gone`,
        ),
      ],
    };
  },
};
