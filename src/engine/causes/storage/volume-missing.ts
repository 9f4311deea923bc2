import { similarNames } from '../../../model/near-miss.js';
import { NOTHING, named, say } from '../../../model/text.js';
import { claimsInState } from '../../facts/claim-state.js';
import { isBound } from '../../filters/claims.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { claimFinding } from './claim-finding.js';

export const volumeMissing: CauseDefinition = {
  code: 'volume-missing',
  meaning: "The PersistentVolume in the claim's `volumeName` does not exist: it was deleted, or never created.",
  cure: 'Create the PersistentVolume for the disk that holds the data, or recreate the claim.',
  stages: ['unscheduled', 'starting'],
  async find(context) {
    const [state] = await claimsInState(context, 'volume-missing');
    if (!state) return undefined;
    const { claim } = state;
    const name = claim.spec?.volumeName ?? '';
    const free = context.snapshot.tables.volumes.all().filter(({ status }) => status?.phase === 'Available');
    const { likeliest } = similarNames(
      name,
      free.map(({ metadata }) => metadata.name),
    );
    const lost = isBound(claim);
    return claimFinding(context, claim, {
      summary: lost
        ? say`Claim ${named(claim)} is lost: it was bound to PersistentVolume ${name}, which no longer exists.`
        : say`Claim ${named(claim)} names PersistentVolume ${name}, which does not exist.${likeliest ? say` The similar ${likeliest} is free.` : NOTHING}`,
      links: [say`Its ${'volumeName'} is ${name}, so no other volume will do, and none is provisioned.`],
      proposals: [
        advise(say`Create PersistentVolume ${name} for the disk that holds the data`),
        advise(
          likeliest && !lost
            ? say`Create the claim again with ${`volumeName: ${likeliest}`}`
            : say`To start with an empty volume, create the claim again without ${'volumeName'}`,
        ),
      ],
    });
  },
};
