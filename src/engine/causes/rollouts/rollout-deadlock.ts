import { nodeRef } from '../../../model/reference.js';
import { named, say, type Text } from '../../../model/text.js';
import { waitingRollout, whyOldPodsStay } from '../../facts/waiting-rollout.js';
import type { Blocker } from '../../filters/blocker.js';
import { describeBlocker } from '../../node-report/index.js';
import { advise } from '../../proposals/proposal.js';
import { strategyProposals } from '../../proposals/strategy.js';
import type { CauseDefinition } from '../cause.js';
import { freedBy } from './without-pods.js';

function whatTheyHold(blocker: Blocker): Text {
  switch (blocker.plugin) {
    case 'InterPodAffinity':
      return say`anti-affinity keeps it away from the old pods`;
    case 'NodePorts':
      return say`the old pods hold its host port ${blocker.port.port}`;
    case 'NodeResourcesFit':
      return say`the old pods hold the ${blocker.resource === 'pods' ? say`pod slot` : say`${blocker.resource}`} that it needs`;
    case 'PodTopologySpread':
      return say`the old pods count against its spread over ${blocker.topologyKey}`;
    case 'DynamicResources':
      return say`the old pods hold the devices that it needs`;
    default:
      return say`an old pod holds its volume`;
  }
}

export const rolloutDeadlock: CauseDefinition = {
  code: 'rollout-deadlock',
  meaning:
    'A rolling update blocks itself: the new pod needs what an old pod holds (a place under anti-affinity, a host port, a GPU, a volume or plain room), and no old pod goes until the new one is ready.',
  cure: 'Let an old pod go first: `maxUnavailable: 1` with `maxSurge: 0`, or `Recreate`. Or add a node for the surge pod.',
  stages: ['unscheduled'],
  async find(context) {
    const { placement, subject } = context;
    const rollout = placement.fitting.length === 0 && (await waitingRollout(context));
    const freed = rollout && freedBy(rollout.oldPods, context);
    const blocker = freed ? freed.blockers[0] : undefined;
    if (!rollout || !freed || !blocker) return undefined;
    return {
      root: subject,
      summary: say`The rollout blocks itself: the new pod cannot be placed because ${whatTheyHold(blocker)}, and no old pod goes until the new one is ready.`,
      chain: [
        say`The new pod fits nowhere: ${named(nodeRef(freed.node.name))} ${describeBlocker(blocker)}.`,
        say`It would fit there once an old pod had gone.`,
        whyOldPodsStay(rollout),
      ],
      proposals: [...strategyProposals(subject, rollout.maxUnavailable), advise(say`Add a node for the surge pod`)],
    };
  },
};
