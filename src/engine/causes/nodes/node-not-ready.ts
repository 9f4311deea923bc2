import { nodeRef } from '../../../model/reference.js';
import { formatTaint } from '../../../model/taints.js';
import { agree, duration, list, NOTHING, plain, quote, say } from '../../../model/text.js';
import { nodeNames } from '../../facts/addons/names.js';
import { hasNeverServed, joiningNodes, NODE_WARM_UP } from '../../facts/joining.js';
import { nodesAre, type Outage, outageFinding, outageOf, passingTaints } from '../../facts/outage.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

/** A new node is not ready until its network plugin has started. */
function joining(outage: Outage, context: CauseContext): Finding | undefined {
  const nodes = joiningNodes(context).filter((node) => outage.nodes.includes(node));
  const [newest] = nodes;
  if (!newest) return undefined;
  return {
    variant: 'joining',
    waiting: 'scale-up',
    deadline: newest.createdAt + NODE_WARM_UP,
    summary: say`${nodeNames(nodes)} ${agree(nodes.length, 'is', 'are')} new and not ready yet. The pod would fit there, and fits nowhere else.`,
    chain: [say`${nodeNames([newest])} joined ${duration(context.now - newest.createdAt)} ago.`],
    root: nodeRef(newest.name),
  };
}

export const nodeNotReady: CauseDefinition = {
  code: 'node-not-ready',
  meaning: 'The nodes that have room for the pod are NotReady or unreachable: a failed node, or a zone outage.',
  cure: 'Bring the nodes back or replace them. No template change is offered, since it would restart the survivors.',
  stages: ['unscheduled'],
  async find(context) {
    const outage = outageOf('unready', context);
    const starting = outage && joining(outage, context);
    if (!outage || starting) return starting;
    const { now } = context;
    const { nodes } = outage;
    const trouble = nodes[0].troubles.find(({ type }) => type === 'Ready') ?? nodes[0].troubles[0];
    const isSilent = trouble?.status === 'Unknown';
    const state = plain(isSilent ? 'unreachable (NotReady)' : 'NotReady');
    const neverServed = nodes.every(hasNeverServed);
    const age = now - Math.min(...nodes.map(({ createdAt }) => createdAt));
    const lasting = trouble?.since ? say`, for ${duration(now - trouble.since)} now` : NOTHING;
    const since = neverServed ? say` ever since joining ${duration(age)} ago` : lasting;
    const common = await outageFinding(outage, trouble?.since, context);
    const taints = [
      ...new Set(outage.verdicts.flatMap(passingTaints).map(({ key, effect }) => formatTaint({ key, effect }))),
    ];
    const report = trouble?.message ?? trouble?.reason;
    return {
      ...common,
      summary: say`${nodesAre(outage, context)} ${state}${since}.${plain(outage.wouldFit ? ' The pod would fit there, and fits nowhere else.' : '')}`,
      chain: [
        ...common.chain,
        say`${nodeNames(nodes)} ${agree(nodes.length, 'has', 'have')} the ${agree(taints.length, 'taint', 'taints')} ${list(taints, 2)}.`,
        isSilent
          ? say`The kubelet has stopped reporting: the machine is down or cut off.`
          : say`The node reports that it is not ready${report ? say`: ${quote(report)}` : NOTHING}.`,
      ],
      proposals: [
        advise(
          neverServed
            ? say`Mend what keeps ${nodeNames(nodes)} from becoming ready; another node like ${agree(nodes.length, 'it', 'them')} may fare no better`
            : say`Bring ${nodeNames(nodes)} back, or add a node like ${agree(nodes.length, 'it', 'them')}`,
        ),
      ],
    };
  },
};
