import { isFinished } from '../../../model/pod.js';
import { podRef } from '../../../model/reference.js';
import { agree, list, NOTHING, named, say } from '../../../model/text.js';
import { claimsInState } from '../../facts/claim-state.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { claimFinding } from './claim-finding.js';

export const claimDeleting: CauseDefinition = {
  code: 'claim-deleting',
  meaning: 'The claim has been deleted, and lingers while a pod or a finalizer holds it. No new pod may use it.',
  cure: "Set the volume's reclaim policy to `Retain` if its data matters, let the claim go, and create it again.",
  stages: ['unscheduled', 'starting'],
  async find(context) {
    const [state] = await claimsInState(context, 'deleting');
    if (!state) return undefined;
    const { snapshot, namespace } = context;
    const { claim, name } = state;
    const users = snapshot.podsUsingClaim(namespace, name).filter((pod) => pod.nodeName);
    const holders = list(
      users.map((pod) => say`${named(podRef(pod))}${isFinished(pod) ? say` (finished)` : NOTHING}`),
      3,
    );
    const held =
      users.length > 0
        ? say`${agree(users.length, 'pod', 'pods')} ${holders} still ${agree(users.length, 'uses', 'use')} it`
        : say`it has the finalizers ${list(claim.metadata.finalizers ?? ['none'])}`;
    const volume = snapshot.tables.volumes.get(claim.spec?.volumeName ?? '');
    const doomed = volume?.spec?.persistentVolumeReclaimPolicy === 'Delete' ? volume : undefined;
    return claimFinding(context, claim, {
      summary: say`Claim ${named(claim)} is being deleted, so no new pod may use it. It lingers because ${held}.${doomed ? say` Its data is deleted when it goes.` : NOTHING}`,
      chain: [
        say`The pod mounts claim ${named(claim)}, which is terminating.`,
        say`A deletion cannot be called off; it finishes when nothing holds the claim, and ${held}.`,
        ...(doomed
          ? [say`Volume ${named(doomed)} has the reclaim policy ${'Delete'}, so it goes with the claim.`]
          : []),
      ],
      links: [],
      proposals: [
        advise(
          doomed
            ? say`To keep the data, set the reclaim policy of ${named(doomed)} to ${'Retain'} first; then let the claim go, and create it again`
            : say`Let the claim go by removing what holds it, then create it again`,
        ),
      ],
    });
  },
};
