import { nodeRef, podRef } from '../../../model/reference.js';
import { duration, kinded, say, within } from '../../../model/text.js';
import type { ContainerFault } from '../../facts/kubelet/faults.js';
import { containerFault } from '../../facts/kubelet/faults.js';
import type { Pull } from '../../facts/kubelet/pull.js';
import { parseImage, pullAhead } from '../../facts/kubelet/pull.js';
import { waitUntil } from '../../facts/kubelet/wait.js';
import { containerWords, nodeWords } from '../../facts/kubelet/words.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { imageWords } from './pull.js';

const USUAL_PULL = 20 * 60_000;
/** Behind another pod's pull, the pod's own has not even begun, so patience runs out sooner. */
const USUAL_QUEUE = 5 * 60_000;

async function queued(context: CauseContext, fault: ContainerFault, own: Pull): Promise<Finding | undefined> {
  const { pod, now } = context;
  const ahead = await pullAhead(context, own);
  if (!ahead) return undefined;
  const node = nodeWords(pod);
  const other = within(ahead.pod.namespace, say`${ahead.image} for ${kinded(podRef(ahead.pod))}`);
  const deadline = ahead.since + USUAL_QUEUE;
  return {
    summary: say`The ${imageWords(fault)} is probably queued behind another pod's download on ${node}, which has not ended after ${duration(now - ahead.since)}. By default a node pulls one image at a time.`,
    chain: [
      say`The pod has waited ${duration(now - own.since)} for its image, and nothing has failed.`,
      say`Before that, the node began to pull ${other}.`,
    ],
    root: nodeRef(pod.spec.nodeName ?? ''),
    ...waitUntil(context, 'image-pull', deadline),
    proposals:
      now < deadline
        ? []
        : [
            advise(say`Find out why the earlier pull on ${node} does not end, or move this pod to another node`),
            advise(say`Let the kubelet pull side by side, with ${'serializeImagePulls: false'}`),
          ],
  };
}

export const imagePulling: CauseDefinition = {
  code: 'image-pulling',
  meaning: "The node is downloading an image and nothing has failed, or the pull is queued behind another pod's.",
  cure: "Wait. Past 20 minutes, or 5 in the queue, look at the registry, the node's bandwidth and the pull ahead.",
  stages: ['starting'],
  async find(context) {
    const { pod, now } = context;
    const fault = containerFault(context, 'pulling');
    if (!fault) return undefined;
    const { since = now, container } = fault;
    const image = container.image ?? '';
    const slow = now > since + USUAL_PULL;
    const node = nodeWords(pod);
    return (
      (await queued(context, fault, { image, since, isDone: false })) ?? {
        summary: slow
          ? say`The pull of the ${imageWords(fault)} onto ${node} has neither finished nor failed, and is taking unusually long.`
          : say`The ${imageWords(fault)} is still being pulled onto ${node}, and nothing has failed.`,
        chain: [say`The pull for ${containerWords(fault)} began ${duration(now - since)} ago.`],
        ...waitUntil(context, 'image-pull', since + USUAL_PULL),
        proposals: slow
          ? [advise(say`Check registry ${parseImage(image).registry}, and the bandwidth of ${node}`)]
          : [],
      }
    );
  },
};
