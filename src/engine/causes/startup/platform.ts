import { labelOf } from '../../../model/labels.js';
import { untolerated } from '../../../model/taints.js';
import { plain, say, type Text } from '../../../model/text.js';
import type { CauseContext } from '../../pipeline/context.js';
import { advise, editTemplate, type Proposal } from '../../proposals/proposal.js';

const OS = 'kubernetes.io/os';
const ARCH = 'kubernetes.io/arch';

/** The platform of the pod's node, and what to do about an image that was not built for it. */
export function wrongPlatform(
  { pod, snapshot }: CauseContext,
  image: string,
): { platform: Text; proposals: Proposal[] } {
  const labels = snapshot.node(pod.spec.nodeName ?? '')?.labels;
  const written = [labelOf(labels, OS), labelOf(labels, ARCH)].filter(Boolean).join('/');
  const platform = written ? say`${written}` : plain('its platform');
  const usable = snapshot.nodes.filter((node) => untolerated(node.taints, pod.spec.tolerations).length === 0);
  const moves = [ARCH, OS].flatMap((key): Proposal[] => {
    const own = labelOf(labels, key);
    const others = new Set(usable.flatMap((node) => labelOf(node.labels, key) ?? []).filter((value) => value !== own));
    const [other] = others;
    if (!own || !other || others.size > 1) return [];
    return [
      {
        title: say`Run on nodes with ${`${key}=${other}`}`,
        fidelity: 'adds',
        changes: [
          editTemplate(({ spec }) => {
            spec.nodeSelector = { ...spec.nodeSelector, [key]: other };
          }),
        ],
        assumption: say`It assumes that ${image} is built for ${other}, the only other kind of node that the pod may use.`,
      },
    ];
  });
  return { platform, proposals: [...moves, advise(say`Publish ${image} for ${platform} too`)] };
}
