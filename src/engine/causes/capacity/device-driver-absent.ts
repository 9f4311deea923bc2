import { count, list, NOTHING, say } from '../../../model/text.js';
import { selectionOf } from '../../filters/device-claims.js';
import { inventoryOf } from '../../filters/devices.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { blockedByDevices } from './device-blockers.js';

export const deviceDriverAbsent: CauseDefinition = {
  code: 'device-driver-absent',
  meaning: 'No ResourceSlice offers a device of the class that the pod claims, on any node open to it.',
  cure: 'Run the device driver on a node that has the hardware, and let the pod go there.',
  stages: ['unscheduled'],
  find(context) {
    const { tables } = context.snapshot;
    const blocked = blockedByDevices(context, 'no-driver');
    if (!blocked[0] || blockedByDevices(context, 'devices-taken').length > 0) return undefined;
    const { name } = blocked[0].blocker;
    const deviceClass = tables.deviceClasses.get(name);
    const driver = deviceClass && selectionOf({ deviceClassName: name }, deviceClass).driver;
    const published = inventoryOf(tables.resourceSlices.all()).all;
    const elsewhere = published.filter((device) => !driver || device.driver === driver).length;
    const others = [...new Set(published.map((device) => device.driver))].sort();
    const who = driver ? say`the driver ${driver} publishes none` : say`no driver publishes any`;
    const detail =
      elsewhere > 0
        ? say`There ${elsewhere === 1 ? say`is` : say`are`} ${count(elsewhere, 'such device')} on nodes that other rules close to the pod.`
        : others.length > 0
          ? say`The cluster's ResourceSlices come only from ${list(others, 3)}.`
          : say`The cluster has no ResourceSlice with a device: the driver is not running, or finds no hardware.`;
    return {
      variant: elsewhere > 0 ? 'incidental' : undefined,
      summary: say`The pod claims a device of class ${name}, and ${who}${elsewhere > 0 ? say` on the nodes open to it` : NOTHING}.`,
      chain: [say`A claim can be allocated only devices that a driver lists in a ResourceSlice.`, detail],
      proposals:
        elsewhere > 0 ? [] : [advise(say`Run the driver for ${driver ?? name} on a node that has the hardware`)],
    };
  },
};
