import type { ClusterEvent } from '../../../model/event.js';
import { kinded, plain, say, type Text } from '../../../model/text.js';
import { findCsiWorkloads } from '../../facts/addons/csi-workloads.js';
import { controllerFault } from '../../facts/addons/health.js';
import { claimStatesOf } from '../../facts/claim-state.js';
import { complaintsOf } from '../../facts/config-references.js';
import { eventEvidence, gist, nodeWords, volumeFailures, volumeNamedIn } from '../../facts/kubelet.js';
import { driverOfSource } from '../../filters/in-tree.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

const UNREGISTERED = /not found in the list of registered CSI drivers|does not contain driver/;
/** The kubelet's summing up, which names no reason. */
const TIME_OUT =
  /^Unable to (attach or mount|mount) volumes.*(timed out waiting for the condition|context (deadline exceeded|canceled))$/s;

/** What is wrong, and its cure. The first match wins. */
const READINGS: [RegExp, Text, Text][] = [
  [
    /NodeAffinity check failed/,
    say`the volume belongs to another node or zone`,
    say`Run the pod where its volume is, without ${'nodeName'}`,
  ],
  [
    /helper program|unknown filesystem type|mount\.\w+: (command )?not found/,
    say`the node lacks the mount helper for its file system`,
    say`Install the client on the nodes, such as ${'nfs-common'} or ${'cifs-utils'}`,
  ],
  [
    /access denied by server|mount error\(13\)/,
    say`the file server denies access`,
    say`Allow the node in the server's exports, or correct the credentials`,
  ],
  [
    /(Failed to resolve|could not resolve address)/,
    say`the node cannot resolve the file server's name`,
    say`Correct the server's name: the node does not use the cluster's DNS`,
  ],
  [
    /mount\.\w+: (Connection (timed out|refused)|No route|Network is unreachable)/,
    say`the node cannot reach the file server`,
    say`Open the way from the node to the file server`,
  ],
  [
    /fsck|bad superblock|structure needs cleaning/i,
    say`its file system is damaged or of another type`,
    say`Take a snapshot, then repair the file system or correct ${'fsType'}`,
  ],
  [
    /InvalidVolume\.NotFound|(volume|disk)\b[^:]{0,80}(not found|does not exist)/i,
    say`the disk behind it was not found`,
    say`Restore the disk at the storage provider`,
  ],
  [
    /UnauthorizedOperation|not authorized|AuthorizationFailed/,
    say`the driver lacks a permission at the provider`,
    say`Grant the driver that permission`,
  ],
  [
    /AttachmentLimitExceeded|maximum number of (data )?disks|maximum_persistent_disks/i,
    say`the machine can take no more disks`,
    say`Lower the driver's attach limit to what the machine allows`,
  ],
];

/** The kubelet puts the command line first, and the reason last. */
const pointOf = (message: string) => message.replace(/^.*\bOutput: (?=\S)/s, '');

async function attacherDown(context: CauseContext, event: ClusterEvent, volume: string): Promise<Finding | undefined> {
  const driver = driverOfSource(context.snapshot.tables.volumes.get(volume)?.spec);
  if (!driver || event.reason !== 'FailedAttachVolume') return undefined;
  const copies = (await findCsiWorkloads(context, driver)).controllers.map(({ workload }) => workload);
  const fault = await controllerFault(context, copies, say`Assumes that ${driver} attaches the volume once it runs.`);
  return (
    fault && {
      variant: 'dependency',
      summary: say`Volume ${volume} is not attached because the controller of ${driver} is not running: ${kinded(fault.workload)} ${fault.state}.`,
      chain: [
        say`Attaching fails with ${gist(event.message)}.`,
        say`${kinded(fault.workload)} attaches that driver's volumes, and has no ready pod.`,
        ...fault.chain,
      ],
      root: fault.root,
      waiting: fault.waiting,
      proposals: fault.proposals,
    }
  );
}

export const volumeMountFailed: CauseDefinition = {
  code: 'volume-mount-failed',
  meaning: 'A volume cannot be attached to the node or mounted there, for a reason that has no code of its own.',
  cure: "Act on the quoted message. Where the driver's controller is down, it is diagnosed too.",
  stages: ['starting'],
  async find(context) {
    // A claim without a volume has a cause of its own.
    if ((await claimStatesOf(context)).length > 0) return undefined;
    const failures = volumeFailures(context);
    const explained = complaintsOf(context).map(({ message }) => message);
    const specific = failures.filter(({ message }) => !TIME_OUT.test(message));
    const event =
      specific.length > 0
        ? specific.find(({ message }) => !explained.includes(message) && !UNREGISTERED.test(message))
        : failures[0];
    if (!event) return undefined;
    const volume = volumeNamedIn(event.message) ?? /unmounted volumes=\[([^\]]+)\]/.exec(event.message)?.[1] ?? '';
    const down = await attacherDown(context, event, volume);
    if (down) return down;
    const words = gist(pointOf(event.message));
    const [, reading, cure] =
      READINGS.find(([pattern]) => pattern.test(event.message.replace(/^.*?for volume "[^"]*"/, ''))) ?? [];
    const step = plain(event.reason === 'FailedAttachVolume' ? 'attached to' : 'mounted on');
    const what = say`${volume ? say`Volume ${volume}` : say`A volume`} cannot be ${step} ${nodeWords(context.pod)}`;
    return {
      summary: say`${what}: ${reading ?? (specific.length > 0 ? words : say`the kubelet timed out, and gives no reason`)}.`,
      chain: [say`No container can start before its volumes are mounted.`, say`It fails with ${words}.`],
      evidence: [eventEvidence(event)],
      proposals: [
        advise(cure ?? say`Read the logs of the volume's driver and of the kubelet on ${nodeWords(context.pod)}`),
      ],
    };
  },
};
