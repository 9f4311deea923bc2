import type { Node } from '../../model/node.js';
import { unmetRequirementsOf } from '../../model/node-affinity.js';
import type { Pod } from '../../model/pod.js';
import type { RawDaemonSet } from '../../model/raw.js';
import { daemonTolerations, untolerated } from '../../model/taints.js';
import { templateOf } from '../../model/workload.js';
import { identityFor } from '../admission/identity.js';
import { countOrPercent } from '../facts/rollout.js';
import { nodesOf, Replica, ReplicaQueue } from './replica.js';
import { type Controller, type ControllerRun, servingAmong } from './rollout.js';
import type { Sandbox } from './sandbox.js';

/** Gives a pod to each eligible node that lacks one, and replaces the outdated ones in place. */
export function rollOutDaemonSet(
  controller: Controller<RawDaemonSet & { kind: 'DaemonSet' }>,
  sandbox: Sandbox,
): ControllerRun {
  const { workload } = controller;
  const { snapshot } = sandbox;
  const spec = templateOf(workload)?.spec ?? { containers: [] };
  const unmet = unmetRequirementsOf(spec);
  const tolerations = [...(spec.tolerations ?? []), ...daemonTolerations(spec.hostNetwork)];
  const eligible = snapshot.nodes.filter(
    (node) => unmet(node).length === 0 && untolerated(node.taints, tolerations).length === 0,
  );
  const mayStay = (pod: Pod) => {
    const node = snapshot.node(pod.nodeName ?? '');
    const evicts = node && untolerated(node.taints, tolerations).some(({ effect }) => effect === 'NoExecute');
    return node && unmet(node).length === 0 && !evicts;
  };
  for (const pod of controller.pods) if (!mayStay(pod)) sandbox.remove(pod);
  const byNode = new Map(controller.pods.map((pod) => [pod.nodeName, pod]));
  const { type, rollingUpdate } = workload.spec?.updateStrategy ?? {};
  const surges = countOrPercent(rollingUpdate?.maxSurge ?? 0, eligible.length, Math.ceil) > 0;
  const isOutdated = (node: Node) => {
    const pod = byNode.get(node.name);
    return pod !== undefined && !controller.isCurrent(pod) && type !== 'OnDelete';
  };
  const due = [...eligible.filter((node) => !byNode.has(node.name)), ...eligible.filter(isOutdated)].reverse();
  const wanted = due.length;
  const restarts = due.filter((node) => byNode.get(node.name)?.ready).length;
  const serving = servingAmong(controller.pods);
  const replicas = new Map<string | undefined, Replica>();
  const queue = new ReplicaQueue(Number.POSITIVE_INFINITY);

  const retire = (nodeName: string | undefined) => {
    const previous = byNode.get(nodeName);
    if (previous) sandbox.remove(previous);
  };
  const advance = () => {
    const replica = queue.step();
    if (replica?.stage === 'running') retire(replica.record?.nodeName);
    return replica !== undefined;
  };
  const begin = () => {
    const node = due.pop();
    if (!node) return false;
    if (!surges) retire(node.name);
    const identity = { ...identityFor(workload, sandbox.nextSuffix()), daemonNode: node.name };
    const replica = new Replica(controller.make(identity), sandbox, { node });
    replicas.set(node.name, replica);
    if (replica.finish()) retire(node.name);
    else queue.add(replica);
    return true;
  };

  return {
    step: () => begin() || advance(),
    lose({ nodeName }) {
      const node = eligible.find(({ name }) => name === nodeName);
      const replica = replicas.get(nodeName);
      if (replica) queue.delete(replica);
      if (node && !due.includes(node)) due.push(node);
    },
    outcome: () => ({
      complete: wanted > 0 && queue.size === 0,
      nodes: nodesOf([...replicas.values()]),
      wanted,
      desired: eligible.length,
      placed: eligible.length - queue.waiting.filter(({ record }) => !record).length,
      leftOver: queue.waiting,
      restarts,
      fewestServing: restarts > 0 && !surges ? serving - 1 : serving,
    }),
  };
}
