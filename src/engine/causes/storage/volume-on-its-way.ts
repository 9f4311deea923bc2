import { lastWriteTo } from '../../../model/raw.js';
import { named, say } from '../../../model/text.js';
import { claimsInState } from '../../facts/claim-state.js';
import type { CauseDefinition } from '../cause.js';
import { claimFinding, USUAL_BINDING } from './claim-finding.js';
import { provisioning } from './provisioning.js';

export const volumeOnItsWay: CauseDefinition = {
  code: 'volume-on-its-way',
  meaning: "The claim's volume is being provisioned or bound, and nothing has failed.",
  cure: 'Wait.',
  stages: ['unscheduled', 'starting'],
  async find(context) {
    const state = await provisioning(context, 'under-way');
    if (state) {
      return claimFinding(context, state.claim, {
        waiting: 'provisioning',
        summary: say`A volume for claim ${named(state.claim)} is being provisioned by ${state.driver}.`,
        deadline: state.deadline,
        dismisses: state.outdated,
        links: state.links,
      });
    }
    const [binding] = await claimsInState(context, 'binding');
    return (
      binding &&
      claimFinding(context, binding.claim, {
        waiting: 'provisioning',
        summary: say`Volume ${named(binding.volume)} fits claim ${named(binding.claim)}, and Kubernetes has yet to bind them.`,
        deadline: Math.max(lastWriteTo(binding.claim), lastWriteTo(binding.volume)) + USUAL_BINDING,
        links: [say`Binding takes seconds while kube-controller-manager runs.`],
      })
    );
  },
};
