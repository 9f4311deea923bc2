import { formatSelector, labelOf } from '../../../model/labels.js';
import { podRef } from '../../../model/reference.js';
import { list, named, say } from '../../../model/text.js';
import { domainWord } from '../../node-report/describe-blocker.js';
import { advise, type Proposal } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { affinityTarget } from './affinity-target.js';
import { editTerm, softenTerm } from './affinity-terms.js';
import { heldByHelper } from './helper-pod.js';
import { nearestObstacle } from './nearest-obstacle.js';
import { keyMeantBy } from './topology-key.js';

export const podAffinityTargetBlocked: CauseDefinition = {
  code: 'pod-affinity-target-blocked',
  meaning:
    "The pods that this one must run beside are placed, but it cannot join them: their nodes are full or closed to it, or lack the term's topology label.",
  cure: 'Make room beside them, correct the topology key, or make the affinity a preference.',
  stages: ['unscheduled'],
  runsInSimulation: true,
  find(context) {
    const target = affinityTarget(context);
    const placed = target?.pods.filter((pod) => pod.nodeName) ?? [];
    if (!target || placed.length === 0) return undefined;
    const { snapshot, placement, subject } = context;
    const { term, index } = target;
    const key = term.topologyKey;
    const domains = new Set(placed.map((pod) => labelOf(snapshot.node(pod.nodeName ?? '')?.labels, key)));
    domains.delete(undefined);
    const beside = placement.all.filter(({ node }) => domains.has(labelOf(node.labels, key)));
    const obstacle = nearestObstacle(beside, 'InterPodAffinity');
    const held = obstacle && heldByHelper(placed, beside, obstacle, context);
    if (held) return held;
    const meant = obstacle ? undefined : keyMeantBy(key, snapshot);
    const why = obstacle ? say`it does not fit there: ${obstacle}` : say`their nodes have no label ${key}`;
    const mend: Proposal = meant
      ? {
          title: say`Use ${meant} as the affinity's topology key`,
          fidelity: 'corrects',
          changes: [editTerm('podAffinity', index, term, (edited) => Object.assign(edited, { topologyKey: meant }))],
        }
      : advise(obstacle ? say`Make room beside those pods` : say`Label their nodes with ${key}`);
    return {
      variant: obstacle ? undefined : 'typo',
      root: subject,
      summary: say`The pod's required affinity puts it beside pods with ${formatSelector(term.labelSelector)}, and ${why}.`,
      chain: [
        say`Its pod affinity requires the same ${domainWord(key)} as a pod with ${formatSelector(term.labelSelector)}.`,
        say`That leaves the nodes of ${list(
          placed.map((pod) => named(podRef(pod))),
          3,
        )}.`,
        say`But ${why}.`,
      ],
      proposals: [mend, softenTerm('podAffinity', index, term)],
    };
  },
};
