import { nodeRef } from '../../../model/reference.js';
import { say } from '../../../model/text.js';
import { eventEvidence, gist, nodeWords, sandboxFailures } from '../../facts/kubelet.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

export const sandboxFailed: CauseDefinition = {
  code: 'sandbox-failed',
  meaning: "The node cannot create the pod's sandbox or set up its network, and nothing deeper is known.",
  cure: 'Act on the quoted message; it comes from the container runtime or the network plugin.',
  stages: ['starting'],
  find(context) {
    const { pod } = context;
    const [event] = sandboxFailures(context);
    if (!event) return undefined;
    const node = nodeWords(pod);
    const pauseImage = /sandbox image "([^"]+)"/.exec(event.message)?.[1];
    const network = event.reason === 'NetworkNotReady' || /network|\bcni\b/i.test(event.message);
    const runtime = pauseImage
      ? say`The container runtime on ${node} cannot pull its sandbox image ${pauseImage}`
      : say`The container runtime on ${node} cannot create the pod's sandbox`;
    const what = network && !pauseImage ? say`The network plugin on ${node} cannot set up the pod's network` : runtime;
    return {
      summary: say`${what}: ${gist(event.message)}.`,
      chain: [say`No container can start before the pod has its sandbox.`, say`${what}.`],
      evidence: [eventEvidence(event)],
      root: nodeRef(pod.spec.nodeName ?? ''),
      proposals: [
        advise(network ? say`Check the network plugin on ${node}` : say`Check the container runtime on ${node}`),
      ],
    };
  },
};
