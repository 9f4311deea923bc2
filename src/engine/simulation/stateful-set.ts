import type { RawStatefulSet } from '../../model/raw.js';
import { identityFor, ordinalsOf } from '../admission/identity.js';
import { countOrPercent } from '../facts/rollout.js';
import { type Controller, type Rollout, servingAmong } from './rollout.js';
import type { Sandbox } from './sandbox.js';

/** Fills the missing ordinals upwards, then replaces the outdated ones downwards, `maxUnavailable` at a time. */
export function rollOutStatefulSet(
  controller: Controller<RawStatefulSet & { kind: 'StatefulSet' }>,
  sandbox: Sandbox,
): Rollout {
  const { workload } = controller;
  const { updateStrategy, podManagementPolicy, volumeClaimTemplates } = workload.spec ?? {};
  const partition = updateStrategy?.rollingUpdate?.partition ?? 0;
  const byName = new Map(controller.pods.map((pod) => [pod.name, pod]));
  const slots = ordinalsOf(workload).map((ordinal, index) => ({
    ordinal,
    pod: byName.get(`${workload.metadata.name}-${ordinal}`),
    isPinned: index < partition,
  }));
  const empty = slots.filter(({ pod }) => !pod?.nodeName);
  const outdated = slots.filter(
    ({ pod, isPinned }) =>
      pod?.nodeName && !controller.isCurrent(pod) && !isPinned && updateStrategy?.type !== 'OnDelete',
  );
  const nodes: string[] = [];

  const fill = ({ ordinal, pod: previous, isPinned }: (typeof slots)[number]): boolean => {
    // Below the partition a pod comes back on the old revision; a Pending one of an old revision just stays.
    if (
      (isPinned && controller.revision !== workload.status?.currentRevision) ||
      (previous && !previous.nodeName && !controller.isCurrent(previous))
    )
      return false;
    if (previous && !previous.nodeName) sandbox.remove(previous);
    const pod = controller.make(identityFor(workload, ordinal));
    const placed = sandbox.create(pod, volumeClaimTemplates) && sandbox.place(pod);
    if (placed) nodes.push(placed.nodeName ?? '');
    return Boolean(placed && sandbox.start(placed));
  };
  const isHeldUp = (ordinal: number) =>
    podManagementPolicy !== 'Parallel' &&
    slots.some(({ pod, ordinal: lower }) => lower < ordinal && pod?.nodeName && !pod.ready);

  // The controller rounds a percentage down, although the API's documents say up.
  const maxUnavailable = Math.max(
    1,
    countOrPercent(updateStrategy?.rollingUpdate?.maxUnavailable ?? 1, slots.length, Math.floor),
  );
  const replaceOutdated = (): boolean => {
    for (let end = outdated.length; end > 0; end -= maxUnavailable) {
      const batch = outdated.slice(Math.max(0, end - maxUnavailable), end);
      for (const { pod } of batch) if (pod) sandbox.remove(pod);
      if (!batch.every(fill)) return false;
    }
    return true;
  };

  const complete = empty.every((slot) => !isHeldUp(slot.ordinal) && fill(slot)) && replaceOutdated();
  const restarts = outdated.filter(({ pod }) => pod?.ready).length;
  const serving = servingAmong(controller.pods);
  return {
    complete,
    nodes,
    wanted: empty.length + outdated.length,
    restarts,
    fewestServing: restarts > 0 ? Math.min(serving, slots.length - Math.min(maxUnavailable, outdated.length)) : serving,
  };
}
