import { say } from '../../../model/text.js';
import { complaintsOf } from '../../facts/config-references.js';
import { containerWords, gist, isUntouched, nodeWords, statesOf } from '../../facts/kubelet.js';
import type { CauseDefinition } from '../cause.js';

const HAS_OWN_CAUSE =
  /^(CrashLoopBackOff|ErrImage\w+|Image\w+|InvalidImageName|RegistryUnavailable|Container\w+|PodInitializing)$/;

export const containerNotCreated: CauseDefinition = {
  code: 'container-not-created',
  meaning: 'The kubelet or the runtime cannot create or run a container, for a reason that has no code of its own.',
  cure: 'Act on the quoted message. It usually names a command, a mount or a security setting.',
  stages: ['starting', 'unhealthy'],
  find(context) {
    const { pod, events } = context;
    const explained = complaintsOf(context).map(({ message }) => message);
    for (const state of statesOf(pod)) {
      const { reason, message: said } = state.status.state?.waiting ?? {};
      if (!reason || isUntouched(state) || HAS_OWN_CAUSE.test(reason)) continue;
      // A hook's error repeats its command line.
      const message = reason.includes('Hook')
        ? ''
        : (said ?? events.find((event) => event.reason === 'Failed')?.message);
      if (message && (explained.includes(message) || /runAsNonRoot|non-root policy/.test(message))) continue;
      const why = message ? gist(message) : say`${reason}`;
      return {
        summary: say`The kubelet cannot start ${containerWords(state)}: ${why}.`,
        chain: [
          say`On ${nodeWords(pod)}, ${containerWords(state)} waits with reason ${reason}.`,
          ...(message ? [say`The kubelet says ${why}.`] : []),
        ],
      };
    }
    return undefined;
  },
};
