import { labelOf } from '../../../model/labels.js';
import { ZONE_LABEL } from '../../../model/node.js';
import { nodeRef } from '../../../model/reference.js';
import { count, NOTHING, say, type Text } from '../../../model/text.js';
import { setupOf } from '../../facts/kubelet/setup.js';
import { gist, nodeWords } from '../../facts/kubelet/words.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

const EXHAUSTION: { pattern: RegExp; source: Text; cure: Text }[] = [
  {
    pattern: /failed to assign an IP address|InsufficientFreeAddresses|InsufficientCidrBlocks|no available IP\/Prefix/i,
    source: say`The AWS VPC CNI takes addresses from the node's subnet: either that is used up, or the node's network interfaces hold no more.`,
    cure: say`Add addresses to the node's subnet (a secondary CIDR), or lower the node's maximum pods to what its interfaces hold`,
  },
  {
    pattern: /no IP addresses available in (range set|network)|range is full/i,
    source: say`The node's own pod range is used up: it is too small for its pods, or addresses of pods long gone were never released.`,
    cure: say`Release the leaked addresses on the node, or replace it with one that has a larger pod range`,
  },
  {
    pattern:
      /no (more )?(available|free) (IPs?|(IP )?address|affine blocks)|no (IPs?|(IP )?addresses) (are )?(available|left)|not enough IPs|(IPs?|address(es)?|pools?|range|CIDRs?|subnet)\b[\w ]{0,20}exhausted|IP_SPACE_EXHAUSTED|SubnetIsFull|out of (IP|address)|Assigned 0 out of|could not allocate IP in range/i,
    source: say`The pool or subnet that the network plugin draws on has no free address.`,
    cure: say`Enlarge the network plugin's address pool or subnet, or release its leaked addresses`,
  },
];

export const podAddressesExhausted: CauseDefinition = {
  code: 'pod-addresses-exhausted',
  meaning: 'The network plugin has no IP address left for the pod. The scheduler does not count addresses.',
  cure: 'Enlarge the subnet or pool, release leaked addresses, or lower the maximum pods of the node.',
  stages: ['starting', 'unhealthy'],
  find(context) {
    const { pod, snapshot } = context;
    const event = setupOf(context).sandbox;
    const kind = event && EXHAUSTION.find(({ pattern }) => pattern.test(event.message));
    if (!event || !kind) return undefined;
    const name = pod.spec.nodeName ?? '';
    const node = snapshot.node(name);
    const zone = labelOf(node?.labels, ZONE_LABEL);
    const allowed = node?.allocatable.pods;
    return {
      summary: say`The network plugin has run out of IP addresses for pods on ${nodeWords(pod)}${zone ? say` in zone ${zone}` : NOTHING}. ${kind.source}`,
      chain: [
        say`The pod gets no address: ${gist(event.message)}.`,
        ...(allowed && !snapshot.lacks('Pod')
          ? [
              say`The scheduler counts pods, not addresses: the node has ${count(snapshot.podsOn(name).length, 'pod')} and allows ${allowed}.`,
            ]
          : []),
      ],
      root: nodeRef(name),
      proposals: [advise(kind.cure)],
    };
  },
};
