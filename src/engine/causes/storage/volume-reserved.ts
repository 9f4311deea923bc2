import { refOf } from '../../../model/reference.js';
import { named, plain, say } from '../../../model/text.js';
import { claimsInState } from '../../facts/claim-state.js';
import { claimRef } from '../../facts/volume-confinement.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { claimFinding } from './claim-finding.js';

export const volumeReserved: CauseDefinition = {
  code: 'volume-reserved',
  meaning: 'The claim names a PersistentVolume that is bound to, or reserved for, another claim.',
  cure: 'Use that claim, or give this one a volume of its own. A volume serves one claim, whatever its access mode.',
  stages: ['unscheduled', 'starting'],
  async find(context) {
    const [state] = await claimsInState(context, 'reserved');
    if (!state) return undefined;
    const { claim, volume } = state;
    const { namespace = '', name = '' } = volume.spec?.claimRef ?? {};
    const same = namespace === claim.metadata.namespace && name === claim.metadata.name;
    const holder = same ? say`an earlier claim of the same name` : say`claim ${named(claimRef(namespace, name))}`;
    const tie = plain(volume.status?.phase === 'Bound' ? 'already bound to' : 'reserved for');
    return claimFinding(context, claim, {
      summary: say`Claim ${named(claim)} names volume ${named(volume)}, which is ${tie} ${holder}.`,
      links: [
        say`Its ${'volumeName'} is ${volume.metadata.name}, whose ${'claimRef'} points at ${holder}.`,
        say`A volume serves one claim, whatever its access mode.`,
      ],
      root: refOf(volume),
      proposals: [
        advise(say`Give claim ${named(claim)} a PersistentVolume of its own, or mount the claim that holds this one`),
      ],
    });
  },
};
