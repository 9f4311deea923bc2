import { nodeRef, podRef } from '../../../model/reference.js';
import { named, say } from '../../../model/text.js';
import { assignedAt } from '../../facts/kubelet/containers.js';
import { waitUntil } from '../../facts/kubelet/wait.js';
import { gist } from '../../facts/kubelet/words.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { contentionFinding, contentionOf } from './attachment.js';

/** Kubernetes waits six minutes for an unmount before it detaches by force. */
const USUAL_DETACH = 8 * 60_000;
const OUT_OF_SERVICE = 'node.kubernetes.io/out-of-service:NoExecute';

export const volumeHeldByNode: CauseDefinition = {
  code: 'volume-held-by-node',
  meaning: 'Multi-Attach: the volume is still attached to a node that is dead, or where its last pod has stopped.',
  cure: 'Wait for the detach. For a machine that is known to be off, taint its Node `node.kubernetes.io/out-of-service`.',
  stages: ['starting'],
  async find(context) {
    const contention = await contentionOf(context);
    if (!contention || (contention.holder && !contention.holder.terminating && !contention.nodeIsDead))
      return undefined;
    const { snapshot } = context;
    const { claim, volume, holder, nodeName, nodeIsDead } = contention;
    const where = nodeName ? say`node ${nodeName}` : say`another node`;
    const still = say`The volume of claim ${named(claim)} is still attached to ${where}`;
    const lingering = holder ? [say`Pod ${named(podRef(holder))} there has not been confirmed as stopped.`] : [];
    const root = nodeName ? nodeRef(nodeName) : undefined;
    if (nodeIsDead) {
      const exists = snapshot.node(nodeName ?? '') !== undefined;
      const state = exists ? say`is NotReady` : say`no longer exists`;
      return contentionFinding(context, contention, {
        variant: 'outage',
        summary: say`${still}, which ${state}, so it cannot be attached to this pod's node.`,
        links: [say`It is attached to ${where}, which ${state} and cannot confirm an unmount.`, ...lingering],
        root,
        proposals: [
          advise(
            exists
              ? say`Once the machine is known to be off, taint ${where} with ${OUT_OF_SERVICE}; on a live machine that can corrupt the data`
              : say`Detach the disk at the storage provider, then delete the stale VolumeAttachment of ${named(volume)}`,
          ),
        ],
      });
    }
    const error = snapshot.tables.volumeAttachments
      .by('volume', volume.metadata.name)
      .find(({ status }) => status?.detachError)?.status?.detachError?.message;
    const deadline = error === undefined ? assignedAt(context) + USUAL_DETACH : 0;
    const overdue = context.now > deadline;
    return contentionFinding(context, contention, {
      ...waitUntil(context, 'starting', deadline),
      summary: overdue
        ? say`${still} and does not detach, although no running pod needs it there.`
        : say`${still}, and is expected to detach within a few minutes.`,
      links: [
        say`It must first be detached from ${where}.`,
        ...lingering,
        ...(error ? [say`Detaching fails with ${gist(error)}.`] : []),
      ],
      root,
      proposals: overdue
        ? [advise(say`Check the VolumeAttachment of ${named(volume)}, and the log of its driver's controller`)]
        : [],
    });
  },
};
