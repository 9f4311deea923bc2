import { named, say } from '../../../model/text.js';
import { claimsInState } from '../../facts/claim-state.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { claimFinding } from './claim-finding.js';

export const claimNotOwned: CauseDefinition = {
  code: 'claim-not-owned',
  meaning: "The name that an ephemeral volume's claim must have is taken by a claim that the pod does not own.",
  cure: "Rename the pod's volume, or remove the other claim once its data is not needed.",
  stages: ['unscheduled', 'starting'],
  async find(context) {
    const [state] = await claimsInState(context, 'foreign');
    if (!state) return undefined;
    const { claim } = state;
    return claimFinding(context, claim, {
      summary: say`The pod's ephemeral volume needs a claim named ${named(claim)}, and one of that name exists that was not created for this pod.`,
      links: [
        say`An ephemeral volume's claim is named after the pod and the volume, and must be owned by that very pod.`,
      ],
      proposals: [advise(say`Rename the ephemeral volume, or remove claim ${named(claim)} if its data is not needed`)],
    });
  },
};
