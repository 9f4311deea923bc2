import { say } from '../../../model/text.js';
import { containerWords, nodeWords, waitingFor } from '../../facts/kubelet.js';
import { editContainer } from '../../proposals/containers.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

export const imageNeverPulled: CauseDefinition = {
  code: 'image-never-pulled',
  meaning: 'The container has `imagePullPolicy: Never`, and its image is not on the node.',
  cure: 'Load the image onto the node, or allow the pull.',
  stages: ['starting', 'unhealthy'],
  find({ pod }) {
    const [state] = waitingFor(pod, 'ErrImageNeverPull');
    if (!state) return undefined;
    const { name, image = '' } = state.container;
    return {
      summary: say`Image ${image} is not present on ${nodeWords(pod)}, and ${'imagePullPolicy: Never'} forbids pulling it.`,
      chain: [
        say`The kubelet does not find image ${image} on ${nodeWords(pod)}.`,
        say`It may not pull it: ${containerWords(state)} has ${'imagePullPolicy: Never'}.`,
      ],
      proposals: [
        {
          title: say`Set ${'imagePullPolicy: IfNotPresent'} on container ${name}`,
          fidelity: 'relaxes',
          changes: [
            editContainer(name, (container) => {
              container.imagePullPolicy = 'IfNotPresent';
            }),
          ],
          assumption: say`Assumes that a registry serves ${image}.`,
          warnings: [say`If the image was only built locally, this runs whatever the registry has under that name.`],
        },
        advise(say`Load ${image} onto ${nodeWords(pod)}`),
      ],
    };
  },
};
