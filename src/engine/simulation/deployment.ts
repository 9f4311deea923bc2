import { type Pod, slimPod } from '../../model/pod.js';
import type { RawDeployment } from '../../model/raw.js';
import { identityFor, MAX_REPLICAS } from '../admission/identity.js';
import { rolloutLimitsOf } from '../facts/rollout.js';
import { Replica } from './replica.js';
import { type Controller, type ControllerRun, servingAmong } from './rollout.js';
import type { Sandbox } from './sandbox.js';

/** Taken from the end: unhealthy pods go first, and of those the ones without a node. */
const byWorth = (a: Pod, b: Pod) => Number(b.ready) - Number(a.ready) || Number(!a.nodeName) - Number(!b.nodeName);

/** Surges, places and scales down as the Deployment controller does. */
export function rollOutDeployment(
  controller: Controller<RawDeployment & { kind: 'Deployment' }>,
  sandbox: Sandbox,
): ControllerRun {
  const { workload, makeOld } = controller;
  const { ordering, oldPodsGoFirst, oldPodsLeaveAtOnce } = sandbox.options;
  const { replicas, recreate, maxSurge, maxUnavailable } = rolloutLimitsOf(workload);
  const current = controller.pods.filter(controller.isCurrent);
  const outdated = ordering.arrange(controller.pods.filter((pod) => !controller.isCurrent(pod)));
  const old = outdated.map((pod) => sandbox.placeIfOldPodsGoFirst(pod)).sort(byWorth);
  const kept = ordering.arrange(current.filter(({ nodeName }) => nodeName)).toSorted(byWorth);
  for (const pod of [...current.filter(({ nodeName }) => !nodeName), ...kept.splice(replicas)]) sandbox.remove(pod);

  const running = new Set(kept.map(({ uid }) => uid));
  const wanted = replicas - running.size;
  const unplaced: Replica[] = [];
  const nodes: string[] = [];
  let starting: Replica[] = [];
  let next: Replica | undefined;
  let made = 0;
  let oldServing = servingAmong(old);
  let fewestServing = servingAmong(kept) + oldServing;
  // When the count grows along with the template, the controller first scales up the old revision.
  let oldToCreate = oldPodsGoFirst && old.length > 0 ? Math.min(replicas, MAX_REPLICAS) - controller.pods.length : 0;

  const identity = () => identityFor(workload, sandbox.nextSuffix());
  const created = () => running.size + starting.length + unplaced.length;

  const createOld = () => {
    if (!makeOld || recreate || oldToCreate-- <= 0) return false;
    const replica = new Replica(makeOld(identity()), sandbox);
    const ready = replica.finish();
    if (replica.stage === 'not-created') return false;
    const pod = { ...(replica.record ?? slimPod(replica.pod)), ready };
    old.splice(ready ? 0 : old.length, 0, pod);
    oldServing += Number(ready);
    return true;
  };
  const create = () => {
    const hasRoom = recreate ? old.length === 0 : old.length + created() < replicas + maxSurge;
    if (created() >= replicas || !hasRoom || made >= MAX_REPLICAS) return false;
    next ??= new Replica(controller.make(identity()), sandbox);
    if (!next.advance()) return false;
    unplaced.push(next);
    [next, made] = [undefined, made + 1];
    return true;
  };
  // Replicas are alike: where one finds no node, the rest would not either.
  const place = () => {
    const [first] = unplaced;
    if (!first?.advance()) return false;
    starting.push(...unplaced.splice(0, 1));
    nodes.push(first.record?.nodeName ?? '');
    return true;
  };
  const scaleDown = () => {
    const surplus = recreate ? old.length : old.length + running.size - (replicas - maxUnavailable);
    const leaving = surplus > 0 ? old.splice(-surplus).reverse() : [];
    for (const pod of leaving) sandbox.remove(pod);
    oldServing -= servingAmong(leaving);
    fewestServing = Math.min(fewestServing, running.size + oldServing);
    return leaving.length > 0;
  };
  const start = () => {
    const before = running.size;
    for (const replica of starting) if (replica.advance()) running.add(replica.record?.uid ?? '');
    starting = starting.filter(({ stage }) => stage !== 'running');
    return running.size > before;
  };

  return {
    step: () => createOld() || (oldPodsLeaveAtOnce && scaleDown()) || create() || place() || scaleDown() || start(),
    lose({ uid }) {
      running.delete(uid);
      starting = starting.filter(({ record }) => record?.uid !== uid);
      const index = old.findIndex((pod) => pod.uid === uid);
      if (index < 0) return;
      oldServing -= servingAmong(old.splice(index, 1));
      oldToCreate = Math.max(0, oldToCreate) + 1;
    },
    outcome() {
      const complete = running.size >= replicas && old.length === 0;
      const leftOver = complete ? [] : [...unplaced, ...starting, ...(next ? [next] : [])];
      return {
        complete,
        nodes,
        wanted,
        desired: replicas,
        placed: running.size + starting.length,
        leftOver,
        restarts: servingAmong(outdated),
        fewestServing,
        heldByOldPods: old.some((pod) => pod.nodeName || next),
        cutShort: !complete && leftOver.length === 0 && made >= MAX_REPLICAS,
      };
    },
  };
}
