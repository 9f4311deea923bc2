import type { RawDeployment } from '../model/raw.js';
import type { ObjectRef } from '../model/reference.js';
import { editObject, type Proposal } from './proposal.js';
import { say } from './text.js';

/** Strategies under which an old pod goes before its successor is needed, the gentler first. */
export function strategyProposals(deployment: ObjectRef, maxUnavailable: number): Proposal[] {
  const allowed = maxUnavailable + 1;
  return [
    {
      title: say`Set ${`maxUnavailable: ${allowed}`} and ${'maxSurge: 0'}, so that an old pod goes first`,
      fidelity: 'adds',
      changes: [
        editObject<RawDeployment>(deployment, ({ spec }) => {
          if (spec) spec.strategy = { type: 'RollingUpdate', rollingUpdate: { maxSurge: 0, maxUnavailable: allowed } };
        }),
      ],
    },
    recreateProposal(deployment),
  ];
}

export function recreateProposal(deployment: ObjectRef): Proposal {
  return {
    title: say`Set the strategy to ${'Recreate'}, so that all old pods go first`,
    fidelity: 'relaxes',
    changes: [
      editObject<RawDeployment>(deployment, ({ spec }) => {
        if (spec) spec.strategy = { type: 'Recreate' };
      }),
    ],
  };
}
