import { say } from '../../../model/text.js';
import { containerFault } from '../../facts/kubelet/faults.js';
import { containerWords, nodeWords } from '../../facts/kubelet/words.js';
import { editContainer } from '../../proposals/containers.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { imageWords } from './pull.js';

export const imageNeverPulled: CauseDefinition = {
  code: 'image-never-pulled',
  meaning: 'The container has `imagePullPolicy: Never`, and its image is not on the node.',
  cure: 'Load the image onto the node, or allow the pull.',
  stages: ['starting', 'unhealthy'],
  find(context) {
    const { pod } = context;
    const state = containerFault(context, 'image-never-pulled');
    if (!state) return undefined;
    const { name, image = '' } = state.container;
    return {
      summary: say`The ${imageWords(state)} is not present on ${nodeWords(pod)}, and ${'imagePullPolicy: Never'} forbids pulling it.`,
      chain: [say`With that policy, ${containerWords(state)} can run only on a node that already has the image.`],
      dismisses: state.events,
      proposals: [
        {
          title: say`Set ${'imagePullPolicy: IfNotPresent'} on ${containerWords(state)}`,
          fidelity: 'relaxes',
          changes: [
            editContainer(name, (container) => {
              container.imagePullPolicy = 'IfNotPresent';
            }),
          ],
          assumption: say`It assumes that a registry serves ${image}.`,
          warnings: [say`If the image was only built locally, this runs whatever the registry has under that name.`],
        },
        advise(say`Load ${image} onto ${nodeWords(pod)}`),
      ],
    };
  },
};
