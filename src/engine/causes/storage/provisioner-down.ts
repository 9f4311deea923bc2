import { kinded, named, say } from '../../../model/text.js';
import { fitChain } from '../../facts/addons/health.js';
import type { CauseDefinition } from '../cause.js';
import { eventEvidence } from '../startup/kubelet.js';
import { provisioning } from './provisioning.js';
import { settlement } from './settle.js';
import { claimFinding } from './words.js';

export const provisionerDown: CauseDefinition = {
  code: 'provisioner-down',
  meaning: "The controller that provisions the class's volumes has no ready pod. It is diagnosed too.",
  cure: 'Mend that controller; the claim is then provisioned by itself.',
  stages: ['unscheduled', 'starting'],
  async find(context) {
    const state = await provisioning(context, 'down');
    if (!state?.ailment) return undefined;
    const { claim, driver, links, ailment, failure } = state;
    const { settlesTo } = settlement([claim], context.snapshot);
    const finding = claimFinding(context, claim, {
      rank: 'root',
      holdsPod: true,
      waiting: ailment.waiting,
      summary: say`Claim ${named(claim)} gets no volume because its provisioner ${driver} is not running: ${kinded(ailment.workload)} ${ailment.state}.`,
      links: [
        ...links,
        say`${kinded(ailment.workload)} runs that provisioner, and has no ready pod.`,
        ...ailment.chain,
      ],
      evidence: failure ? [eventEvidence(failure)] : [],
      root: ailment.root,
      proposals: ailment.proposals.map((proposal) => ({ settlesTo, ...proposal })),
    });
    return { ...finding, chain: fitChain(finding.chain) };
  },
};
