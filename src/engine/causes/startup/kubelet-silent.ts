import { nodeRef } from '../../../model/reference.js';
import { duration, NOTHING, say } from '../../../model/text.js';
import { NODE_WARM_UP } from '../../facts/joining.js';
import { assignedAt, statesOf } from '../../facts/kubelet/containers.js';
import { gist, nodeWords } from '../../facts/kubelet/words.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

const PATIENCE = 2 * 60_000;

export const kubeletSilent: CauseDefinition = {
  code: 'kubelet-silent',
  meaning: "The pod's node is not Ready, or its kubelet has not taken up the pod.",
  cure: 'Bring the node back, or delete the Node once its machine is known to be off, so that its pods are replaced.',
  stages: ['starting', 'unhealthy', 'terminating'],
  find(context) {
    const { pod, snapshot, now, stage, events } = context;
    const node = snapshot.node(pod.spec.nodeName ?? '');
    if (!node) return undefined;
    const root = nodeRef(node.name);
    const trouble = node.troubles.find(({ type }) => type === 'Ready');
    if (!trouble) {
      const heard =
        pod.status?.startTime || statesOf(pod).length > 0 || events.some(({ source }) => source === 'kubelet');
      if (stage !== 'starting' || heard || now < assignedAt(context) + PATIENCE) return undefined;
      return {
        root,
        summary: say`The kubelet on ${nodeWords(pod)} has not taken up the pod, although the node does not report a fault.`,
        chain: [
          say`The pod was assigned to ${nodeWords(pod)} ${duration(now - assignedAt(context))} ago.`,
          say`Its kubelet has written no status and no event for it.`,
        ],
        proposals: [advise(say`Check or restart the kubelet on ${nodeWords(pod)}`)],
      };
    }
    const silent = trouble.status === 'Unknown';
    // A network plugin's own pod does without the network that it is there to provide.
    if (!silent && pod.spec.hostNetwork && /network/i.test(trouble.message ?? '')) return undefined;
    if (stage === 'starting' && now < node.createdAt + NODE_WARM_UP) {
      return {
        root,
        summary: say`The pod's ${nodeWords(pod)} joined the cluster ${duration(now - node.createdAt)} ago, and is not ready yet.`,
        chain: trouble.message ? [say`Its kubelet reports ${gist(trouble.message)}.`] : [],
        waiting: 'starting',
        deadline: node.createdAt + NODE_WARM_UP,
      };
    }
    const since = trouble.since === undefined ? NOTHING : say` for ${duration(now - trouble.since)}`;
    const state = silent
      ? say`its kubelet, the agent that runs pods there, has stopped reporting`
      : say`its kubelet reports ${gist(trouble.message ?? trouble.reason ?? 'NotReady')}`;
    const effect =
      { starting: say`cannot start`, terminating: say`cannot be confirmed as stopped` }[stage as string] ??
      say`counts as not ready`;
    return {
      root,
      // A kubelet that still reports may name a deeper fault, such as its network plugin.
      variant: silent ? 'outage' : undefined,
      summary: say`The pod ${effect} because its ${nodeWords(pod)} is NotReady: ${state}.`,
      chain: [
        say`The pod is assigned to ${nodeWords(pod)}, and only the kubelet there can act on it.`,
        say`That node has been NotReady${since}.`,
      ],
      proposals: [
        advise(
          silent
            ? say`Bring ${nodeWords(pod)} back, or delete the Node once its machine is known to be off`
            : say`Fix what the kubelet on ${nodeWords(pod)} reports, or drain the node`,
        ),
      ],
    };
  },
};
