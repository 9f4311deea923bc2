import { kinded, named, say } from '../../../model/text.js';
import { eventEvidence } from '../../facts/kubelet/words.js';
import type { CauseDefinition } from '../cause.js';
import { claimFinding } from './claim-finding.js';
import { provisioning } from './provisioning.js';
import { settlement } from './settle.js';

export const provisionerDown: CauseDefinition = {
  code: 'provisioner-down',
  meaning: "The controller that provisions the class's volumes has no ready pod. It is diagnosed too.",
  cure: 'Mend that controller; the claim is then provisioned by itself.',
  stages: ['unscheduled', 'starting'],
  async find(context) {
    const state = await provisioning(context, 'down');
    if (!state?.fault) return undefined;
    const { claim, driver, links, fault, failure } = state;
    const { settlesTo } = settlement([claim], context.snapshot);
    return claimFinding(context, claim, {
      waiting: fault.waiting,
      deadline: fault.deadline,
      summary: say`Claim ${named(claim)} gets no volume because its provisioner ${driver} is not running: ${kinded(fault.workload)} ${fault.state}.`,
      links: [...links, say`${kinded(fault.workload)} runs that provisioner, and has no ready pod.`, ...fault.chain],
      evidence: failure ? [eventEvidence(failure)] : [],
      root: fault.root,
      proposals: fault.proposals.map((proposal) => ({ settlesTo, ...proposal })),
    });
  },
};
