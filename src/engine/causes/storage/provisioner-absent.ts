import { refOf } from '../../../model/reference.js';
import { kinded, list, named, say } from '../../../model/text.js';
import { isHostedDriver } from '../../integrations/index.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { claimFinding } from './claim-finding.js';
import { classProposals, fallbackClass } from './class-choice.js';
import { provisioning } from './provisioning.js';

export const provisionerAbsent: CauseDefinition = {
  code: 'provisioner-absent',
  meaning: "The class's provisioner, or the CSI driver that took over an in-tree one, is not installed.",
  cure: 'Install the driver, or move the claim to a class whose driver is there.',
  stages: ['unscheduled', 'starting'],
  async find(context) {
    const state = await provisioning(context, 'absent');
    if (!state) return undefined;
    const { claim, storageClass, driver, links } = state;
    const installed = context.snapshot.tables.csiDrivers.all().map(({ metadata }) => metadata.name);
    const hosted = installed.find((name) => isHostedDriver(name) && name.split('.')[0] === driver.split('.')[0]);
    const { meant } = fallbackClass(context, claim, 'drops');
    const other = meant?.name === storageClass.metadata.name ? undefined : meant;
    return claimFinding(context, claim, {
      summary: say`Claim ${named(claim)} waits for ${driver} to provision its volume, and that provisioner is not installed. ${kinded(storageClass)} depends on it.`,
      links: [
        ...links,
        say`No workload runs ${driver}, no CSIDriver or node registers it, and it has never answered the claim.`,
        ...(installed.length > 0 ? [say`The installed CSI drivers: ${list(installed)}.`] : []),
      ],
      root: refOf(storageClass),
      proposals: [
        advise(
          hosted
            ? say`Use a StorageClass with the provisioner ${hosted}, which this cluster has in place of ${driver}`
            : say`Install ${driver}`,
        ),
        ...(await classProposals(context, claim, other)),
      ],
    });
  },
};
