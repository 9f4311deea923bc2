import { say } from '../../../model/text.js';
import { nodeWords } from '../../facts/kubelet/words.js';
import type { CauseDefinition } from '../cause.js';
import { wrongPlatform } from './platform.js';
import { imageWords, pullFault, pullFinding } from './pull.js';

export const imageWrongPlatform: CauseDefinition = {
  code: 'image-wrong-platform',
  meaning: "The image exists, but not for the architecture or operating system of the pod's node.",
  cure: 'Select nodes of a platform that the image is built for, or publish a multi-platform image.',
  stages: ['starting', 'unhealthy'],
  find(context) {
    const pull = pullFault(context, 'wrong-platform');
    if (!pull) return undefined;
    const { platform, proposals } = wrongPlatform(context, pull.image);
    const node = nodeWords(context.pod);
    return pullFinding(context, pull, {
      summary: say`The ${imageWords(pull)} is not built for the platform of ${node} (${platform}).`,
      links: [say`The scheduler does not look at images when it chooses a node.`],
      proposals,
    });
  },
};
