import { found } from '../../model/lookup.js';
import { type ContainerStatus, type RawPod, timeOf } from '../../model/raw.js';
import { refOf } from '../../model/reference.js';
import { count, NOTHING, plain, quote, say, type Text } from '../../model/text.js';
import type { CauseContext } from '../pipeline/context.js';
import { type ContainerState, statesOf } from './kubelet.js';

export type Exit = NonNullable<NonNullable<ContainerStatus['state']>['terminated']>;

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
