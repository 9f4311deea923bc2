import { found } from '../../../model/lookup.js';
import { type ContainerStatus, type RawPod, timeOf } from '../../../model/raw.js';
import { refOf } from '../../../model/reference.js';
import { count, duration, NOTHING, plain, quote, say, type Text } from '../../../model/text.js';
import type { CauseContext } from '../../pipeline/context.js';
import { advise } from '../../proposals/proposal.js';
import type { Finding } from '../cause.js';
import { type ContainerState, containerSubject, gist, statesOf } from '../startup/kubelet.js';

type Exit = NonNullable<NonNullable<ContainerStatus['state']>['terminated']>;

export interface Crash extends ContainerState {
  readonly exit: Exit | undefined;
}

/** The kubelet forgets its back-off after a container has run this long. */
const RECOVERED_AFTER = 10 * 60_000;
const LOG_LINES = 5;

/** The containers that are down after a failure, or were a moment ago and are not ready since. */
export function crashesOf({ pod, now }: CauseContext): Crash[] {
  return statesOf(pod).flatMap((state): Crash[] => {
    const { state: current, lastState, ready } = state.status;
    const last = lastState?.terminated;
    if (current?.terminated) {
      const restarts = state.role !== 'init container' && (pod.spec.restartPolicy ?? 'Always') === 'Always';
      return current.terminated.exitCode !== 0 || restarts ? [{ ...state, exit: current.terminated }] : [];
    }
    if (current?.waiting) return current.waiting.reason === 'CrashLoopBackOff' ? [{ ...state, exit: last }] : [];
    const recent = last && !ready && now - (timeOf(last.finishedAt) ?? now) < RECOVERED_AFTER;
    return recent ? [{ ...state, exit: last }] : [];
  });
}

const EXIT_MEANINGS: Record<number, string> = {
  126: 'its command cannot be executed',
  127: 'its command was not found',
  132: 'an illegal instruction',
  134: 'it aborted',
  137: 'it was killed',
  139: 'a segmentation fault',
  143: 'it was told to stop',
};

/** "exit code 127 (`Error`; its command was not found)". */
export function exitWords({ exitCode, reason }: Exit): Text {
  const meaning = reason === 'OOMKilled' ? undefined : EXIT_MEANINGS[exitCode];
  const gloss = meaning ? plain(meaning) : reason && say`${reason}`;
  return say`exit code ${exitCode}${gloss ? say` (${gloss})` : NOTHING}`;
}

export function restartWords({ status }: ContainerState): Text {
  return status.restartCount > 0 ? say`, and has restarted ${count(status.restartCount, 'time')}` : NOTHING;
}

export function logCommand({ metadata }: RawPod, container: string, previous = false): string {
  return `kubectl logs -n ${metadata.namespace} ${metadata.name} -c ${container}${previous ? ' --previous' : ''}`;
}

export async function logEvidence({ options, lookup, pod }: CauseContext, container: string): Promise<Text[]> {
  const lines = options.logs ? found(await lookup.logTail(refOf(pod), container)) : undefined;
  return (lines ?? [])
    .filter((line) => line.trim())
    .slice(-LOG_LINES)
    .map((line) => say`Log of ${container}: ${quote(line)}`);
}

/** A termination message comes from the runtime when the process never ran; otherwise it may be the end of the log. */
function runtimeMessage(exit: Exit | undefined): string | undefined {
  return exit?.reason === 'StartError' || exit?.reason === 'ContainerCannotRun' ? exit.message : undefined;
}

function howItEnds(crash: Crash): Text {
  const { exit } = crash;
  const message = runtimeMessage(exit);
  if (!exit) return say`keeps crashing${restartWords(crash)}`;
  if (message) return say`cannot be run (${gist(message)})${restartWords(crash)}`;
  if (exit.exitCode === 0) return say`keeps ending with exit code 0 where it should stay running${restartWords(crash)}`;
  return say`${plain(crash.status.restartCount > 0 ? 'keeps crashing' : 'failed')} with ${exitWords(exit)}${restartWords(crash)}`;
}

export async function crashFinding(context: CauseContext, crash: Crash): Promise<Finding> {
  const { pod, options } = context;
  const { exit, status, container } = crash;
  const [started, finished] = [timeOf(exit?.startedAt), timeOf(exit?.finishedAt)];
  const lasted = started && finished ? say` after ${duration(finished - started)}` : NOTHING;
  const lastWords = options.logs && exit?.message ? [say`Termination message: ${quote(exit.message)}`] : [];
  return {
    rank: 'symptom',
    holdsPod: true,
    summary: say`${containerSubject(crash)} ${howItEnds(crash)}.`,
    chain: [
      ...(status.state?.waiting
        ? [say`The kubelet waits longer before each restart of ${container.name} (${'CrashLoopBackOff'}).`]
        : []),
      exit
        ? say`The last run of ${container.name} ended${lasted} with ${exitWords(exit)}.`
        : say`The kubelet has kept no record of how the last run ended.`,
    ],
    evidence: [...lastWords, ...(await logEvidence(context, container.name))],
    proposals: runtimeMessage(exit)
      ? [advise(say`Correct the command, mounts or image of container ${container.name}`)]
      : [advise(say`Read its log: ${logCommand(pod, container.name, status.restartCount > 0)}`)],
  };
}
