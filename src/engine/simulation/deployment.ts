import type { Pod } from '../../model/pod.js';
import type { RawDeployment, RawPod } from '../../model/raw.js';
import { identityFor } from '../admission/identity.js';
import { rolloutLimitsOf } from '../facts/rollout.js';
import { type Controller, type Rollout, servingAmong } from './rollout.js';
import type { Sandbox } from './sandbox.js';

/** Surges, places and scales down as the Deployment controller does, until nothing moves. */
export function rollOutDeployment(
  controller: Controller<RawDeployment & { kind: 'Deployment' }>,
  sandbox: Sandbox,
): Rollout {
  const { replicas, recreate, maxSurge, maxUnavailable } = rolloutLimitsOf(controller.workload);
  const current = controller.pods.filter(controller.isCurrent);
  const outdated = sandbox.options.ordering.arrange(controller.pods.filter((pod) => !controller.isCurrent(pod)));
  // Taken from the end: unhealthy pods go first, and of those the ones without a node.
  const old = outdated
    .map((pod) => sandbox.placeIfOldPodsGoFirst(pod))
    .sort((a, b) => Number(b.ready) - Number(a.ready) || Number(!a.nodeName) - Number(!b.nodeName));
  const nodes: string[] = [];
  const unplaced: RawPod[] = [];
  let starting: Pod[] = current.filter((pod) => pod.nodeName && !pod.ready);
  let ready = servingAmong(current);
  let oldServing = servingAmong(old);
  let fewestServing = ready + oldServing;
  let made = 0;

  const created = () => ready + starting.length + unplaced.length;
  const create = () => {
    const pod = controller.make(identityFor(controller.workload, `simulated-${made++}`));
    return sandbox.create(pod) && unplaced.push(pod) > 0;
  };
  const mayCreate = () =>
    created() < replicas && (recreate ? old.length === 0 : old.length + created() < replicas + maxSurge);
  const mayRemove = () => old.length > 0 && (recreate || old.length + ready > replicas - maxUnavailable);

  for (const pod of current.filter(({ nodeName }) => !nodeName)) {
    sandbox.remove(pod);
    if (created() < replicas) create();
  }
  const wanted = Math.max(0, replicas - ready - starting.length);
  for (let before = ''; before !== `${old.length} ${created()} ${ready} ${nodes.length}`; ) {
    before = `${old.length} ${created()} ${ready} ${nodes.length}`;
    while (mayCreate() && create());
    // Replicas are alike: where one finds no node, the rest would not either.
    for (
      let placed = unplaced[0] && sandbox.place(unplaced[0]);
      placed;
      placed = unplaced[0] && sandbox.place(unplaced[0])
    ) {
      unplaced.shift();
      starting.push(placed);
      nodes.push(placed.nodeName ?? '');
    }
    while (mayRemove()) {
      const pod = old.pop() as Pod;
      sandbox.remove(pod);
      if (pod.ready) oldServing--;
      fewestServing = Math.min(fewestServing, ready + oldServing);
    }
    const waiting = starting.filter((pod) => !sandbox.start(pod));
    ready += starting.length - waiting.length;
    starting = waiting;
  }
  return {
    complete: ready >= replicas && old.length === 0,
    nodes,
    wanted,
    restarts: servingAmong(outdated),
    fewestServing,
    heldByOldPods: old.some((pod) => pod.nodeName || sandbox.refusal),
  };
}
