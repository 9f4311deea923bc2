import { duration, say } from '../../../model/text.js';
import { eventEvidence, isUntouched, nodeWords, statesOf } from '../../facts/kubelet.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

const PATIENCE = 20 * 60_000;

export const imagePulling: CauseDefinition = {
  code: 'image-pulling',
  meaning: 'The node is downloading an image, and nothing has failed.',
  cure: "Wait. Past 20 minutes, look at the node's bandwidth and at the pulls queued before this one.",
  stages: ['starting'],
  find({ pod, events, now }) {
    const lastAbout = (image = '') => events.filter(({ message }) => message.includes(`"${image}"`));
    for (const { container } of statesOf(pod).filter(isUntouched)) {
      const news = lastAbout(container.image);
      const pulling = news.find(({ reason }) => reason === 'Pulling');
      if (!pulling || news.some((event) => event.reason !== 'Pulling' && event.lastAt >= pulling.lastAt)) continue;
      const image = container.image ?? '';
      const elapsed = now - pulling.lastAt;
      const slow = elapsed > PATIENCE;
      return {
        waiting: slow ? undefined : 'image-pull',
        summary: slow
          ? say`The pull of image ${image} onto ${nodeWords(pod)} has neither finished nor failed, and is taking unusually long.`
          : say`Image ${image} is still being pulled onto ${nodeWords(pod)}. Nothing has failed, so waiting is right.`,
        chain: [
          say`Container ${container.name} waits for its image.`,
          say`The kubelet began to pull ${image} ${duration(elapsed)} ago.`,
          ...(slow ? [say`By default it pulls one image at a time, so one stalled pull holds up the rest.`] : []),
        ],
        evidence: [eventEvidence(pulling)],
        proposals: slow ? [advise(say`Check the container runtime and the bandwidth of ${nodeWords(pod)}`)] : [],
      };
    }
    return undefined;
  },
};
