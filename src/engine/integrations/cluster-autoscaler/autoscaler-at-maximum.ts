import { agree, count, kinded, quote, say } from '../../../model/text.js';
import type { CauseDefinition } from '../../causes/cause.js';
import { listNames } from '../../facts/addons/names.js';
import { variantOfRefusal, whyNewNode } from '../../facts/new-node.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';
import { assessAutoscaler, isAtMaximum, isGrowing } from './cluster-autoscaler.js';

const GROUP_LIMIT = /max node group size reached/;
const CLUSTER_LIMIT = /max cluster [\w, ./-]+ limit reached|max total nodes in cluster reached|exceeded quota:[^,]*/;

async function find(context: CauseContext): Promise<Finding | undefined> {
  const autoscaler = await assessAutoscaler(context);
  if (!autoscaler || autoscaler.expendableBelow !== undefined) return undefined;
  const { suitable, unknown, status, refusal, evidence } = autoscaler;
  const symptom = whyNewNode(context);
  const aside = say`cluster-autoscaler is at its maximum size, and adds no node.`;
  const base = { aside, evidence, autoscalerRefused: true };
  const [clusterLimit] = CLUSTER_LIMIT.exec(refusal?.message ?? '') ?? [];
  if (clusterLimit) {
    return {
      ...base,
      variant: variantOfRefusal(context, suitable.length > 0),
      summary: say`cluster-autoscaler adds no node, because the whole cluster is at the maximum size that it is allowed: ${quote(clusterLimit)}.`,
      chain: [
        symptom,
        say`The limit is on the cluster's total of nodes, cores, memory or GPUs, not on one node group.`,
      ],
      proposals: [advise(say`Raise the autoscaler's cluster-wide limit`)],
    };
  }

  // The autoscaler checks a group's size before its fit, so its message may be about a group of no use to the pod.
  const isReported = GROUP_LIMIT.test(refusal?.message ?? '');
  const full = suitable.length === 0 && isReported ? unknown.filter(isAtMaximum) : suitable;
  const awaitsLastNode =
    !refusal &&
    (autoscaler.trigger !== undefined || full.some(isGrowing)) &&
    !full.every(({ scaleUp }) => scaleUp === 'NoActivity');
  const isFull = full.length > 0 ? full.every(isAtMaximum) && !awaitsLastNode : isReported && !status?.groups.length;
  if (!isFull) return undefined;
  const names = listNames(full);
  const [only] = full.length === 1 ? full : [];
  const which = suitable.length > 0 ? say` that ${agree(full.length, 'suits', 'suit')} the pod` : say``;
  const size = only ? say`its maximum size of ${count(only.maxSize, 'node')}` : say`their maximum size`;
  return {
    ...base,
    variant: variantOfRefusal(context, suitable.length > 0),
    summary:
      full.length > 0
        ? say`cluster-autoscaler adds no node: ${names}, the node ${agree(full.length, 'group', 'groups')}${which}, ${agree(full.length, 'is', 'are')} at ${size}.`
        : say`cluster-autoscaler adds no node: every node group that might suit the pod is at its maximum size.`,
    chain: [
      symptom,
      ...full
        .slice(0, 5)
        .map(({ name, target, maxSize }) => say`${name} has ${target} of at most ${count(maxSize, 'node')}.`),
    ],
    evidence: [...evidence, ...(status ? [say`The sizes are from ${kinded(status.ref)}.`] : [])],
    root: only && { apiVersion: 'cluster-autoscaler.kubernetes.io/v1', kind: 'NodeGroup', name: only.name },
    proposals: [
      advise(say`Raise the maximum size of ${full.length > 0 ? listNames(full, 3, 'or') : say`the node group`}`),
    ],
  };
}

export const autoscalerAtMaximum: CauseDefinition = {
  code: 'autoscaler-at-maximum',
  meaning: "Every node group that suits the pod, or the cluster as a whole, is at cluster-autoscaler's maximum size.",
  cure: 'Raise the maximum, or free room in the group.',
  stages: ['unscheduled'],
  find,
};
