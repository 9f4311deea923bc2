import { podRef } from '../../../model/reference.js';
import { blockedBy } from '../../placement.js';
import { advise } from '../../proposal.js';
import { strategyProposals } from '../../strategy.js';
import { NOTHING, named, say } from '../../text.js';
import type { CauseDefinition } from '../cause.js';
import { waitingRollout, whyOldPodsStay } from '../rollouts/strategy.js';
import { claimRef } from './words.js';

export const volumeInUse: CauseDefinition = {
  code: 'volume-in-use',
  meaning: 'Another pod uses a `ReadWriteOncePod` claim, or an inline disk, that only one pod may have.',
  cure: 'Stop that pod or give each pod its own claim. In a rollout, let the old pod go first.',
  stages: ['unscheduled'],
  async find(investigation) {
    const { placement, namespace } = investigation;
    const blocked = blockedBy(placement.nearest, 'VolumeRestrictions');
    const blocker = blocked.flatMap(({ by }) => by).find((each) => 'holder' in each);
    if (!blocker) return undefined;
    const { holder } = blocker;
    const rule =
      blocker.reason === 'disk-in-use'
        ? say`The disk of volume ${blocker.volume} can be mounted by one pod on a node`
        : say`Claim ${named(claimRef(namespace, blocker.claim))} is ${'ReadWriteOncePod'}`;
    const rollout = await waitingRollout(investigation);
    const deadlock =
      rollout?.replicas === 1 && rollout.oldPods.some(({ uid }) => uid === holder.uid) ? rollout : undefined;
    const user = say`${deadlock ? say`the rollout's old pod` : say`pod`} ${named(podRef(holder))}`;
    const outlook = holder.terminating ? say` That pod is terminating.` : NOTHING;
    return {
      rank: 'mistake',
      weight: blocked.length,
      waiting: holder.terminating && investigation.snapshot.node(holder.nodeName ?? '')?.ready ? 'starting' : undefined,
      summary: say`${rule}, and ${user} is already using it.${deadlock ? say` That pod stays until this one is ready.` : outlook}`,
      chain: [
        say`${rule}, so the scheduler keeps a second user away.`,
        say`It is in use by ${user} on node ${holder.nodeName ?? ''}.`,
        ...(deadlock ? [whyOldPodsStay(deadlock)] : []),
      ],
      proposals: deadlock
        ? strategyProposals(deadlock.deployment, deadlock.maxUnavailable)
        : [advise(say`Give each pod a volume of its own, or wait until ${named(podRef(holder))} has gone`)],
    };
  },
};
