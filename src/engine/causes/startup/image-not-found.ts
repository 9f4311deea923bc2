import { plain, say } from '../../../model/text.js';
import { parseImage, withoutImageNames } from '../../facts/kubelet/pull.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { imageWords, otherImages, pullFault, pullFinding } from './pull.js';

export const imageNotFound: CauseDefinition = {
  code: 'image-not-found',
  meaning: 'The registry answers, but has no such tag, digest or repository.',
  cure: 'Push the image, or name one that exists. Where ready pods run an earlier image, going back to it is offered.',
  stages: ['starting', 'unhealthy'],
  async find(context) {
    const pull = pullFault(context, 'image-not-found');
    if (!pull) return undefined;
    const { repository, version } = parseImage(pull.image);
    const part = plain(version.includes(':') ? 'digest' : 'tag');
    const words = withoutImageNames(pull.message ?? '', pull.container);
    // containerd says only "not found", whichever of the two is missing.
    let lack = say`either the repository or the ${part} is wrong, or the image was never pushed or has been deleted`;
    if (/name[ _]unknown|repository .*(not found|does not exist|not known)/i.test(words)) {
      lack = say`there is no repository ${repository}`;
    }
    const untagged = version === 'latest' && !pull.image.endsWith(':latest');
    return pullFinding(context, pull, {
      summary: say`The ${imageWords(pull)} was not found in its registry: ${lack}.`,
      links: [
        ...(untagged ? [say`The image is written without a tag, which stands for ${'latest'}.`] : []),
        say`Registry ${pull.registry} was reached and gave that answer, so trying again will not help.`,
      ],
      proposals: [...(await otherImages(context, pull)), advise(say`Push ${pull.image}, if that is the right name`)],
    });
  },
};
