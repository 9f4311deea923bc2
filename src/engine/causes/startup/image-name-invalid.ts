import { say } from '../../../model/text.js';
import { containerWords, gist, waitingFor } from '../../facts/kubelet.js';
import type { CauseDefinition } from '../cause.js';
import { otherImages, parseImage } from './pull.js';

function flawOf(image: string) {
  if (/\$[{(A-Z_]|\{\{|<[\w -]+>|%!/.test(image)) return say`it holds a placeholder that was never filled in`;
  if (image.includes('://')) return say`it starts with a URL scheme`;
  if (image.endsWith(':')) return say`its tag is empty`;
  if (/^[/:]|\/\//.test(image)) return say`a part of it is empty`;
  if (/\s/.test(image)) return say`it holds a space`;
  if (/:[\d.]+e\+\d+$/.test(image)) return say`its tag was read as a number, and needs quotes in the values file`;
  if (/[A-Z]/.test(parseImage(image).repository)) return say`a repository's name must be in lower case`;
  return say`it is not of the form ${'registry/repository:tag'}`;
}

export const imageNameInvalid: CauseDefinition = {
  code: 'image-name-invalid',
  meaning: 'The `image` field is not an image reference, often because a template variable was left empty.',
  cure: 'Correct the `image` field.',
  stages: ['starting', 'unhealthy'],
  async find(context) {
    const [state] = waitingFor(context.pod, 'InvalidImageName');
    if (!state) return undefined;
    const image = state.container.image ?? '';
    const message = state.status.state?.waiting?.message;
    return {
      summary: say`The image name ${image} is invalid: ${flawOf(image)}.`,
      chain: [
        say`The kubelet cannot parse the image name of ${containerWords(state)}, so it asks no registry.`,
        say`${image} is invalid: ${flawOf(image)}.`,
      ],
      evidence: message ? [say`The kubelet says ${gist(message)}`] : [],
      proposals: await otherImages(context, state),
    };
  },
};
