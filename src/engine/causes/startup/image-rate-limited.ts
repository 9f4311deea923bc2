import { say } from '../../../model/text.js';
import { assignedAt } from '../../facts/kubelet/containers.js';
import { nodeWords } from '../../facts/kubelet/words.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { imageWords, pullFault, pullFinding } from './pull.js';

/** The kubelet's back-off between pulls grows to five minutes. */
const RETRIES_DONE = 15 * 60_000;

export const imageRateLimited: CauseDefinition = {
  code: 'image-rate-limited',
  meaning: 'The registry, or the kubelet itself, has had too many pulls and turns this one away.',
  cure: 'Pull with credentials or through a mirror. The kubelet keeps trying, and succeeds when the limit resets.',
  stages: ['starting', 'unhealthy'],
  find(context) {
    const pull = pullFault(context, 'pull-rate-limited');
    if (!pull) return undefined;
    if (/QPS exceeded/i.test(pull.message ?? '')) {
      return pullFinding(context, pull, {
        summary: say`The kubelet on ${nodeWords(context.pod)} has hit its own rate limit for image pulls, and will try ${pull.image} again.`,
        links: [say`The kubelet's ${'registryPullQPS'} limits how many pulls start at once.`],
        waiting: 'image-pull',
        deadline: assignedAt(context) + RETRIES_DONE,
      });
    }
    const anonymous = !context.pod.spec.imagePullSecrets?.length;
    return pullFinding(context, pull, {
      summary: say`Registry ${pull.registry} refuses the ${imageWords(pull)} because its pull rate limit has been reached. The pull succeeds once the limit resets, which can take hours.`,
      links: [
        anonymous
          ? say`The pod has no ${'imagePullSecrets'}; anonymous pulls share one limit for each address that they come from.`
          : say`The limit applies although the pod has a pull secret.`,
      ],
      proposals: [
        advise(
          anonymous
            ? say`Add a pull secret for ${pull.registry}, or pull the image through a mirror`
            : say`Pull the image through a mirror, or raise the account's limit at ${pull.registry}`,
        ),
      ],
    });
  },
};
