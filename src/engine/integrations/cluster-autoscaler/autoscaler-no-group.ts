import type { Toleration } from '../../../model/raw.js';
import { formatTaint, reservesNode } from '../../../model/taints.js';
import { count, list, quote, say } from '../../../model/text.js';
import type { CauseDefinition } from '../../causes/cause.js';
import { listNames } from '../../facts/addons/names.js';
import {
  absentValues,
  hasNoOwnNode,
  hasSelectorTypo,
  lacksOnlyNodes,
  variantOfRefusal,
  whyNewNode,
} from '../../facts/new-node.js';
import { amountOf, resourceWords } from '../../node-report/room.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise, editTemplate, type Proposal } from '../../proposals/proposal.js';
import type { Autoscaler } from './cluster-autoscaler.js';
import { refusalReasons } from './events.js';
import { canGrow } from './node-groups.js';
import { assessAutoscaler } from './state.js';

function expendable(context: CauseContext, { priorityCutoff, suitable, manages }: Autoscaler): Finding {
  const { priority } = context.record.footprint;
  return {
    variant:
      suitable.length > 0 || lacksOnlyNodes(context)
        ? variantOfRefusal(context, suitable.length > 0, manages)
        : 'incidental',
    summary: say`cluster-autoscaler adds no node for the pod: its priority of ${priority} is below the cut-off of ${priorityCutoff}, which marks it as expendable.`,
    aside: say`cluster-autoscaler adds no node for a priority below ${priorityCutoff}.`,
    chain: [whyNewNode(context)],
    proposals: [advise(say`Give the pod a priority of ${priorityCutoff} or more, if it should get a node of its own`)],
  };
}

/** The taints in the refusal that no node has, and that therefore belong to a group without nodes. Effects are not given. */
function taintsOfEmptyGroups({ snapshot, record }: CauseContext, { refusal }: Autoscaler): Toleration[] {
  const isForDevice = (key: string) => /gpu|neuron|tpu/.test(key) && !record.footprint.requests[key];
  return [...(refusal?.message ?? '').matchAll(/taint \{([^:\s]+): ([^}]*)\}/g)]
    .map(([, key = '', value]) => ({ key, value }))
    .filter((taint) => reservesNode({ ...taint, effect: '' }) && !isForDevice(taint.key))
    .filter(
      ({ key, value }) =>
        !snapshot.nodes.some(({ taints }) => taints.some((own) => own.key === key && (own.value ?? '') === value)),
    )
    .map(({ key, value }) => ({ key, operator: 'Equal', ...(value ? { value } : {}) }));
}

function tolerate(toleration: Toleration): Proposal {
  const change = editTemplate(({ spec }) => {
    spec.tolerations = [...(spec.tolerations ?? []), toleration];
  });
  return {
    title: say`Tolerate ${formatTaint(toleration)}`,
    fidelity: 'adds',
    changes: [change],
    assumption: say`cluster-autoscaler then adds a node, if that is the group's only taint.`,
    awaitsNodes: true,
  };
}

/** For a pod that has no node of its kind: what the refusal shows about a group at zero that it may be meant for. */
function ofEmptyGroup(context: CauseContext, autoscaler: Autoscaler): Finding | undefined {
  const { suitable, unknown, refusal, status } = autoscaler;
  const groups = (suitable.length > 0 ? suitable : unknown).filter(canGrow);
  if (!hasNoOwnNode(context) || (status && groups.length === 0)) return undefined;
  if (suitable.length === 0 && hasSelectorTypo(context)) return undefined;
  const which = groups.length === 1 ? say`the node group ${listNames(groups)}` : say`a node group`;
  const base = { variant: 'empty-pool' as const, chain: [whyNewNode(context)] };

  // Room is checked after the selector, so a group that lacks it has passed that.
  const [, resource] = /Insufficient ([\w./-]+)/.exec(refusal?.message ?? '') ?? [];
  if (resource) {
    const request = amountOf(resource, context.record.footprint.requests[resource] ?? 0n);
    return {
      ...base,
      summary: say`cluster-autoscaler adds no node: ${which} matches the pod and is at zero, but a new node of it would be too small for the pod's ${request} beside its DaemonSet pods.`,
      proposals: [advise(say`Use machines with more ${resourceWords(resource)} in ${which}, or lower the request`)],
    };
  }

  // Taints are checked before the selector, so only a name can tell whether a tainted group is the one selected.
  const taints = taintsOfEmptyGroups(context, autoscaler);
  const isNamesake = ({ value }: Toleration) => absentValues(context).some((absent) => absent.value === value);
  const meant = taints.find(isNamesake) ?? (suitable.length > 0 && unknown.length === 0 ? taints[0] : undefined);
  if (meant) {
    return {
      ...base,
      summary: say`The pod selects ${which}, which is at zero, and cluster-autoscaler adds no node: the group has the taint ${formatTaint(meant)}, which the pod does not tolerate.`,
      proposals: [tolerate(meant)],
    };
  }
  // Newer builds of the scheduler's filter name no taint.
  if (suitable.length > 0 && refusal?.message.includes('untolerated taint(s)')) {
    return {
      ...base,
      summary: say`The pod selects ${which}, which is at zero, and cluster-autoscaler adds no node: the group seems to have a taint that the pod does not tolerate.`,
      proposals: [advise(say`Look up the taints of ${which} at the provider, and tolerate them`)],
    };
  }
  if (taints.length === 0) return undefined;
  const names = list(taints.map(formatTaint), 2, 'or');
  return {
    ...base,
    summary: say`${whyNewNode(context)} cluster-autoscaler adds none: ${which}, which is at zero and may be the one meant, has the taint ${names}, which the pod does not tolerate.`,
    chain: [say`The labels of a group without nodes cannot be seen from here.`],
    proposals: [
      advise(
        say`Tolerate ${names} if the pod is meant for that group; otherwise correct its selector, or add a group that suits it`,
      ),
    ],
  };
}

function ofEveryGroup(context: CauseContext, { refusal }: Autoscaler): Finding {
  const reasons = refusalReasons(refusal).map(({ groups, text }) => say`${quote(text)} (${count(groups, 'group')})`);
  return {
    variant: 'incidental',
    summary: say`cluster-autoscaler will add no node: a new node of any of its groups would not take the pod either.`,
    aside: say`cluster-autoscaler has no node group that would take it.`,
    chain: [reasons.length > 0 ? say`It says ${list(reasons, 3)}.` : whyNewNode(context)],
    evidence: [],
    proposals: [advise(say`Add a node group that suits the pod`)],
  };
}

async function find(context: CauseContext): Promise<Finding | undefined> {
  const autoscaler = await assessAutoscaler(context);
  if (!autoscaler) return undefined;
  const { state, reports } = autoscaler;
  const base = { ...reports, autoscalerRefused: true };
  if (state.type === 'expendable') return { ...base, ...expendable(context, autoscaler) };
  if (state.type !== 'no-group') return undefined;
  return { ...base, ...(ofEmptyGroup(context, autoscaler) ?? ofEveryGroup(context, autoscaler)) };
}

export const autoscalerNoGroup: CauseDefinition = {
  code: 'autoscaler-no-group',
  meaning:
    "cluster-autoscaler has no node group whose nodes would take the pod, or the pod's priority is below its cut-off.",
  cure: 'Mend whatever rules the nodes out, or add a group that suits the pod.',
  stages: ['unscheduled'],
  find,
};
