import type { Text } from '../../../model/text.js';
import { say } from '../../../model/text.js';
import { nodeWords } from '../../facts/kubelet/words.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import type { FailedPull } from './pull.js';
import { imageWords, otherImages, pullFault, pullFinding } from './pull.js';

function obstacleIn(message: string) {
  if (/proxyconnect/.test(message)) return say`the node's proxy does not answer`;
  if (/no such host/i.test(message)) return say`its name does not resolve in DNS`;
  if (/lookup \S+( on \S+)?: /i.test(message)) return say`the node's DNS server does not answer`;
  if (/connection (refused|reset)/i.test(message)) return say`the connection is refused or cut`;
  return /unreachable|no route/i.test(message) ? say`there is no route to it` : say`the connection times out`;
}

function cureFor({ message = '', registry }: FailedPull, node: Text): Text {
  if (/proxyconnect/.test(message)) return say`Mend the proxy that the container runtime on ${node} uses`;
  if (/lookup \S+( on \S+)?: /.test(message))
    return say`Check the spelling of ${registry}, and the DNS server of ${node}`;
  return /connection refused/.test(message)
    ? say`Bring registry ${registry} back, or correct its address`
    : say`Restore the way from ${node} to registry ${registry}: a firewall, a proxy or NAT`;
}

export const registryUnreachable: CauseDefinition = {
  code: 'registry-unreachable',
  meaning: "The node gets no answer from the image's registry.",
  cure: "Check the registry's name and health, and the node's DNS, proxy, firewall and route to it.",
  stages: ['starting', 'unhealthy'],
  async find(context) {
    const pull = pullFault(context, 'registry-unreachable');
    if (!pull) return undefined;
    const node = nodeWords(context.pod);
    const obstacle = obstacleIn(pull.message ?? '');
    return pullFinding(context, pull, {
      summary: say`The ${imageWords(pull)} cannot be pulled because ${node} cannot reach registry ${pull.registry}: ${obstacle}.`,
      links: [say`The node itself makes this connection, so the pod's DNS settings and NetworkPolicies play no part.`],
      proposals: [advise(cureFor(pull, node)), ...(await otherImages(context, pull))],
    });
  },
};
