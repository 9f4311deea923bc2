import { count, list, NOTHING, say } from '../../../model/text.js';
import { driversNamedBy, expressionsOf } from '../../filters/device-selectors.js';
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
    const { snapshot } = context;
    const blocked = blockedByDevices(context, 'no-driver');
    if (!blocked[0] || blockedByDevices(context, 'no-match', 'selector-fails').length > 0) return undefined;
    const { name, demand } = blocked[0].blocker;
    const deviceClass = snapshot.tables.deviceClasses.get(name);
    const [driver] = driversNamedBy(expressionsOf(deviceClass?.spec ?? {}));
    const published = inventoryOf(snapshot).all;
    const elsewhere = demand?.ofClass.size ?? 0;
    const others = [...new Set(published.map((device) => device.driver))].sort();
    const request = demand?.source.includes('/')
      ? say`requests ${demand.source}, which DeviceClass ${name} serves through DRA`
      : say`claims a device of class ${name}`;
    const who = driver ? say`the driver ${driver} publishes no such device` : say`no driver publishes such a device`;
    const detail =
      elsewhere > 0
        ? say`There ${elsewhere === 1 ? say`is` : say`are`} ${count(elsewhere, 'such device')} on nodes that other rules close to the pod.`
        : driver && others.includes(driver)
          ? say`The driver's devices do not pass the other selectors of the class.`
          : others.length > 0
            ? say`The cluster's ResourceSlices come only from ${list(others, 3)}.`
            : say`The cluster has no ResourceSlice with a device: the driver is not running, or finds no hardware.`;
    return {
      variant: elsewhere > 0 ? 'incidental' : undefined,
      summary: say`The pod ${request}, and ${who}${elsewhere > 0 ? say` on the nodes open to it` : NOTHING}.`,
      chain: [say`A claim can be allocated only devices that a driver lists in a ResourceSlice.`, detail],
      proposals:
        elsewhere > 0 ? [] : [advise(say`Run the driver for ${driver ?? name} on a node that has the hardware`)],
    };
  },
};
