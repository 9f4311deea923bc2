import { refOf } from '../../../model/reference.js';
import { named, say } from '../../../model/text.js';
import { confinementsOf } from '../../facts/volume-confinement.js';
import { SELECTED_NODE_ANNOTATION } from '../../filters/claims.js';
import { describeBlocker } from '../../node-report/index.js';
import { editObject } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { claimFinding } from './claim-finding.js';

export const selectedNodeStale: CauseDefinition = {
  code: 'selected-node-stale',
  meaning: 'The unbound claim is still marked for a node that the scheduler once chose, and that is gone or unusable.',
  cure: "Remove the claim's `volume.kubernetes.io/selected-node` annotation.",
  stages: ['unscheduled'],
  async find(context) {
    const { snapshot, namespace, placement } = context;
    for (const { blocker, claim: name } of await confinementsOf(context)) {
      const claim = snapshot.claim(namespace, name);
      if (!claim || blocker.reason !== 'claim-selected-other-node') continue;
      const verdict = placement.all.find(({ node }) => node.name === blocker.selected);
      const [obstacle] = verdict?.blockers ?? [];
      const wouldFitElsewhere = placement.all.some(({ blockers }) =>
        blockers.every(({ reason }) => reason === blocker.reason),
      );
      if (verdict ? !wouldFitElsewhere : snapshot.lacks('Node')) continue;
      const state = obstacle ? describeBlocker(obstacle) : say`no longer exists`;
      return claimFinding(context, claim, {
        variant: verdict ? undefined : 'outage',
        summary: say`Claim ${named(claim)} is still marked for node ${blocker.selected} by its ${'selected-node'} annotation, and that node ${state}.`,
        links: [
          say`The scheduler once chose ${blocker.selected} for it, and considers no other node while ${SELECTED_NODE_ANNOTATION} says so.`,
          say`No volume was made there, and that node ${state}.`,
        ],
        proposals: [
          {
            title: say`Remove the ${'selected-node'} annotation from claim ${named(claim)}`,
            fidelity: 'corrects',
            changes: [
              editObject(refOf(claim), ({ metadata }) => delete metadata.annotations?.[SELECTED_NODE_ANNOTATION]),
            ],
            assumption: say`It assumes that the provisioner creates the volume for the node that is chosen next.`,
          },
        ],
      });
    }
    return undefined;
  },
};
