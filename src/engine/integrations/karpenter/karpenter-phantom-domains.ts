import { requireOfNodes } from '../../../model/node-affinity.js';
import { agree, kinded, list, plain, say } from '../../../model/text.js';
import type { CauseDefinition } from '../../causes/cause.js';
import { whyNewNode } from '../../facts/new-node.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise, editTemplate, type Proposal } from '../../proposals/proposal.js';
import { assessKarpenter } from './karpenter.js';
import type { PhantomSpread } from './phantom-domains.js';

function narrowDomains(spreads: readonly PhantomSpread[]): Proposal {
  const short = spreads.find(({ constraint, reachable }) => (constraint.minDomains ?? 1) > reachable.length);
  if (short) {
    const { constraint, phantoms } = short;
    return advise(
      say`Let a pool that the pod can use offer ${constraint.topologyKey} ${list(phantoms, 5, 'or')}, since ${'minDomains'} asks for more domains than it can reach`,
    );
  }
  const requirements = spreads.map(({ constraint, reachable }) => ({
    key: constraint.topologyKey,
    operator: 'In',
    values: reachable,
  }));
  const wording = requirements.map(({ key, values }) => `${key} in (${values.join(', ')})`);
  return {
    title: say`Require ${list(wording)} in the node affinity`,
    fidelity: 'corrects',
    changes: [
      editTemplate(({ spec }) => {
        for (const requirement of requirements) requireOfNodes(spec, requirement);
      }),
    ],
    assumption: say`Karpenter counts only the domains that the pod allows on the topology key itself, and then launches a node. Affinity on other labels does not narrow them.`,
    awaitsNodes: true,
    warnings: [say`The values then live in two places, the NodePools and this template, and must be changed together.`],
  };
}

async function find(context: CauseContext): Promise<Finding | undefined> {
  const karpenter = await assessKarpenter(context);
  if (karpenter?.state.type !== 'skewed') return undefined;
  const { spreads } = karpenter.state;

  const { constraint, counts, phantoms, reachable, sources } = spreads[0];
  const key = constraint.topologyKey;
  const tally = list(
    [...counts].map(([domain, pods]) => say`${domain} has ${pods}`),
    6,
  );
  const pools = list(
    sources.map(({ pool }) => pool.ref.name),
    3,
  );
  const origins = sources
    .slice(0, 4)
    .map(
      ({ pool, domains, objections }) =>
        say`${list(domains, 4)} ${agree(domains.length, 'comes', 'come')} from ${kinded(pool.ref)}, which ${objections[0]?.text ?? say`the pod cannot use`}.`,
    );
  return {
    summary: say`Karpenter adds no node: its spread over ${key} also counts the ${agree(phantoms.length, 'domain', 'domains')} ${list(phantoms)}, from ${agree(sources.length, 'a pool', 'pools')} that the pod cannot use (${pools}), so the skew can never even out.`,
    chain: [
      whyNewNode(context),
      say`Karpenter counts the domains of all pools, usable or not. Of the replicas, ${tally}.`,
      say`The pod can reach only ${list(reachable)}, and one more pod there exceeds ${'maxSkew'} ${plain(String(constraint.maxSkew))}.`,
      ...origins,
    ],
    ...karpenter.reports,
    root: context.subject,
    proposals: [narrowDomains(spreads)],
    autoscalerRefused: true,
  };
}

export const karpenterPhantomDomains: CauseDefinition = {
  code: 'karpenter-phantom-domains',
  meaning:
    'Karpenter spreads over the domains of all NodePools, even those that the pod cannot use. Their counts stay at zero, so no new node meets the spread constraint.',
  cure: 'Add node affinity on the topology key itself, in every term, limited to the values that the pod can reach.',
  stages: ['unscheduled'],
  find,
};
