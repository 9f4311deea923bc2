import type { RawPod } from '../../model/raw.js';
import { type Controller, type Rollout, servingAmong } from './rollout.js';
import type { Sandbox } from './sandbox.js';

/** Places pods that no controller rolls: a bare pod, a Job's, a ReplicaSet's or an operator's. */
export function placeStandingPods(
  controller: Pick<Controller, 'pods'>,
  successors: readonly RawPod[],
  sandbox: Sandbox,
): Rollout {
  const names = new Set(successors.map(({ metadata }) => metadata.name));
  for (const pod of controller.pods) if (names.has(pod.name)) sandbox.remove(pod);
  const nodes: string[] = [];
  const complete = successors.every((successor) => {
    const pod = structuredClone(successor);
    const placed = sandbox.create(pod) && sandbox.place(pod);
    if (placed) nodes.push(placed.nodeName ?? '');
    return placed && sandbox.start(placed);
  });
  return { complete, nodes, wanted: successors.length, restarts: 0, fewestServing: servingAmong(controller.pods) };
}
