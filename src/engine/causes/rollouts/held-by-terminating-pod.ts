import { found } from '../../../model/lookup.js';
import { timeOf } from '../../../model/raw.js';
import { nodeRef, podRef } from '../../../model/reference.js';
import { duration, named, say } from '../../../model/text.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { freedBy } from './without-pods.js';

/** Past its grace period by this much, a pod is no longer just shutting down. */
const OVERDUE = 60_000;

export const heldByTerminatingPod: CauseDefinition = {
  code: 'held-by-terminating-pod',
  meaning: 'A pod that is being deleted still holds the room, port or place that this one needs.',
  cure: 'Wait for its grace period. If that is long past, find out what keeps it: a finalizer, or its kubelet.',
  stages: ['unscheduled'],
  async find(context) {
    const { placement, snapshot, lookup, now, record, follow } = context;
    if (record.nominatedNodeName || placement.fitting.length > 0) return undefined;
    const near = new Set(snapshot.terminatingPods.length > 0 ? placement.nearest.map(({ node }) => node.name) : []);
    const leaving = snapshot.terminatingPods.filter(({ nodeName = '' }) => near.has(nodeName));
    const freed = freedBy(leaving, context);
    const holder = leaving.find((pod) => pod.nodeName === freed?.node.name) ?? leaving[0];
    if (!freed || !holder) return undefined;
    const deadline = timeOf(found(await lookup.get(podRef(holder)))?.metadata.deletionTimestamp) ?? now;
    const isOverdue = now - deadline > OVERDUE;
    const [cause] = isOverdue ? await follow(holder) : [];
    const [pod, node] = [named(podRef(holder)), named(nodeRef(freed.node.name))];
    return {
      root: podRef(holder),
      waiting: isOverdue ? undefined : 'drain',
      deadline: deadline + OVERDUE,
      summary: isOverdue
        ? say`The pod's place on ${node} is held by ${pod}, which should have finished terminating ${duration(now - deadline)} ago.`
        : say`The pod will fit on ${node} once ${pod} has finished terminating.`,
      chain: [
        say`A terminating pod keeps its requests, ports and anti-affinity until it is gone.`,
        say`${pod} is terminating, and without it the pod fits on ${node}.`,
        ...(cause ? [cause.summary] : []),
      ],
      proposals: isOverdue ? [advise(say`Find out what keeps ${pod} from going`)] : [],
    };
  },
};
