import { formatTaint } from '../../../model/taints.js';
import { agree, duration, list, NOTHING, plain, quote, say } from '../../../model/text.js';
import { nodeNames } from '../../facts/addons/names.js';
import { nodesAre, outageFinding, outageOf, passingTaints } from '../../facts/outage.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

/** A new node is not ready until its network plugin has started. */
export const JOINING = 3 * 60_000;

export const nodeNotReady: CauseDefinition = {
  code: 'node-not-ready',
  meaning: 'The nodes that have room for the pod are NotReady or unreachable: a failed node, or a zone outage.',
  cure: 'Bring the nodes back or replace them. No template change is offered, since it would restart the survivors.',
  stages: ['unscheduled'],
  async find(context) {
    const outage = outageOf('unready', context);
    if (!outage) return undefined;
    const { now } = context;
    const { nodes } = outage;
    const trouble = nodes[0].troubles.find(({ type }) => type === 'Ready') ?? nodes[0].troubles[0];
    const isSilent = trouble?.status === 'Unknown';
    const isJoining = !isSilent && nodes.some((node) => now - node.createdAt < JOINING);
    const state = plain(isSilent ? 'unreachable (NotReady)' : isJoining ? 'new and not ready yet' : 'NotReady');
    const since = trouble?.since ? say`, for ${duration(now - trouble.since)} now` : NOTHING;
    const common = await outageFinding(outage, trouble?.since, context);
    const taints = [
      ...new Set(outage.verdicts.flatMap(passingTaints).map(({ key, effect }) => formatTaint({ key, effect }))),
    ];
    const report = trouble?.message ?? trouble?.reason;
    return {
      ...common,
      waiting: isJoining && outage.wouldFit ? 'scale-up' : undefined,
      summary: say`${nodesAre(outage, context)} ${state}${since}.${plain(outage.wouldFit ? ' The pod would fit there, and fits nowhere else.' : '')}`,
      chain: [
        ...common.chain,
        say`${nodeNames(nodes)} ${agree(nodes.length, 'has', 'have')} the ${agree(taints.length, 'taint', 'taints')} ${list(taints, 2)}.`,
        isSilent
          ? say`The kubelet has stopped reporting: the machine is down or cut off.`
          : say`The node reports that it is not ready${report ? say`: ${quote(report)}` : NOTHING}.`,
      ],
      proposals: isJoining
        ? []
        : [advise(say`Bring ${nodeNames(nodes)} back, or add a node like ${agree(nodes.length, 'it', 'them')}`)],
    };
  },
};
