import type { Claim } from '../../../model/raw.js';
import type { Snapshot } from '../../../model/snapshot.js';
import { named, quote, say, type Text } from '../../../model/text.js';
import { claimsInState } from '../../facts/claim-state.js';
import { classNameOf, classOf } from '../../filters/claims.js';
import type { CauseDefinition } from '../cause.js';
import { claimFinding } from './claim-finding.js';
import { eventsAbout } from './provisioning.js';

const WAITS_FOR_ITS_POD = ['WaitForFirstConsumer', 'WaitForPodScheduled'];

/** Not yet a cause: a static volume that could not be read may carry the name without a class behind it. */
function absentClassOf(claim: Claim, snapshot: Snapshot): Text | undefined {
  if (claim.spec?.volumeName || !classNameOf(claim) || snapshot.lacks('StorageClass') || classOf(claim, snapshot))
    return undefined;
  return say`Its StorageClass ${classNameOf(claim)} does not exist, so only a volume made by hand could serve it.`;
}

export const claimUnbound: CauseDefinition = {
  code: 'claim-unbound',
  meaning: 'The claim has no volume, and the identity in use may not read the volumes or classes that would say why.',
  cure: "Act on the claim's quoted event, or ask again with the right to list PersistentVolumes and StorageClasses.",
  stages: ['unscheduled', 'starting'],
  async find(context) {
    for (const { claim } of await claimsInState(context, 'unreadable')) {
      const events = await eventsAbout(context, claim);
      const event = events.find(({ warning }) => warning) ?? events[0];
      if (WAITS_FOR_ITS_POD.includes(events[0]?.reason ?? '') && context.stage === 'unscheduled') continue;
      const said = event ? say`Kubernetes says ${quote(event.message)}.` : say`No event was found that says why.`;
      const absent = absentClassOf(claim, context.snapshot);
      return claimFinding(context, claim, {
        variant: event ? undefined : 'unconfirmed',
        summary: say`Claim ${named(claim)} is not bound to a volume. ${absent ?? said}`,
        links: [...(absent ? [absent] : []), said, say`The volumes or classes that would tell more could not be read.`],
      });
    }
    return undefined;
  },
};
