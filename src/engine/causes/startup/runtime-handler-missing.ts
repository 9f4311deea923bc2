import { kinded, say } from '../../../model/text.js';
import { setupOf } from '../../facts/kubelet/setup.js';
import { gist, nodeWords } from '../../facts/kubelet/words.js';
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
    const event = setupOf(context).sandbox;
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
        say`The node cannot set up the pod: ${gist(event.message)}.`,
        say`The pod's ${'runtimeClassName'} is ${runtimeClass.name}, and nothing kept it off a node without that handler.`,
      ],
      root: runtimeClass,
      proposals: [
        advise(say`Install handler ${handler} in the container runtime of ${nodeWords(pod)}`),
        advise(say`Give ${kinded(runtimeClass)} a ${'scheduling.nodeSelector'} for the nodes that have the handler`),
      ],
    };
  },
};
