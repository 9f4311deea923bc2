import { say } from '../../../model/text.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { blockedByDevices } from './device-blockers.js';

export const deviceSelectorsConflict: CauseDefinition = {
  code: 'device-selectors-conflict',
  meaning: "A resource claim's selector and its DeviceClass ask for different drivers, so no device can match both.",
  cure: 'Recreate the claim with the class of the driver that it wants, or without its own test of the driver.',
  stages: ['unscheduled'],
  find(context) {
    const blocked = blockedByDevices(context, 'drivers-conflict');
    if (!blocked[0]) return undefined;
    const { name } = blocked[0].blocker;
    return {
      summary: say`The pod's request for a device of class ${name} selects two different drivers, and no device has both.`,
      chain: [
        say`A device has to pass the selectors of the class and those of the claim.`,
        say`For class ${name} they compare ${'device.driver'} with different names.`,
      ],
      proposals: [advise(say`Recreate the claim, or its template, with selectors that agree with class ${name}`)],
    };
  },
};
