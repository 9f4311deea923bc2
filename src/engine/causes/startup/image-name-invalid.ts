import { say } from '../../../model/text.js';
import { containerFault } from '../../facts/kubelet/faults.js';
import { parseImage } from '../../facts/kubelet/pull.js';
import { containerWords } from '../../facts/kubelet/words.js';
import type { CauseDefinition } from '../cause.js';
import { otherImages } from './pull.js';

function flawOf(image: string) {
  if (/\$[{(A-Z_]|\{\{|<[\w -]+>|%!/.test(image)) return say`it holds a placeholder that was never filled in`;
  if (image.includes('://')) return say`it starts with a URL scheme`;
  if (image.endsWith(':')) return say`its tag is empty`;
  if (/^[/:]|\/\//.test(image)) return say`a part of it is empty`;
  if (/\s/.test(image)) return say`it holds a space`;
  if (/:[\d.]+e\+\d+$/.test(image)) return say`its tag was read as a number, and needs quotes in the values file`;
  if (parseImage(image).repository.length > 255) return say`it is longer than 255 characters`;
  if (!image.includes('@') && parseImage(image).version.length > 128) return say`its tag is longer than 128 characters`;
  if (/:[^/]*\+/.test(image)) return say`a tag may not hold a ${'+'}`;
  if (/[A-Z]/.test(parseImage(image).repository)) return say`a repository's name must be in lower case`;
  return say`it is not of the form ${'registry/repository:tag'}`;
}

export const imageNameInvalid: CauseDefinition = {
  code: 'image-name-invalid',
  meaning: 'The `image` field is not an image reference, often because a template variable was left empty.',
  cure: 'Correct the `image` field.',
  stages: ['starting', 'unhealthy'],
  async find(context) {
    const state = containerFault(context, 'image-name-invalid');
    if (!state) return undefined;
    const image = state.container.image ?? '';
    return {
      summary: say`The image name ${image} of ${containerWords(state)} is invalid: ${flawOf(image)}.`,
      chain: [say`The kubelet cannot parse it, so it asks no registry.`],
      dismisses: state.events,
      proposals: await otherImages(context, state),
    };
  },
};
