import type { ObjectRef } from '../../../model/reference.js';
import { nodeRef } from '../../../model/reference.js';
import type { Text } from '../../../model/text.js';
import { say } from '../../../model/text.js';
import { withoutImageNames } from '../../facts/kubelet/pull.js';
import { containerWords, gist, nodeWords } from '../../facts/kubelet/words.js';
import type { CauseContext } from '../../pipeline/context.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import type { FailedPull } from './pull.js';
import { imageWords, otherImages, pullFault, pullFinding } from './pull.js';

interface Reading {
  readonly why: Text;
  readonly cure: Text;
  readonly root?: ObjectRef;
}

function readingOf({ pod }: CauseContext, pull: FailedPull): Reading | undefined {
  const words = withoutImageNames(pull.message ?? '', pull.container);
  const { registry, image } = pull;
  const node = nodeWords(pod);
  const status = /\b(5\d\d) [A-Z]|status(?: code)?:? (5\d\d)\b/.exec(words)?.slice(1).find(Boolean);
  if (/no space left|disk quota/i.test(words)) {
    const root = nodeRef(pod.spec.nodeName ?? '');
    return { why: say`the disk of ${node} is full`, cure: say`Free or add disk space on ${node}`, root };
  }
  if (status) {
    return {
      why: say`registry ${registry} answers with a server error (${Number(status)}). The fault is the registry's, and the node keeps trying`,
      cure: say`Have registry ${registry} repaired, or pull through a mirror; the pod then starts by itself`,
    };
  }
  if (/prettyjws|schema ?1/i.test(words)) {
    return {
      why: say`it is in Docker's old schema 1 format, which the node's container runtime no longer reads`,
      cure: say`Build and push ${image} again with a current tool`,
    };
  }
  if (
    /could not fetch content descriptor|unexpected commit (digest|size)|digest mismatch|invalid tar header/i.test(words)
  ) {
    return { why: say`a part of it is missing or damaged in registry ${registry}`, cure: say`Push ${image} again` };
  }
  if (/context (deadline exceeded|canceled)|unexpected EOF|short read/i.test(words)) {
    return {
      why: say`the download from registry ${registry} stalls or breaks off`,
      cure: say`Check registry ${registry}, and any proxy between it and ${node}`,
    };
  }
  return undefined;
}

export const imagePullFailed: CauseDefinition = {
  code: 'image-pull-failed',
  meaning:
    "The pull fails for another reason: the registry's server error, a full disk, a download that breaks off, a damaged image. Or the event that held the reason has expired.",
  cure: 'Mend the registry or the node. The kubelet tries again at least every five minutes.',
  stages: ['starting', 'unhealthy'],
  async find(context) {
    const pull = pullFault(context, 'pull-failed');
    if (!pull) return undefined;
    const reading = readingOf(context, pull);
    const what = say`The ${imageWords(pull)} cannot be pulled`;
    if (reading) {
      const { why, cure, root } = reading;
      return pullFinding(context, pull, { summary: say`${what}: ${why}.`, root, proposals: [advise(cure)] });
    }
    return pullFinding(context, pull, {
      summary: pull.message
        ? say`${what}: ${gist(pull.message)}.`
        : say`${what}. The reason is unknown, since no event holds it now; the kubelet tries again within five minutes.`,
      chain: [say`The pull for ${containerWords(pull)} fails on ${nodeWords(context.pod)}.`],
      proposals: await otherImages(context, pull),
    });
  },
};
