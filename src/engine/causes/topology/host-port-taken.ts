import { labelOf } from '../../../model/labels.js';
import { agree, every, kinded, list, plain, say, within } from '../../../model/text.js';
import { nodeNames } from '../../facts/addons/names.js';
import { blockedBy } from '../../facts/placement.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { ownersOfHolders } from './holders.js';

/** k3s and its relatives serve each LoadBalancer Service with helper pods that take its ports on every node. */
const SERVICE_LABEL = 'svccontroller.k3s.cattle.io/svcname';
const SERVICE_NAMESPACE_LABEL = 'svccontroller.k3s.cattle.io/svcnamespace';

export const hostPortTaken: CauseDefinition = {
  code: 'host-port-taken',
  meaning:
    'The pod needs a port on its node (`hostPort`, or any port under `hostNetwork`), and another pod holds it on every node that would do.',
  cure: 'Move one of the two to another port or other nodes, or add a node.',
  stages: ['unscheduled'],
  find(context) {
    const blocked = blockedBy(context.placement.nearest, 'NodePorts');
    const clashes = blocked.flatMap(({ by }) => by);
    const [first] = clashes;
    if (!first) return undefined;
    const numbers = [
      ...new Set(clashes.map(({ port }) => `${port.port}${port.protocol === 'TCP' ? '' : `/${port.protocol}`}`)),
    ];
    const ports = say`host ${agree(numbers.length, 'port', 'ports')} ${within(context.namespace, list(numbers))}`;
    const { owners, areReplicas } = ownersOfHolders(
      clashes.map(({ holder }) => holder),
      context,
    );
    const holders = areReplicas ? say`its own replicas` : list(owners.map(kinded), 2);
    const nodes = nodeNames(blocked.map(({ node }) => node));
    const [name, namespace = first.holder.namespace] = [SERVICE_LABEL, SERVICE_NAMESPACE_LABEL].map((key) =>
      labelOf(first.holder.labels, key),
    );
    const service = name ? { apiVersion: 'v1', kind: 'Service', namespace, name } : undefined;
    return {
      root: service ?? owners[0],
      summary: say`The pod needs ${ports}, already held by ${holders} on ${blocked.length === 1 ? say`${nodes}, the one node` : every(blocked.length, 'node')} where it would fit.`,
      chain: [
        say`The pod asks for ${ports}${plain(context.pod.spec.hostNetwork ? ', since it uses the host network' : '')}; a node has each port once.`,
        say`On ${nodes} ${agree(numbers.length, 'it is', 'they are')} held by ${holders}.`,
        ...(service
          ? [say`Those are the helper pods of the LoadBalancer ${kinded(service)}, which has the same ports.`]
          : []),
      ],
      proposals: [
        advise(
          areReplicas
            ? say`Add a node for each further replica, or serve the port through a Service`
            : say`Move this workload or ${service ? kinded(service) : holders} to other ports or other nodes`,
        ),
      ],
    };
  },
};
