import type { RawDeployment } from '../../model/raw.js';
import type { ObjectRef } from '../../model/reference.js';
import { say, type Text } from '../../model/text.js';
import { editObject, type Proposal } from './proposal.js';

type Strategy = NonNullable<RawDeployment['spec']>['strategy'];

function setStrategy(deployment: ObjectRef, title: Text, fidelity: Proposal['fidelity'], strategy: Strategy): Proposal {
  const change = editObject<RawDeployment>(deployment, ({ spec }) => {
    if (spec) spec.strategy = structuredClone(strategy);
  });
  return { title, fidelity, changes: [change] };
}

/** The gentlest way out of a stalled rollout: one more pod than `unavailable` may be down. */
export function letOneMoreGo(deployment: ObjectRef, unavailable: number): Proposal {
  const maxUnavailable = unavailable + 1;
  const title = say`Set ${`maxUnavailable: ${maxUnavailable}`} and ${'maxSurge: 0'}, so that an old pod goes first`;
  return setStrategy(deployment, title, 'adds', {
    type: 'RollingUpdate',
    rollingUpdate: { maxSurge: 0, maxUnavailable },
  });
}

export function recreateProposal(deployment: ObjectRef): Proposal {
  const title = say`Set the strategy to ${'Recreate'}, so that all old pods go first`;
  return setStrategy(deployment, title, 'relaxes', { type: 'Recreate' });
}

/** Strategies under which an old pod goes before its successor is needed, the gentler first. */
export function strategyProposals(deployment: ObjectRef, maxUnavailable: number): Proposal[] {
  return [letOneMoreGo(deployment, maxUnavailable), recreateProposal(deployment)];
}
