import { nearestMiss } from '../../../model/near-miss.js';
import type { Claim, StorageClass } from '../../../model/raw.js';
import { NOTHING, named, say } from '../../../model/text.js';
import { claimsInState } from '../../facts/claim-state.js';
import { classNameOf } from '../../filters/claims.js';
import type { CauseContext } from '../../pipeline/context.js';
import { advise, type Proposal } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { claimFinding } from './claim-finding.js';
import { classProposals, fallbackClass } from './class-choice.js';
import { classesLink, usableClasses } from './classes.js';
import { withPeers } from './reclass.js';
import { settlement } from './settle.js';

/** The one cure for claims that cannot be recreated, and for those that a StatefulSet has yet to make. */
function copyClass(context: CauseContext, claim: Claim, original: StorageClass): Proposal {
  const object: StorageClass = { ...original, metadata: { name: classNameOf(claim) } };
  return {
    title: say`Create StorageClass ${classNameOf(claim)} as a copy of ${original.metadata.name}`,
    fidelity: 'relaxes',
    changes: [{ type: 'create', object }],
    ...settlement(withPeers(context, claim), context.snapshot.with({ put: [object] })),
  };
}

export const storageClassMissing: CauseDefinition = {
  code: 'storage-class-missing',
  meaning: 'The claim names a StorageClass that does not exist, and no volume has that class either.',
  cure: "Recreate the claim with a class that exists. A StatefulSet's claim template cannot change: create the class instead.",
  stages: ['unscheduled', 'starting'],
  async find(context) {
    const [state] = await claimsInState(context, 'class-missing');
    if (!state) return undefined;
    const { snapshot } = context;
    const { claim } = state;
    const name = classNameOf(claim);
    const near = nearestMiss(
      name,
      usableClasses(snapshot, claim).map(({ metadata }) => metadata.name),
    );
    const fallback = fallbackClass(context, claim, 'relaxes');
    const meant = near ? ({ name: near, fidelity: 'corrects' } as const) : fallback.meant;
    const proposals = await classProposals(context, claim, meant);
    const original = meant && snapshot.tables.storageClasses.get(meant.name);
    const patchable = proposals.some(({ changes }) => changes.length > 0);
    return claimFinding(context, claim, {
      summary: say`Claim ${named(claim)} asks for StorageClass ${name}, which does not exist.${near ? say` The similar ${near} does.` : NOTHING}`,
      links: [
        say`Its ${'storageClassName'} is ${name}, and there is no such class to provision it.`,
        ...fallback.links,
        classesLink(snapshot),
      ],
      proposals: [
        ...(original && !patchable ? [copyClass(context, claim, original)] : []),
        ...proposals,
        ...(original ? [] : [advise(say`Create StorageClass ${name}`)]),
      ],
    });
  },
};
