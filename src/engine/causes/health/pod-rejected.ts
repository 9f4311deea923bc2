import { quote, say } from '../../../model/text.js';
import { nodeWords } from '../../facts/kubelet.js';
import { authoredTemplate } from '../../facts/template.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { afterFailure } from './failure.js';

const REJECTIONS =
  /^(OutOf.+|UnexpectedAdmissionError|NodeAffinity|NodePorts|TaintToleration|TopologyAffinityError|SMTAlignmentError|SysctlForbidden|AppArmor|PodOS.+|VolumeAttachmentLimitExceeded)$/;

export const podRejected: CauseDefinition = {
  code: 'pod-rejected',
  meaning: 'The kubelet refused the pod on arrival, as with `OutOfcpu` or `UnexpectedAdmissionError`.',
  cure: 'Replace a `nodeName` with a selector, so that the scheduler checks the node first. Otherwise act on the message.',
  stages: ['finished'],
  async find(context) {
    const { pod } = context;
    const { reason = '', message = '' } = pod.status ?? {};
    if (!REJECTIONS.test(reason) && !message.startsWith('Pod was rejected')) return undefined;
    const pinned = Boolean((await authoredTemplate(context))?.spec.nodeName);
    return {
      summary: say`The kubelet on ${nodeWords(pod)} rejected the pod (${reason}): ${quote(message.replace(/^Pod was rejected: /, ''))}.`,
      chain: [
        afterFailure(context),
        say`The kubelet checks each pod again on arrival, and refused this one with ${reason}.`,
        ...(pinned
          ? [say`The template sets ${'nodeName'}, so each replacement skips the scheduler and goes to the same node.`]
          : []),
      ],
      proposals: pinned ? [advise(say`Replace ${'nodeName'} in the template with a ${'nodeSelector'}`)] : [],
    };
  },
};
