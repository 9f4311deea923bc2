import type { Node } from '../../../model/node.js';
import { nodeRef, refOf } from '../../../model/reference.js';
import { formatTaint } from '../../../model/taints.js';
import { kinded, list, NOTHING, named, say } from '../../../model/text.js';
import type { DeviceBlocker } from '../../filters/blocker.js';
import { type DeviceTaint, holdersAmong, inventoryOf } from '../../filters/devices.js';
import { describeBlocker } from '../../node-report/index.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { blockedByDevices } from './device-blockers.js';

function outOfService(node: Node, { name, demand }: DeviceBlocker, taint: DeviceTaint): Finding {
  const { rule } = taint;
  const setter = rule ? kinded(rule) : say`their driver`;
  return {
    ...(rule && { root: refOf(rule) }),
    summary: say`The free devices of class ${name} on ${named(nodeRef(node.name))} are out of service: ${setter} has tainted them ${formatTaint(taint)}.`,
    chain: [
      say`A tainted device goes only to a request that tolerates the taint, and ${demand?.source ?? name} does not.`,
      say`The pod's own tolerations do not apply to devices.`,
    ],
    proposals: [
      advise(
        rule
          ? say`Delete ${kinded(rule)} once the devices are fit for use`
          : say`Repair or replace the devices on ${node.name}; the driver's log should say why it tainted them`,
      ),
    ],
  };
}

export const devicesTaken: CauseDefinition = {
  code: 'devices-taken',
  meaning:
    'No node has enough free devices for the resource claims of the pod: other claims hold them, they are tainted, or there are too few.',
  cure: 'Wait for a pod that holds one to end, stop one, or add a node with such devices. A taint goes when the device is repaired, or with its DeviceTaintRule.',
  stages: ['unscheduled'],
  find(context) {
    const { tables } = context.snapshot;
    const [tainted] = blockedByDevices(context, 'devices-tainted');
    if (tainted?.blocker.taint) return outOfService(tainted.node, tainted.blocker, tainted.blocker.taint);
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
      inventoryOf(context.snapshot)
        .on(node)
        .flatMap((device) => (blocker.demand?.matching.has(device) && holders.get(device.id)) || []),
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
