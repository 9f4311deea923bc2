import { say } from '../../../model/text.js';
import { nodeWords } from '../../facts/kubelet.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { failedPull, otherImages, pullFinding } from './pull.js';

function obstacleIn(message: string) {
  if (/no such host/i.test(message)) return say`its name does not resolve in DNS`;
  if (/lookup \S+( on \S+)?: /i.test(message)) return say`the node's DNS server does not answer`;
  if (/connection (refused|reset)/i.test(message)) return say`the connection is refused or cut`;
  if (/Bad Gateway|Service Unavailable/i.test(message)) return say`it answers with a server error`;
  return /unreachable|no route/i.test(message) ? say`there is no route to it` : say`the connection times out`;
}

export const registryUnreachable: CauseDefinition = {
  code: 'registry-unreachable',
  meaning: "The node gets no answer from the image's registry.",
  cure: "Check the registry's name and health, and the node's DNS, proxy, firewall and route to it.",
  stages: ['starting', 'unhealthy'],
  async find(context) {
    const pull = failedPull(context, 'unreachable');
    if (!pull) return undefined;
    const node = nodeWords(context.pod);
    const obstacle = obstacleIn(pull.message ?? '');
    return pullFinding(context, pull, {
      summary: say`Image ${pull.image} cannot be pulled because ${node} cannot reach registry ${pull.registry}: ${obstacle}.`,
      links: [say`The node itself makes this connection, so the pod's DNS settings and NetworkPolicies play no part.`],
      proposals: [
        advise(say`Restore the way from ${node} to ${pull.registry}: DNS, proxy, firewall or NAT`),
        ...(await otherImages(context, pull)),
      ],
    });
  },
};
