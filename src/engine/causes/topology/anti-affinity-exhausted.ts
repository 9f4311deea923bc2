import { formatSelector } from '../../../model/labels.js';
import { HOSTNAME_LABEL, ZONE_LABEL } from '../../../model/node.js';
import { agree, count, kinded, list, NOTHING, say, the } from '../../../model/text.js';
import { nodeNames } from '../../facts/addons/names.js';
import { valuesOf } from '../../facts/label-typos.js';
import { replicasWaiting } from '../../facts/node-demand.js';
import { familyOf } from '../../facts/owners/family.js';
import { isCustomKind } from '../../facts/owners/top-owner.js';
import { isHeldToItsNode } from '../../facts/volume-confinement.js';
import type { Blocker } from '../../filters/blocker.js';
import { domainWord } from '../../node-report/describe-blocker.js';
import { advise, type Proposal } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { editTerm, requiredTerms, softenTerm } from './affinity-terms.js';
import { MAX_EXAMINED, ownersOfHolders, podsOfWords } from './holders.js';
import { nearestObstacle } from './nearest-obstacle.js';

export const antiAffinityExhausted: CauseDefinition = {
  code: 'anti-affinity-exhausted',
  meaning:
    "The pod's required anti-affinity allows one matching pod in each node or zone, and every one that it could use has one already.",
  cure: 'Add a node or zone, or make the anti-affinity a preference.',
  stages: ['unscheduled'],
  runsInSimulation: true,
  async find(context) {
    const { placement, pod, workload, subject } = context;
    const isOwnRule = (blocker: Blocker) => blocker.reason === 'anti-affinity';
    const blocked = placement.nearest.filter(({ blockers }) => blockers.some(isOwnRule));
    const objections = blocked.slice(0, MAX_EXAMINED).flatMap(({ blockers }) => blockers.find(isOwnRule) ?? []);
    const index = objections[0]?.term ?? -1;
    const term = requiredTerms(pod.spec, 'podAntiAffinity')[index];
    if (!term) return undefined;
    const key = term.topologyKey;
    const nodes = blocked.map(({ node }) => node);
    const isPerNode = key === HOSTNAME_LABEL;
    const domains = isPerNode ? nodes.map(({ name }) => name) : valuesOf(key, nodes);
    const places =
      isPerNode || key === ZONE_LABEL
        ? the(domains.length, isPerNode ? 'node' : 'zone')
        : say`${the(domains.length, 'value')} of ${key}`;
    const { owners, areReplicas } = ownersOfHolders(
      objections.map(({ holder }) => holder),
      context,
    );
    const free = placement.intended.filter(
      ({ blockers }) => !blockers.some(({ reason }) => reason === 'anti-affinity'),
    );
    const obstacle = nearestObstacle(free, 'InterPodAffinity');
    const holders = areReplicas ? say`a replica` : podsOfWords(owners);
    const wanted =
      areReplicas && workload?.desired
        ? say` ${count(workload.desired, 'replica')} ${agree(workload.desired, 'is', 'are')} wanted.`
        : NOTHING;
    const waiting = areReplicas ? replicasWaiting(context) : 1;
    const more = waiting > 1 ? say`${count(waiting, 'node')}, one for each pod that is waiting` : say`a node`;
    const addNodes = isPerNode ? say`Add ${more}` : say`Add a node in another ${domainWord(key)}`;
    const soften = softenTerm('podAntiAffinity', index, term);
    // Its running pods keep the strict rule until their operator replaces them, so no simulation can show this to work.
    const operator =
      areReplicas && !workload && owners.some(isCustomKind) ? (await familyOf(context)).owner : undefined;
    const softenInOperator = operator && {
      ...advise(say`Make the anti-affinity a preference in ${kinded(operator)}, and have its running pods recreated`),
      warnings: soften.warnings,
    };
    const perNode: Proposal = {
      title: say`Keep the pods apart by node instead of by ${domainWord(key)}`,
      fidelity: 'relaxes',
      changes: [
        editTerm('podAntiAffinity', index, term, (edited) => Object.assign(edited, { topologyKey: HOSTNAME_LABEL })),
      ],
      warnings: [say`Several may then share a ${domainWord(key)}, and fail together.`],
    };
    return {
      root: subject,
      summary: say`Required anti-affinity allows one such pod per ${domainWord(key)}, and ${places} where the pod would fit already ${agree(domains.length, 'has', 'have')} ${holders}.${wanted}`,
      chain: [
        say`The pod's anti-affinity keeps it from any ${domainWord(key)} that has a pod with ${formatSelector(term.labelSelector)}.`,
        say`That rules out ${nodeNames(nodes)}, which ${agree(nodes.length, 'has', 'have')} ${holders}${isPerNode ? NOTHING : say` in ${list(domains, 3)}`}.`,
        obstacle
          ? say`It does not fit on ${the(free.length, 'other node')}: ${obstacle}.`
          : say`The pod can use no other node.`,
      ],
      proposals: [
        ...(isHeldToItsNode(context) ? [] : [advise(addNodes)]),
        ...(isPerNode ? [] : [perNode]),
        softenInOperator ?? soften,
      ],
    };
  },
};
