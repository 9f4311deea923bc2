import { formatRequirement } from '../../../model/labels.js';
import type { ObjectRef } from '../../../model/reference.js';
import { nodeRef } from '../../../model/reference.js';
import { agree, duration, list, named, say } from '../../../model/text.js';
import { nodeNames } from '../../facts/addons/names.js';
import { lostNodesOf, removedNodesOf } from '../../facts/removed-nodes.js';
import { unmatchedSelector } from '../../facts/unmatched-selector.js';
import { usedToSchedule, whyCreated } from '../../facts/used-to-schedule.js';
import type { Blocker } from '../../filters/blocker.js';
import { describeBlocker } from '../../node-report/index.js';
import type { CauseContext } from '../../pipeline/context.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

/** Events expire after an hour. A node has still gone if the pod replaces another and its replicas fill every node left. */
async function hasLostItsPlace(context: CauseContext): Promise<boolean> {
  const { placement, record } = context;
  const isReplica = (blocker: Blocker) =>
    'holder' in blocker && blocker.holder.owner?.uid === record.owner?.uid && !blocker.holder.terminating;
  return (
    placement.intended.length > 0 &&
    placement.intended.every(({ blockers }) => blockers.some(isReplica)) &&
    (await whyCreated(context)) === 'replaces'
  );
}

/** The nodes of a pool go within moments of each other. */
const WAVE = 2 * 60_000;

/** One node stands for all that went with it, so that the workloads of a lost pool share a root. */
async function firstOfWave(context: CauseContext): Promise<ObjectRef | undefined> {
  const [lost] = await lostNodesOf(context);
  const first = lost && (await removedNodesOf(context)).find(({ removedAt }) => removedAt >= lost.removedAt - WAVE);
  return first && nodeRef(first.name);
}

export const nodesRemoved: CauseDefinition = {
  code: 'nodes-removed',
  meaning:
    'The same template used to be placed, and nodes have since left the cluster: a spot reclaim, a scale-down or a deleted pool.',
  cure: 'Bring the capacity back. No template change is offered, since the template is not what changed.',
  stages: ['unscheduled'],
  async find(context) {
    const { placement, snapshot, now } = context;
    if (placement.fitting.length > 0 || snapshot.lacks('Node') || !context.record.owner) return undefined;
    const lost = await lostNodesOf(context);
    const unmatched = unmatchedSelector(context);
    const latest = lost.at(-1);
    const wasRelabelled = unmatched?.corrections.some(({ kind }) => kind === 'renamed' || (kind === 'typo' && !latest));
    if (wasRelabelled || !(latest || unmatched || (await hasLostItsPlace(context)))) return undefined;
    if (!(await usedToSchedule(context))) return undefined;
    const how = lost.some(({ reclaimed }) => reclaimed) ? say`reclaimed by the cloud provider` : say`removed`;
    const event =
      latest &&
      say`${nodeNames(lost)} ${agree(lost.length, 'was', 'were')} ${how} ${duration(now - latest.removedAt)} ago`;
    const labels =
      unmatched &&
      list((unmatched.impossible.length > 0 ? unmatched.impossible : unmatched.requirements).map(formatRequirement), 3);
    const [nearest] = placement.nearest;
    const blocker = nearest?.blockers[0];
    const present = labels ? say`no node has ${labels} any more` : say`it fits on none of the nodes that are left`;
    return {
      variant: labels ? 'outage' : undefined,
      root: labels ? await firstOfWave(context) : lost[0] && nodeRef(lost[0].name),
      summary: event
        ? say`The pod has lost its nodes: ${event}, and ${present}.`
        : say`These pods used to run, but ${present}: their nodes must have been removed, relabelled or reserved.`,
      chain: [
        say`Pods with the same placement rules have run before, so the template is not what changed.`,
        nearest && blocker
          ? say`Of the nodes left, ${named(nodeRef(nearest.node.name))} comes nearest, but ${describeBlocker(blocker)}.`
          : say`Now ${present}.`,
      ],
      proposals: [
        advise(
          labels
            ? say`Add a node with ${labels}`
            : say`Replace the ${agree(lost.length || 1, 'node that is', 'nodes that are')} gone`,
        ),
      ],
    };
  },
};
