import type { Node } from '../../model/node.js';
import { isServerless, isSpot } from '../../model/node.js';
import { unmetRequirementsOf } from '../../model/node-affinity.js';
import { isActive } from '../../model/pod.js';
import type { PodSpec } from '../../model/raw.js';
import { podRef } from '../../model/reference.js';
import { formatTaint, untolerated } from '../../model/taints.js';
import { agree, count, kinded, list, NOTHING, named, say, type Text } from '../../model/text.js';
import { RETRY_DELAY } from '../admission/retry-delay.js';
import type { CauseContext } from '../pipeline/context.js';
import { servingAmong } from '../simulation/rollout.js';
import { isAbout, type SimulationResult } from '../simulation/simulate.js';
import { addedTolerations } from './guard.js';
import { canBeUndone } from './mutability.js';
import type { Edit } from './plan.js';
import { deletedPods, editsOf, templateIn } from './plan.js';
import type { Trial } from './search.js';

function ofRollout(result: SimulationResult, context: CauseContext): Text[] {
  const { rollout, simulated, sandbox } = result;
  const whose = isAbout(result, context) ? NOTHING : say` of ${kinded(simulated.object)}`;
  const serving = servingAmong(simulated.pods);
  const effects: Text[] = [];
  if (rollout.restarts > 0) effects.push(say`Restarts ${count(rollout.restarts, 'running pod')}${whose}.`);
  if (rollout.fewestServing < serving && simulated.object.kind !== 'DaemonSet') {
    effects.push(
      rollout.fewestServing === 0
        ? say`No replica${whose} serves until the new one is ready.`
        : say`As few as ${rollout.fewestServing} of ${serving} replicas${whose} serve meanwhile.`,
    );
  }
  if (sandbox.victims > 0) effects.push(say`Evicts ${count(sandbox.victims, 'pod')} of lower priority.`);
  if (sandbox.wasRefused && rollout.complete) effects.push(RETRY_DELAY);
  const [stuckRun] =
    simulated.object.kind === 'CronJob' ? simulated.pods.filter((pod) => isActive(pod) && !pod.ready) : [];
  if (stuckRun?.owner) {
    effects.push(
      say`The run that is stuck now keeps the old template: delete ${kinded({ ...stuckRun.owner, namespace: stuckRun.namespace })} to clear it.`,
    );
  }
  return effects;
}

const SPOT_RISK = say`The pods may then run on spot nodes, which the cloud takes back at short notice, evicting them.`;
const SERVERLESS_RISK = say`The pods may then run on a virtual node: a container service with its own billing, and without some probes and volumes.`;

/** What is at stake on the nodes that a change opens to the pods. */
function risksOfMove(edit: Edit, { snapshot }: CauseContext): Text[] {
  const [before, after] = [edit.before, edit.after].map((object) => templateIn(object)?.spec);
  if (!before || !after) return [];
  const openTo = (spec: PodSpec) => {
    const unmet = unmetRequirementsOf(spec);
    return (node: Node) => unmet(node).length === 0 && untolerated(node.taints, spec.tolerations).length === 0;
  };
  const [wasOpen, isOpen] = [openTo(before), openTo(after)];
  const opened = snapshot.nodes.filter((node) => isOpen(node) && !wasOpen(node));
  const toleratesSpot = addedTolerations(edit).some((toleration) => /spot|preemptible/i.test(formatTaint(toleration)));
  return [
    ...(toleratesSpot || opened.some(isSpot) ? [SPOT_RISK] : []),
    ...(opened.some(isServerless) ? [SERVERLESS_RISK] : []),
  ];
}

/** A fix that a person makes `byHand` deletes nothing by itself, and has no Undo to speak of. */
export function sideEffectsOf(
  { results, plan: whole, proposals }: Trial,
  context: CauseContext,
  byHand: boolean,
): Text[] {
  const plan = byHand ? { proposals, actions: [] } : whole;
  const deleted = deletedPods(plan);
  const lasting = [
    ...editsOf(plan)
      .filter((edit) => !canBeUndone(edit))
      .map(({ after }) => say`The change to ${kinded(after)} cannot be undone.`),
    ...plan.actions.flatMap((action) =>
      action.verb === 'delete' && action.object.kind !== 'Pod'
        ? [say`Deletes ${kinded(action.object)}, which cannot be undone.`]
        : [],
    ),
  ];
  const pods = list(
    deleted.map((pod) => named(podRef(pod))),
    3,
  );
  const effects = [
    ...results.flatMap((result) => ofRollout(result, context)),
    ...editsOf(whole).flatMap((edit) => risksOfMove(edit, context)),
    ...proposals.flatMap((proposal) => proposal.warnings ?? []),
    ...(deleted.length > 0
      ? [
          say`Deletes the stuck ${agree(deleted.length, 'pod', 'pods')} ${pods} for the controller to replace; that step cannot be undone.`,
        ]
      : []),
    ...lasting,
  ];
  return [...new Set(effects)];
}

/** How many running pods a fix disturbs. */
export function blastRadiusOf({ results }: Trial): number {
  return results.reduce((sum, { rollout, sandbox }) => sum + rollout.restarts + sandbox.victims, 0);
}

/** A rollout that blocks itself has no other cure; any other fix that stops the last serving replica is a last resort. */
export function costsAnOutage({ results, proposals }: Trial): boolean {
  return (
    proposals.length > 1 &&
    results.some(({ rollout, simulated }) => rollout.fewestServing === 0 && servingAmong(simulated.pods) > 0)
  );
}
