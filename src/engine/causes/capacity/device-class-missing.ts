import { nearestMiss } from '../../../model/near-miss.js';
import { kinded, list, say } from '../../../model/text.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { blockedByDevices } from './device-blockers.js';

export const deviceClassMissing: CauseDefinition = {
  code: 'device-class-missing',
  meaning: "One of the pod's resource claims asks for a DeviceClass that does not exist.",
  cure: "Install the device driver, which brings its classes, or recreate the claim with the right class. A claim's spec cannot be changed.",
  stages: ['unscheduled'],
  find(context) {
    const blocked = blockedByDevices(context, 'class-missing');
    if (!blocked[0]) return undefined;
    const { name } = blocked[0].blocker;
    const ref = { apiVersion: 'resource.k8s.io/v1', kind: 'DeviceClass', name };
    const classes = context.snapshot.tables.deviceClasses
      .all()
      .map(({ metadata }) => metadata.name)
      .sort();
    const meant = nearestMiss(name, classes);
    const others =
      classes.length > 0
        ? say`The cluster has ${list(meant ? [meant] : classes, 3)}.`
        : say`The cluster has no device class at all.`;
    return {
      root: ref,
      summary: say`The pod's resource claim asks for ${kinded(ref)}, which does not exist. ${others}`,
      chain: [
        say`No device can be allocated to the pod's claim, on any node.`,
        say`Its ${'deviceClassName'} is ${name}. ${others}`,
      ],
      proposals: [
        advise(
          meant
            ? say`Recreate the claim, or its template, with the class ${meant}`
            : say`Install the driver that provides ${kinded(ref)}`,
        ),
      ],
    };
  },
};
