import { nodeRef } from '../../../model/reference.js';
import { kinded, list, NOTHING, named, say } from '../../../model/text.js';
import { holdersAmong, inventoryOf } from '../../filters/devices.js';
import { describeBlocker } from '../../node-report/index.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { blockedByDevices } from './device-blockers.js';

export const devicesTaken: CauseDefinition = {
  code: 'devices-taken',
  meaning:
    'No node has enough free devices for the resource claims of the pod: other claims hold them, or there are too few.',
  cure: 'Wait for a pod that holds one to end, stop one, or add a node with such devices.',
  stages: ['unscheduled'],
  find(context) {
    const { tables } = context.snapshot;
    const blocked = blockedByDevices(context, 'devices-taken');
    const largeEnough = blocked.filter(({ blocker: { devices } }) => devices && devices.total >= devices.needed);
    const [nearest] = (largeEnough.length > 0 ? largeEnough : blocked).sort(
      (a, b) =>
        (b.blocker.devices?.free ?? 0) - (a.blocker.devices?.free ?? 0) || a.node.name.localeCompare(b.node.name),
    );
    if (!nearest) return undefined;
    const { node, blocker } = nearest;
    const holders = holdersAmong(tables.resourceClaims.all());
    const claims = new Set(
      inventoryOf(tables.resourceSlices.all())
        .on(node)
        .flatMap(({ id }) => holders.get(id) ?? []),
    );
    const miss = say`${named(nodeRef(node.name))} ${describeBlocker(blocker)}`;
    const lack =
      largeEnough.length > 0
        ? say`The devices that the pod claims are taken by other claims`
        : say`The pod claims more devices than any node open to it has`;
    return {
      lacksRoom: largeEnough.length > 0,
      summary: say`${lack}: ${miss}.`,
      chain: [
        say`All the devices of a pod have to be within reach of one node.`,
        say`The nearest miss: ${miss}.`,
        ...(claims.size > 0 ? [say`Its devices are allocated to ${list([...claims].map(kinded), 3)}.`] : []),
      ],
      proposals: [
        advise(
          say`Add a node with ${blocker.devices?.needed ?? 1} or more devices of class ${blocker.name}${largeEnough.length > 0 ? say`, or stop a pod that holds one` : NOTHING}`,
        ),
      ],
    };
  },
};
