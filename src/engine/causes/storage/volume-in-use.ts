import { podRef } from '../../../model/reference.js';
import { NOTHING, named, say } from '../../../model/text.js';
import { blockedBy } from '../../facts/placement.js';
import { claimRef } from '../../facts/volume-confinement.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

export const volumeInUse: CauseDefinition = {
  code: 'volume-in-use',
  meaning: 'Another pod uses a `ReadWriteOncePod` claim, or an inline disk, that only one pod may have.',
  cure: 'Stop that pod, or give each pod its own claim.',
  stages: ['unscheduled'],
  find({ placement, namespace }) {
    const blocked = blockedBy(placement.nearest, 'VolumeRestrictions');
    const blocker = blocked.flatMap(({ by }) => by).find((each) => 'holder' in each);
    if (!blocker) return undefined;
    const holder = named(podRef(blocker.holder));
    const rule =
      blocker.reason === 'disk-in-use'
        ? say`The disk of volume ${blocker.volume} can be mounted by only one pod on a node`
        : say`Claim ${named(claimRef(namespace, blocker.claim))} is ${'ReadWriteOncePod'}`;
    return {
      summary: say`${rule}, and pod ${holder} is already using it.${blocker.holder.terminating ? say` That pod is terminating.` : NOTHING}`,
      chain: [
        say`${rule}, so the scheduler keeps a second user away.`,
        say`It is in use by pod ${holder} on node ${blocker.holder.nodeName ?? ''}.`,
      ],
      proposals: [advise(say`Give each pod a volume of its own, or wait until ${holder} has gone`)],
    };
  },
};
