import type { ClusterEvent } from '../../../model/event.js';
import { kinded, plain, say, type Text } from '../../../model/text.js';
import { findCsiWorkloads } from '../../facts/addons/csi-workloads.js';
import { controllerFault } from '../../facts/addons/health.js';
import { claimStatesOf } from '../../facts/claim-state.js';
import { volumeFault } from '../../facts/kubelet/setup.js';
import { gist, nodeWords } from '../../facts/kubelet/words.js';
import { driverOfSource } from '../../filters/in-tree.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { contentionOf } from './attachment.js';

/** What is wrong, and its cure. The first match wins. */
const READINGS: [RegExp, Text, Text][] = [
  [
    /NodeAffinity check failed/,
    say`the volume belongs to another node or zone`,
    say`Run the pod where its volume is, without ${'nodeName'}`,
  ],
  [
    /helper program|unknown filesystem type|mount\.\w+: (command )?not found/,
    say`the node lacks the mount helper, the client program for that kind of file system`,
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
    say`Start the file server, or open the way to it from the node`,
  ],
  [
    /mount\.\w+: .*(No such file or directory|reason given by server)/,
    say`the file server does not export that path`,
    say`Correct the volume's path, or create and export it on the server`,
  ],
  [
    /applyFSGroup failed|\b(l?chown|chmod) \/\S+: /,
    say`the ownership of its files cannot be changed to the pod's user or ${'fsGroup'}`,
    say`Correct or remove the pod's ${'fsGroup'} or ${'runAsUser'}, or let the node change ownership on that storage`,
  ],
  [
    /invalid path: .*(less than or equal to|must not)|file name too long/,
    say`the name of one of its files is too long or not allowed`,
    say`Correct the ${'path'} in the volume's ${'items'}`,
  ],
  [
    /no space left on device/,
    say`there is no space left for it on the node, or within the pod's memory limit`,
    say`Free disk space on the node, or raise the volume's ${'sizeLimit'} or the pod's memory limit`,
  ],
  [
    /failed to fetch token: serviceaccounts? "[^"]*" not found/,
    say`it holds the token of the pod's ServiceAccount, which no longer exists`,
    say`Create the ServiceAccount again, or name another in ${'serviceAccountName'}`,
  ],
  [
    /failed to sync \w+ cache|failed to fetch token/,
    say`the node cannot fetch its content from the API server`,
    say`Check the connection from the node to the API server`,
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

async function attacherDown(context: CauseContext, event: ClusterEvent, volume: string): Promise<Finding | undefined> {
  const driver = driverOfSource(context.snapshot.tables.volumes.get(volume)?.spec);
  if (!driver || event.reason !== 'FailedAttachVolume') return undefined;
  const copies = (await findCsiWorkloads(context, driver)).controllers.map(({ workload }) => workload);
  const fault = await controllerFault(
    context,
    copies,
    say`It assumes that ${driver} attaches the volume once it runs.`,
  );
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
  stages: ['starting', 'unhealthy'],
  async find(context) {
    // A claim without a volume has a cause of its own.
    if ((await claimStatesOf(context)).length > 0) return undefined;
    // A volume that another node holds has one too, where the holder can be found.
    const isTraced = (await contentionOf(context)) !== undefined;
    const fault = isTraced ? volumeFault(context, 'other') : volumeFault(context, 'other', 'held', 'time-out');
    if (!fault) return undefined;
    const { event, volume, problem } = fault;
    const down = await attacherDown(context, event, volume);
    if (down) return down;
    const words = gist(event.message);
    const [, reading, cure] =
      READINGS.find(([pattern]) => pattern.test(event.message.replace(/^.*?for volume "[^"]*"/, ''))) ?? [];
    const step = plain(event.reason === 'FailedAttachVolume' ? 'attached to' : 'mounted on');
    const what = say`${volume ? say`Volume ${volume}` : say`A volume`} cannot be ${step} ${nodeWords(context.pod)}`;
    return {
      summary: say`${what}: ${reading ?? (problem === 'time-out' ? say`the kubelet timed out, and gives no reason` : words)}.`,
      chain: [
        say`No container can start before its volumes are mounted.`,
        ...(reading || problem === 'time-out' ? [say`It fails with ${words}.`] : []),
        ...(problem === 'time-out' && context.pod.spec.securityContext?.fsGroup !== undefined
          ? [say`The pod sets ${'fsGroup'}, and changing the ownership of a volume with many files can take this long.`]
          : []),
      ],
      proposals: [
        advise(cure ?? say`Read the logs of the kubelet, and of any CSI plugin for it, on ${nodeWords(context.pod)}`),
      ],
    };
  },
};
