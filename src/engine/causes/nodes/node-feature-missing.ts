import { list, say, the } from '../../../model/text.js';
import { blockedBy } from '../../facts/placement.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

export const nodeFeatureMissing: CauseDefinition = {
  code: 'node-feature-missing',
  meaning:
    'The pod uses a feature that the nodes do not list in `status.declaredFeatures`: their kubelets are older than the control plane, or have its gate off.',
  cure: 'Upgrade the nodes or switch the feature gate on, or stop using the feature.',
  stages: ['unscheduled'],
  find({ placement }) {
    const blocked = blockedBy(placement.nearest, 'NodeDeclaredFeatures');
    const feature = blocked[0]?.by[0]?.feature;
    if (!feature) return undefined;
    const { name, field, defaultSince } = feature;
    const nodes = blocked
      .filter(({ by }) => by.some((blocker) => blocker.feature === feature))
      .map(({ node }) => node.name);
    return {
      summary: say`The pod's ${field} needs the kubelet feature ${name}, which is missing on ${the(nodes.length, 'node')} that could otherwise take it.`,
      chain: [
        say`It is not in ${'status.declaredFeatures'} on ${list(nodes, 3)}.`,
        defaultSince
          ? say`Kubelets declare it from 1.${defaultSince}, unless its feature gate is off.`
          : say`A node declares it only if its kubelet has that feature gate on and its container runtime supports it.`,
      ],
      proposals: [
        advise(
          defaultSince
            ? say`Upgrade ${list(nodes, 2)} to Kubernetes 1.${defaultSince} or later, with the feature gate on`
            : say`Switch on the kubelet's feature gate ${name} on a node whose runtime supports it`,
        ),
        advise(say`Stop using ${field}, if the pod can do without it`),
      ],
    };
  },
};
