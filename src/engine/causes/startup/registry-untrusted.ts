import { say } from '../../../model/text.js';
import { nodeWords } from '../../facts/kubelet/words.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { imageWords, pullFault, pullFinding } from './pull.js';

function flawIn(message: string, registry: string) {
  if (/HTTP response to HTTPS/i.test(message)) {
    return [
      say`it speaks plain HTTP where the runtime expects HTTPS`,
      say`Serve ${registry} over TLS, or list it as insecure in the nodes' container runtime`,
    ] as const;
  }
  if (/expired|not yet valid/i.test(message)) {
    return [
      say`its TLS certificate has expired or is not valid yet`,
      say`Renew the certificate of ${registry}, or correct the node's clock`,
    ] as const;
  }
  if (/unknown authority/i.test(message)) {
    return [
      say`its TLS certificate is signed by an authority that the node does not know`,
      say`Add the certificate authority of ${registry} to the nodes' container runtime`,
    ] as const;
  }
  return [
    say`its TLS certificate is for another name, or is otherwise invalid`,
    say`Give ${registry} a certificate for that name`,
  ] as const;
}

export const registryUntrusted: CauseDefinition = {
  code: 'registry-untrusted',
  meaning: "The node does not accept the registry's TLS certificate, or the registry has no TLS.",
  cure: "Renew the certificate, or have the nodes' container runtime trust its authority.",
  stages: ['starting', 'unhealthy'],
  find(context) {
    const pull = pullFault(context, 'registry-untrusted');
    if (!pull) return undefined;
    const [flaw, cure] = flawIn(pull.message ?? '', pull.registry);
    return pullFinding(context, pull, {
      summary: say`The ${imageWords(pull)} cannot be pulled because ${nodeWords(context.pod)} does not trust registry ${pull.registry}: ${flaw}.`,
      links: [say`Trust is set in the node's container runtime; a pull secret does not change it.`],
      proposals: [advise(cure)],
    });
  },
};
