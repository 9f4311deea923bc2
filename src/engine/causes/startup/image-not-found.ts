import { plain, say } from '../../../model/text.js';
import type { CauseDefinition } from '../cause.js';
import { failedPull, otherImages, parseImage, pullFinding } from './pull.js';

export const imageNotFound: CauseDefinition = {
  code: 'image-not-found',
  meaning: 'The registry answers, but has no such tag, digest or repository.',
  cure: 'Push the image, or name one that exists. Where ready pods run an earlier image, going back to it is offered.',
  stages: ['starting', 'unhealthy'],
  async find(context) {
    const pull = failedPull(context, 'not-found');
    if (!pull) return undefined;
    const { repository, version } = parseImage(pull.image);
    const noRepository = /name[ _]unknown|repository .*(not found|does not exist|not known)/i.test(pull.message ?? '');
    const untagged = version === 'latest' && !pull.image.endsWith(':latest');
    const lack = noRepository
      ? say`has no repository ${repository}`
      : say`has no ${plain(version.includes(':') ? 'digest' : 'tag')} ${version} for ${repository}`;
    return pullFinding(context, pull, {
      summary: say`Image ${pull.image} was not found in its registry: it was never pushed under that name, or has been moved or deleted.`,
      links: [
        ...(untagged ? [say`The image is written without a tag, which stands for ${'latest'}.`] : []),
        say`Registry ${pull.registry} ${lack}, so trying again will not help.`,
      ],
      proposals: await otherImages(context, pull),
    });
  },
};
