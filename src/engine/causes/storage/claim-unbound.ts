import { named, quote, say } from '../../text.js';
import type { CauseDefinition } from '../cause.js';
import { eventsAbout } from './provisioning.js';
import { troubles } from './troubles.js';
import { claimFinding } from './words.js';

const WAITS_FOR_ITS_POD = ['WaitForFirstConsumer', 'WaitForPodScheduled'];

export const claimUnbound: CauseDefinition = {
  code: 'claim-unbound',
  meaning: 'The claim has no volume, and the identity in use may not read the volumes or classes that would say why.',
  cure: "Act on the claim's quoted event, or ask again with the right to list PersistentVolumes and StorageClasses.",
  stages: ['unscheduled', 'starting'],
  async find(investigation) {
    for (const { claim } of await troubles(investigation, 'unreadable')) {
      const events = await eventsAbout(investigation, claim);
      const event = events.find(({ warning }) => warning) ?? events[0];
      if (WAITS_FOR_ITS_POD.includes(events[0]?.reason ?? '') && investigation.stage === 'unscheduled') continue;
      const said = event ? say`Kubernetes says ${quote(event.message)}.` : say`It has no event that says why.`;
      return claimFinding(investigation, claim, {
        rank: event ? 'symptom' : 'secondary',
        summary: say`Claim ${named(claim)} is not bound to a volume. ${said}`,
        links: [said, say`The volumes or classes that would tell more could not be read.`],
      });
    }
    return undefined;
  },
};
