import { timeOf } from '../../../model/raw.js';
import { purposeOf } from '../../../model/taints.js';
import { agree, say } from '../../../model/text.js';
import { nodeNames } from '../../facts/addons/names.js';
import { nodesAre, outageFinding, outageOf, passingTaints } from '../../facts/outage.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

export const nodeLeaving: CauseDefinition = {
  code: 'node-leaving',
  meaning:
    'The nodes that have room for the pod are on their way out: a scale-down, a spot reclaim, an upgrade or a shutdown.',
  cure: 'Wait for their replacements, or add a node.',
  stages: ['unscheduled'],
  async find(context) {
    const outage = outageOf('leaving', context);
    const taint = outage?.verdicts.flatMap(passingTaints).find((candidate) => purposeOf(candidate) === 'leaving');
    if (!outage || !taint) return undefined;
    const { nodes } = outage;
    const common = await outageFinding(outage, timeOf(taint.timeAdded) ?? context.now, context);
    const how = /spot|interrupt|preempt|impending/i.test(taint.key)
      ? say`being reclaimed by the cloud provider`
      : say`being taken out of service`;
    return {
      ...common,
      summary: say`${nodesAre(outage, context)} ${how} (taint ${taint.key}), and no other node can take the pod.`,
      chain: [
        ...common.chain,
        say`${nodeNames(nodes)} ${agree(nodes.length, 'has', 'have')} the taint ${taint.key}, which marks a node on its way out.`,
      ],
      proposals: [advise(say`Add a node like ${nodeNames([nodes[0]])}, unless a replacement is on its way`)],
    };
  },
};
