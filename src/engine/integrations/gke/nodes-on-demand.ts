import { labelOf } from '../../../model/labels.js';
import { found } from '../../../model/lookup.js';
import { nearestMiss } from '../../../model/near-miss.js';
import type { ObjectRef } from '../../../model/reference.js';
import type { Snapshot } from '../../../model/snapshot.js';
import type { Text } from '../../../model/text.js';
import { duration, kinded, list, NOTHING, quote, say } from '../../../model/text.js';
import type { CauseDefinition } from '../../causes/cause.js';
import { hasSelectorTypo, hasUnitTypo, lacksOnlyNodes, wantsNewNode, whyNewNode } from '../../facts/new-node.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import type { Proposal } from '../../proposals/proposal.js';
import { advise, editTemplate } from '../../proposals/proposal.js';

const CLASS_LABEL = 'cloud.google.com/compute-class';
const CLASS_KIND = { apiVersion: 'cloud.google.com/*', kind: 'ComputeClass' };
const BUILT_IN = /^(Balanced|Scale-Out|Performance|Accelerator|autopilot(-\w+)*)$/;

/** GKE may have to create a whole node pool first. */
const USUAL_PROVISIONING = 10 * 60_000;

const isAutopilot = ({ nodes }: Snapshot) => nodes.length > 0 && nodes.every(({ name }) => name.startsWith('gk3-'));

function unknownClass(name: string, existing: readonly string[]): Finding {
  const meant = nearestMiss(name, existing);
  const others = existing.length > 0 ? say` The cluster has ${list(meant ? [meant] : existing, 3)}.` : NOTHING;
  const select = (to: string): Proposal => ({
    title: say`Select the compute class ${to} instead of ${name}`,
    fidelity: 'corrects',
    changes: [
      editTemplate(({ spec }) => Object.assign(spec, { nodeSelector: { ...spec.nodeSelector, [CLASS_LABEL]: to } })),
    ],
    assumption: say`GKE then creates a node of that class, if none has room.`,
    awaitsNodes: true,
  });
  return {
    variant: 'typo',
    summary: say`The pod selects the compute class ${name}, which does not exist.${others}`,
    chain: [say`GKE creates nodes only for a built-in compute class, or for a ComputeClass in the cluster.`],
    proposals: [...(meant ? [select(meant)] : []), advise(say`Create the ComputeClass ${name}`)],
  };
}

function awaitsNode(what: Text, root: ObjectRef | undefined, context: CauseContext): Finding {
  const { events, record, now } = context;
  const refusal = events.find(({ reason }) => /ScaleUp$/.test(reason));
  const refused = refusal && refusal.reason !== 'TriggeredScaleUp' ? refusal : undefined;
  const deadline = (refusal?.lastAt ?? record.createdAt) + USUAL_PROVISIONING;
  const common = { root, chain: [whyNewNode(context)] };
  if (!refused && now <= deadline)
    return { ...common, waiting: 'scale-up', deadline, summary: say`${what}, and none is ready yet.` };
  return {
    ...common,
    autoscalerRefused: true,
    summary: say`${what}, and none has come${refused ? say`: ${quote(refused.message.replace(/\.$/, ''))}` : say` in ${duration(now - record.createdAt)}`}.`,
    proposals: [
      advise(
        say`Check ${root ? say`the status of ${kinded(root)}, ` : NOTHING}the project's quota, and the autoscaler's events in Cloud Logging`,
      ),
    ],
  };
}

export const nodesOnDemand: CauseDefinition = {
  code: 'gke-node-on-demand',
  meaning:
    'GKE creates the node that the pod needs, under Autopilot or for a compute class, and it has not come yet; or the class does not exist.',
  cure: "Wait a few minutes, then check the class, the project's quota and the autoscaler's events. No node is to be added or labelled by hand.",
  stages: ['unscheduled'],
  async find(context) {
    const { pod, snapshot, lookup, placement } = context;
    const name = labelOf(pod.spec.nodeSelector, CLASS_LABEL);
    if (!(name || isAutopilot(snapshot)) || !wantsNewNode(context) || !lacksOnlyNodes(context) || hasUnitTypo(context))
      return undefined;
    if (!name)
      return hasSelectorTypo(context)
        ? undefined
        : awaitsNode(say`Autopilot creates nodes on demand`, undefined, context);
    const classes = BUILT_IN.test(name) ? undefined : found(await lookup.list({ ...CLASS_KIND, metadataOnly: true }));
    const names = classes?.map(({ metadata }) => metadata.name);
    if (names && !names.includes(name) && placement.intended.length === 0) return unknownClass(name, names);
    const what = say`The pod selects the compute class ${name}, whose nodes GKE creates on demand`;
    const finding = awaitsNode(what, names?.includes(name) ? { ...CLASS_KIND, name } : undefined, context);
    return { ...finding, variant: placement.intended.length === 0 ? 'empty-pool' : undefined };
  },
};
