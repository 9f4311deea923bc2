import type { Text } from '../../../model/text.js';
import { duration, NOTHING, say } from '../../../model/text.js';
import type { ContainerFault } from '../../facts/kubelet/faults.js';
import { containerFault } from '../../facts/kubelet/faults.js';
import { waitUntil } from '../../facts/kubelet/wait.js';
import { containerSubject, containerWords, exitWords, restartWords } from '../../facts/kubelet/words.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { programIn } from './bad-command.js';

/** A hook is meant for a moment's work. */
const PATIENCE = 2 * 60_000;

/** The kubelet's message repeats the hook's command line and output, which are as private as a log. */
function howItFails({ message = '', container }: ContainerFault): Text {
  const program = programIn(message)?.split(/\s/)[0];
  const exitCode = /exited with (\d+)/.exec(message)?.[1];
  if (program && /not found|no such file/.test(message)) return say`: its command ${program} is not found in the image`;
  if (exitCode) return say`: its command exits with ${Number(exitCode)}`;
  return container.lifecycle?.postStart?.httpGet ? say`: its HTTP request gets no answer` : NOTHING;
}

function failed(fault: ContainerFault): Finding {
  const isRequest = fault.container.lifecycle?.postStart?.httpGet;
  return {
    summary: say`The ${'postStart'} hook of ${containerWords(fault)} fails${howItFails(fault)}. The kubelet kills the container each time.${restartWords(fault)}`,
    chain: [
      isRequest
        ? say`The request is made once, right as the container starts, when its program is rarely listening yet.`
        : say`The hook runs right as the container starts. Its output goes to the kubelet's log, and not to the container's.`,
      ...(fault.exit ? [say`The last run ended with ${exitWords(fault.exit)} only because it was stopped.`] : []),
    ],
    dismisses: fault.events,
    proposals: [advise(say`Fix or remove the ${'postStart'} hook of ${containerWords(fault)}`)],
  };
}

function running(context: CauseContext, fault: ContainerFault): Finding {
  const { now } = context;
  const { since = now, container } = fault;
  const seconds = container.lifecycle?.postStart?.sleep?.seconds;
  const deadline = since + (seconds ?? 0) * 1000 + PATIENCE;
  const state = seconds ? say`sleeps for ${duration(seconds * 1000)}` : say`has not returned`;
  return {
    summary: say`${containerSubject(fault)} started ${duration(now - since)} ago, but its ${'postStart'} hook ${state}. The pod stays Pending until it returns.`,
    chain: [
      say`The kubelet sets no time limit on a hook. Meanwhile it starts no later container, and does not update the pod's status.`,
    ],
    dismisses: fault.events,
    ...waitUntil(context, 'starting', deadline),
    proposals:
      now > deadline
        ? [advise(say`Make the ${'postStart'} hook of ${containerWords(fault)} return, or remove it`)]
        : [],
  };
}

export const hookFailing: CauseDefinition = {
  code: 'hook-failing',
  meaning: "A container's `postStart` hook fails, which kills the container, or does not return, which holds the pod.",
  cure: 'Mend or remove the hook. A startup probe is the way to wait for a program.',
  stages: ['starting', 'unhealthy', 'finished'],
  find(context) {
    const fault = containerFault(context, 'hook-failed', 'hook-running');
    return fault && (fault.problem === 'hook-failed' ? failed(fault) : running(context, fault));
  },
};
