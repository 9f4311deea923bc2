import type { Node } from '../../model/node.js';
import { unmetRequirementsOf } from '../../model/node-affinity.js';
import type { RawDaemonSet } from '../../model/raw.js';
import { daemonTolerations, untolerated } from '../../model/taints.js';
import { templateOf } from '../../model/workload.js';
import { identityFor } from '../admission/identity.js';
import { countOrPercent } from '../facts/rollout.js';
import { type Controller, type Rollout, servingAmong } from './rollout.js';
import type { Sandbox } from './sandbox.js';

/** Gives a pod to each eligible node that lacks one, and replaces the outdated ones in place. */
export function rollOutDaemonSet(
  controller: Controller<RawDaemonSet & { kind: 'DaemonSet' }>,
  sandbox: Sandbox,
): Rollout {
  const { workload } = controller;
  const spec = templateOf(workload)?.spec ?? { containers: [] };
  const unmet = unmetRequirementsOf(spec);
  const tolerations = [...(spec.tolerations ?? []), ...daemonTolerations(spec.hostNetwork)];
  const eligible = sandbox.snapshot.nodes.filter(
    (node) => unmet(node).length === 0 && untolerated(node.taints, tolerations).length === 0,
  );
  const byNode = new Map(controller.pods.map((pod) => [pod.nodeName, pod]));
  const { type, rollingUpdate } = workload.spec?.updateStrategy ?? {};
  const surges = countOrPercent(rollingUpdate?.maxSurge ?? 0, eligible.length, Math.ceil) > 0;
  const isOutdated = (node: Node) => {
    const pod = byNode.get(node.name);
    return pod !== undefined && !controller.isCurrent(pod) && type !== 'OnDelete';
  };
  const due = [...eligible.filter((node) => !byNode.has(node.name)), ...eligible.filter(isOutdated)];
  for (const pod of controller.pods) if (!pod.nodeName) sandbox.remove(pod);

  const filled = due.filter((node) => {
    const previous = byNode.get(node.name);
    if (previous && !surges) sandbox.remove(previous);
    const pod = controller.make({ ...identityFor(workload, node.name), daemonNode: node.name });
    const placed = sandbox.create(pod) && sandbox.place(pod, node);
    if (previous && surges && placed) sandbox.remove(previous);
    return placed;
  });
  const restarts = due.filter((node) => byNode.get(node.name)?.ready).length;
  const serving = servingAmong(controller.pods);
  return {
    complete: due.length > 0 && filled.length === due.length,
    nodes: filled.map(({ name }) => name),
    wanted: due.length,
    restarts,
    fewestServing: restarts > 0 && !surges ? serving - 1 : serving,
  };
}
