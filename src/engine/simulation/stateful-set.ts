import type { Pod } from '../../model/pod.js';
import type { RawStatefulSet } from '../../model/raw.js';
import { identityFor, ordinalsOf } from '../admission/identity.js';
import { countOrPercent } from '../facts/rollout.js';
import { nodesOf, Replica, ReplicaQueue } from './replica.js';
import { type Controller, type ControllerRun, servingAmong } from './rollout.js';
import type { Sandbox } from './sandbox.js';

/** From this release on, a Pending pod may count as unavailable and so keep even itself from being replaced. */
const UNAVAILABLE_COUNTED_SINCE = 35;

interface Slot {
  readonly ordinal: number;
  /** Below the partition, where a pod comes back on the old revision. */
  readonly isPinned: boolean;
  /** The pod that was there before, for as long as it stays. */
  pod: Pod | undefined;
  replica?: Replica;
}

/** Fills the missing ordinals upwards, then replaces the outdated ones downwards, `maxUnavailable` at a time. */
export function rollOutStatefulSet(
  controller: Controller<RawStatefulSet & { kind: 'StatefulSet' }>,
  sandbox: Sandbox,
): ControllerRun {
  const { workload } = controller;
  const { replicas = 1, updateStrategy, podManagementPolicy, volumeClaimTemplates } = workload.spec ?? {};
  const isOrdered = podManagementPolicy !== 'Parallel';
  const partition = updateStrategy?.rollingUpdate?.partition ?? 0;
  const unclaimed = new Map(controller.pods.map((pod) => [pod.name, pod]));
  const slots = ordinalsOf(workload).map((ordinal, index): Slot => {
    const name = `${workload.metadata.name}-${ordinal}`;
    const pod = unclaimed.get(name);
    unclaimed.delete(name);
    const isOld = pod && !controller.isCurrent(pod);
    return { ordinal, pod: isOld ? sandbox.placeIfOldPodsGoFirst(pod) : pod, isPinned: index < partition };
  });
  const isWhole = slots.length >= replicas;
  const condemned = isWhole ? [...unclaimed.values()] : [];
  const replacesPending = !isOrdered && sandbox.snapshot.version.minor < UNAVAILABLE_COUNTED_SINCE;
  const isOutdated = ({ pod, isPinned }: Slot) =>
    Boolean(pod && (pod.nodeName || replacesPending) && !controller.isCurrent(pod)) &&
    !isPinned &&
    updateStrategy?.type !== 'OnDelete';
  const outdated = slots.filter(isOutdated);
  const empty = slots.filter((slot) => !slot.pod?.nodeName && !isOutdated(slot));
  const wanted = empty.length + outdated.length + replicas - slots.length;
  const restarts = servingAmong(outdated.flatMap(({ pod }) => pod ?? []));
  // The controller rounds a percentage down, although the API's documents say up.
  const maxUnavailable = Math.max(
    1,
    countOrPercent(updateStrategy?.rollingUpdate?.maxUnavailable ?? 1, replicas, Math.floor),
  );
  const serving = servingAmong(controller.pods);
  const fewestServing =
    restarts > 0 ? Math.min(serving, replicas - Math.min(maxUnavailable, outdated.length)) : serving;
  const unready = isOrdered ? slots.filter(({ pod }) => pod?.nodeName && !pod.ready) : [];
  const queue = new ReplicaQueue();

  const makerFor = ({ isPinned }: Slot) =>
    isPinned && controller.revision !== workload.status?.currentRevision ? controller.makeOld : controller.make;
  /** The pod that keeps a slot from being filled: its own of an old revision, which stays Pending, or an unready one below. */
  const obstacleTo = ({ ordinal, pod }: Slot) =>
    pod && !controller.isCurrent(pod) ? pod : unready.find((lower) => lower.pod && lower.ordinal < ordinal)?.pod;
  const fill = (slot: Slot) => {
    const make = makerFor(slot) ?? controller.make;
    if (slot.pod) sandbox.remove(slot.pod);
    slot.pod = undefined;
    slot.replica = new Replica(make(identityFor(workload, slot.ordinal)), sandbox, {
      claimTemplates: volumeClaimTemplates,
    });
    queue.add(slot.replica);
  };

  const fillEmpty = () => {
    const isFillable = (slot: Slot) => makerFor(slot) && !obstacleTo(slot);
    const index = (isOrdered ? empty.slice(0, queue.size > 0 ? 0 : 1) : empty).findIndex(isFillable);
    if (index >= 0) empty.splice(index, 1).forEach(fill);
    return index >= 0;
  };
  const isSettled = () => empty.length + queue.size === 0;
  const scaleDown = () => {
    const pod = !isOrdered || isSettled() ? condemned.pop() : undefined;
    if (pod) sandbox.remove(pod);
    return pod !== undefined;
  };
  const replaceOutdated = () => {
    const batch = isSettled() ? outdated.splice(-maxUnavailable) : [];
    batch.forEach(fill);
    return batch.length > 0;
  };

  return {
    step: () => scaleDown() || fillEmpty() || queue.step() !== undefined || replaceOutdated(),
    lose({ uid }) {
      const slot = slots.find(({ pod, replica }) => (replica?.record ?? pod)?.uid === uid);
      if (!slot) return;
      if (slot.replica) queue.delete(slot.replica);
      if (outdated.includes(slot)) outdated.splice(outdated.indexOf(slot), 1);
      [slot.pod, slot.replica] = [undefined, undefined];
      empty.push(slot);
      empty.sort((a, b) => a.ordinal - b.ordinal);
    },
    outcome() {
      const isDone = isSettled() && outdated.length === 0;
      return {
        complete: isDone && isWhole,
        nodes: nodesOf(slots.flatMap(({ replica }) => replica ?? [])),
        wanted,
        desired: replicas,
        placed: slots.filter((slot) => (slot.replica?.record ?? slot.pod)?.nodeName && !isOutdated(slot)).length,
        leftOver: queue.waiting,
        waitsFor: empty[0] && obstacleTo(empty[0]),
        restarts,
        fewestServing,
        cutShort: isDone && !isWhole,
      };
    },
  };
}
