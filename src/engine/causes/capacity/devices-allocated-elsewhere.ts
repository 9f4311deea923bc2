import { nodeRef } from '../../../model/reference.js';
import { kinded, list, named, say } from '../../../model/text.js';
import { describeBlocker } from '../../node-report/index.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { blockedByDevices } from './device-blockers.js';

export const devicesAllocatedElsewhere: CauseDefinition = {
  code: 'devices-allocated-elsewhere',
  meaning:
    "The pod's ResourceClaim already has devices, and the nodes that can reach them are gone or closed to the pod.",
  cure: 'Make room on that node, or give each pod a claim of its own through a ResourceClaimTemplate.',
  stages: ['unscheduled'],
  find(context) {
    const { namespace, placement } = context;
    const blocked = blockedByDevices(context, 'allocated-elsewhere');
    if (!blocked[0]) return undefined;
    const ref = { apiVersion: 'resource.k8s.io/v1', kind: 'ResourceClaim', namespace, name: blocked[0].blocker.name };
    const home = placement.all.find(({ blockers }) => !blockers.some(({ reason }) => reason === 'allocated-elsewhere'));
    const where = home
      ? say`on ${named(nodeRef(home.node.name))}, which ${list(home.blockers.map(describeBlocker), 2)}`
      : say`that no present node can reach`;
    return {
      root: ref,
      summary: say`${kinded(ref)} ties the pod to devices ${where}.`,
      chain: [
        say`A claim keeps its devices while any pod uses it, and every pod that shares it has to run within their reach.`,
        say`${kinded(ref)} was allocated devices ${where}.`,
      ],
      proposals: [advise(say`Give each pod a claim of its own, through a ResourceClaimTemplate`)],
    };
  },
};
