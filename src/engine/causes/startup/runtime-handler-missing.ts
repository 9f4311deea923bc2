import { kinded, say } from '../../../model/text.js';
import { eventEvidence, nodeWords, sandboxFailures } from '../../facts/kubelet.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

const WORDINGS =
  /no runtime for "([^"]+)" is configured|failed to find runtime handler (\S+)|RuntimeHandler "([^"]+)" not supported/;

export const runtimeHandlerMissing: CauseDefinition = {
  code: 'runtime-handler-missing',
  meaning: "The pod's RuntimeClass names a handler that the container runtime on its node does not have.",
  cure: 'Install the handler there, or give the RuntimeClass a `scheduling.nodeSelector` for the nodes that have it.',
  stages: ['starting'],
  find(context) {
    const { pod } = context;
    const [event] = sandboxFailures(context);
    const handler = WORDINGS.exec(event?.message ?? '')
      ?.slice(1)
      .find(Boolean);
    if (!event || !handler) return undefined;
    const runtimeClass = {
      apiVersion: 'node.k8s.io/v1',
      kind: 'RuntimeClass',
      name: pod.spec.runtimeClassName ?? handler,
    };
    return {
      summary: say`The container runtime on ${nodeWords(pod)} has no handler ${handler} configured, which ${kinded(runtimeClass)} asks for.`,
      chain: [
        say`The kubelet cannot create the pod's sandbox.`,
        say`The pod uses ${kinded(runtimeClass)}, whose handler is ${handler}.`,
        say`That handler is not configured on ${nodeWords(pod)}, and nothing keeps the pod off such nodes.`,
      ],
      evidence: [eventEvidence(event)],
      root: runtimeClass,
      proposals: [
        advise(say`Install handler ${handler} in the container runtime of ${nodeWords(pod)}`),
        advise(say`Give ${kinded(runtimeClass)} a ${'scheduling.nodeSelector'} for the nodes that have the handler`),
      ],
    };
  },
};
