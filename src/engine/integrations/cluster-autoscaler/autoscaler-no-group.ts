import { quote, say } from '../../../model/text.js';
import type { CauseDefinition } from '../../causes/cause.js';
import { whyNewNode } from '../../facts/new-node.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';
import { assessAutoscaler, canGrow } from './cluster-autoscaler.js';
import { autoscalerFailure } from './failure.js';

const PASSING_REASON = /max node group size reached|in backoff after failed scale-up|not ready for scale-up/;

async function find(context: CauseContext): Promise<Finding | undefined> {
  const autoscaler = await assessAutoscaler(context);
  if (!autoscaler || (await autoscalerFailure(context))) return undefined;
  const { refusal, expendableBelow, evidence, suitable } = autoscaler;
  const symptom = whyNewNode(context);
  if (expendableBelow !== undefined) {
    const { priority } = context.record.footprint;
    return {
      summary: say`cluster-autoscaler adds no node for the pod: its priority of ${priority} is below the cut-off of ${expendableBelow}, which marks it as expendable.`,
      aside: say`cluster-autoscaler adds no node for a priority below ${expendableBelow}.`,
      chain: [symptom],
      proposals: [
        advise(say`Give the pod a priority of ${expendableBelow} or more, if it should get a node of its own`),
      ],
      autoscalerRefused: true,
    };
  }
  if (!refusal) return undefined;
  const group = suitable.find(canGrow);
  if (group && PASSING_REASON.test(refusal.message)) {
    return {
      variant: 'overdue',
      summary: say`cluster-autoscaler last declined to add a node, but that may be out of date: the node group ${group.name} suits the pod and can grow now.`,
      chain: [symptom],
      evidence,
    };
  }
  const reasons = refusal.message.replace(/^pod didn't trigger scale-up[^:]*:?\s*/, '');
  return {
    summary: say`cluster-autoscaler will add no node: a new node of any of its groups would not take the pod either.`,
    aside: say`cluster-autoscaler has no node group that would take it.`,
    chain: [symptom, ...(reasons ? [say`Its reasons, in which each count is of node groups: ${quote(reasons)}.`] : [])],
    evidence,
    proposals: [advise(say`Add a node group that suits the pod`)],
    autoscalerRefused: true,
  };
}

export const autoscalerNoGroup: CauseDefinition = {
  code: 'autoscaler-no-group',
  meaning:
    "cluster-autoscaler has no node group whose nodes would take the pod, or the pod's priority is below its cut-off.",
  cure: 'Mend whatever rules the nodes out, or add a group that suits the pod.',
  stages: ['unscheduled'],
  find,
};
