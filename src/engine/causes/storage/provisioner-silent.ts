import { refOf } from '../../../model/reference.js';
import { named, say } from '../../../model/text.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { claimFinding } from './claim-finding.js';
import { provisioning } from './provisioning.js';

export const provisionerSilent: CauseDefinition = {
  code: 'provisioner-silent',
  meaning: 'The provisioner has had time, and has neither created the volume nor reported a failure.',
  cure: "Read the provisioner's log, and check its rights and its leader election.",
  stages: ['unscheduled', 'starting'],
  async find(context) {
    const state = await provisioning(context, 'silent');
    if (!state) return undefined;
    const { claim, storageClass, driver, links } = state;
    return claimFinding(context, claim, {
      summary: say`Claim ${named(claim)} waits for provisioner ${driver}, which is slow to provision its volume, and reports no failure.`,
      links: [...links, say`No failing controller was found for it; on a managed cluster it may run out of sight.`],
      root: refOf(storageClass),
      proposals: [advise(say`Check that the controller of ${driver} runs, and read its log`)],
    });
  },
};
