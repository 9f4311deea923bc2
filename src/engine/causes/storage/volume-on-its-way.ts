import { named, say } from '../../../model/text.js';
import type { CauseDefinition } from '../cause.js';
import { provisioning } from './provisioning.js';
import { troubles } from './troubles.js';
import { claimFinding } from './words.js';

export const volumeOnItsWay: CauseDefinition = {
  code: 'volume-on-its-way',
  meaning: "The claim's volume is being provisioned or bound, and nothing has failed.",
  cure: 'Wait.',
  stages: ['unscheduled', 'starting'],
  async find(context) {
    const common = { rank: 'secondary', weight: 1, waiting: 'provisioning' } as const;
    const state = await provisioning(context, 'under-way');
    if (state) {
      return claimFinding(context, state.claim, {
        ...common,
        summary: say`A volume for claim ${named(state.claim)} is being provisioned by ${state.driver}. Nothing has failed, so waiting is right.`,
        links: state.links,
      });
    }
    const [binding] = await troubles(context, 'binding');
    return (
      binding &&
      claimFinding(context, binding.claim, {
        ...common,
        summary: say`Volume ${named(binding.volume)} fits claim ${named(binding.claim)}, and Kubernetes has yet to bind them. That takes seconds while kube-controller-manager runs.`,
        links: [say`Volume ${named(binding.volume)} is free for it.`],
      })
    );
  },
};
