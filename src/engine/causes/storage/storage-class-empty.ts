import { named, say } from '../../../model/text.js';
import { claimsInState } from '../../facts/claim-state.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { claimFinding } from './claim-finding.js';
import { classProposals, fallbackClass } from './class-choice.js';
import { classesLink } from './classes.js';

export const storageClassEmpty: CauseDefinition = {
  code: 'storage-class-empty',
  meaning: 'The claim sets `storageClassName: ""`, which rules out the default class, and no classless volume is free.',
  cure: 'Recreate the claim with a class, or create a volume without one.',
  stages: ['unscheduled', 'starting'],
  async find(context) {
    const [state] = await claimsInState(context, 'class-empty');
    if (!state) return undefined;
    const { claim } = state;
    const { meant, links } = fallbackClass(context, claim, 'relaxes');
    return claimFinding(context, claim, {
      summary: say`Claim ${named(claim)} sets ${'storageClassName'} to the empty string, which turns off the default class and all provisioning, and no volume without a class is free.`,
      links: [
        say`Unlike an absent field, ${'storageClassName: ""'} asks for an existing volume that has no class, and none is free.`,
        ...links,
        classesLink(context.snapshot),
      ],
      proposals: [
        ...(await classProposals(context, claim, meant)),
        advise(say`Create a PersistentVolume without a class for claim ${named(claim)}`),
      ],
    });
  },
};
