import type { ClusterEvent } from '../../../model/event.js';
import type { ContainerStatus, RawPod } from '../../../model/raw.js';
import { containersOf, timeOf } from '../../../model/raw.js';
import { memoize } from '../../../util/memo.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Complaint } from '../config-references.js';
import { complaintsIn } from '../config-references.js';
import type { ContainerState, Exit } from './containers.js';
import { containerEvents, isUntouched, statesOf } from './containers.js';
import { endingOf } from './ending.js';
import type { ProbeKind } from './probes.js';
import { killingProbe, STOPPED_CODES } from './probes.js';
import type { PullProblem } from './pull.js';
import { failedPull, pullsIn } from './pull.js';
import { setupOf } from './setup.js';

/** What is the matter with a container. Each has at most one of these, so no two causes describe the same thing. */
export type ContainerProblem =
  | PullProblem
  | 'image-name-invalid'
  | 'image-never-pulled'
  | 'pulling'
  /** Its environment needs a ConfigMap or a Secret, or a key of one, that is missing. */
  | 'reference'
  | 'non-root'
  | 'host-path'
  /** The kubelet or the runtime cannot create it, for another reason. */
  | 'not-created'
  /** It was created, and its program could not be started. */
  | 'not-run'
  | 'hook-running'
  | 'hook-failed'
  | 'out-of-memory'
  | 'killed-by-probe'
  | 'crash'
  | 'init-running'
  /** A sidecar that the containers after it wait for. */
  | 'sidecar-starting'
  | 'unready';

interface Reading {
  readonly problem: ContainerProblem;
  /** The kubelet's or the runtime's own words. */
  readonly message?: string;
  /** How its last run ended. */
  readonly exit?: Exit;
  /** When the pull, the hook or the present run began. */
  readonly since?: number;
  readonly probe?: ProbeKind;
  /** Nothing reports this: it follows from the spec and the timing. */
  readonly isInferred?: boolean;
}

export interface ContainerFault extends ContainerState, Reading {
  /** Those about this container, newest first. */
  readonly events: ClusterEvent[];
}

type Observed = Omit<ContainerFault, keyof Reading>;

/** The kubelet forgets its back-off after a container has run this long. */
const RECOVERED_AFTER = 10 * 60_000;

/** The reason with which every run ends when its node restarts. */
const NODE_RESTARTED = 'Unknown';

const PULL_REASONS = ['ErrImagePull', 'ImagePullBackOff', 'RegistryUnavailable', 'ImageInspectError'];

function readRefusal({ spec }: RawPod, message: string | undefined, otherwise: ContainerProblem): Reading {
  const says = (pattern: RegExp) => pattern.test(message ?? '');
  const uncreated = /failed to mkdir "([^"]+)"/.exec(message ?? '')?.[1];
  if (complaintsIn(message ?? '', spec).length > 0) return { problem: 'reference', message };
  if (says(/runAsNonRoot|non-root policy/)) return { problem: 'non-root', message };
  if (says(/OOM-killed|memory limit too low/)) return { problem: 'out-of-memory', message };
  const isHostPath = uncreated && spec.volumes?.some(({ hostPath }) => hostPath?.path.startsWith(uncreated));
  return { problem: isHostPath ? 'host-path' : otherwise, message };
}

function readExit(pod: RawPod, { container, events }: Observed, exit: Exit | undefined): Reading {
  if (!exit) return { problem: 'crash' };
  if (exit.reason === 'OOMKilled') return { problem: 'out-of-memory', exit };
  // Only then is the termination message the runtime's. Otherwise it may be the end of the log.
  if (exit.reason === 'StartError' || exit.reason === 'ContainerCannotRun') {
    return { ...readRefusal(pod, exit.message, 'not-run'), exit };
  }
  // A hook also fails when the program crashes under it, but then the exit code is the program's own.
  const hook = events.find(({ reason }) => reason === 'FailedPostStartHook');
  const isStopped = STOPPED_CODES.includes(exit.exitCode);
  const probe = killingProbe(pod, container, exit, events);
  if (hook && isStopped && hook.lastAt >= (probe?.at ?? 0))
    return { problem: 'hook-failed', exit, message: hook.message };
  return probe
    ? { problem: 'killed-by-probe', exit, probe: probe.kind, isInferred: !probe.isReported }
    : { problem: 'crash', exit };
}

/** The kubelet writes no status while it waits for a pull or a hook, so only events show how far it has come. */
function readUntouched(pod: RawPod, observed: Observed): Reading | undefined {
  const { container, events } = observed;
  const hook = events.find(({ reason }) => reason === 'FailedPostStartHook');
  if (hook) return { problem: 'hook-failed', message: hook.message };
  const started = events.find(({ reason }) => reason === 'Started');
  if (started) return container.lifecycle?.postStart && { problem: 'hook-running', since: started.lastAt };
  const pull = pullsIn(events).find(({ image, isDone }) => image === container.image && !isDone);
  if (pull) return { problem: 'pulling', since: pull.since };
  const news = events.filter(({ lastAt, about }) => about.container && lastAt === events[0]?.lastAt);
  if (news.some(({ message }) => message.startsWith('Failed to pull'))) return failedPull(observed, events);
  const refusal = news.find(({ reason, message }) => reason === 'Failed' && !/^Error: \w+$/.test(message));
  return refusal && readRefusal(pod, refusal.message, 'not-created');
}

function readWaiting(pod: RawPod, observed: Observed): Reading | undefined {
  const { status, events, container } = observed;
  const { reason = '', message } = status.state?.waiting ?? {};
  const exit = status.lastState?.terminated;
  if (PULL_REASONS.includes(reason)) {
    // An image can be changed in place, and the status then lags behind.
    const failing = /^Back-off pulling image "([^"]*)"/.exec(message ?? '')?.[1];
    return failing && failing !== container.image ? undefined : failedPull(observed, events);
  }
  if (reason === 'InvalidImageName') return { problem: 'image-name-invalid', message };
  if (reason === 'ErrImageNeverPull') return { problem: 'image-never-pulled', message };
  if (reason === 'CrashLoopBackOff') return readExit(pod, observed, exit);
  if (reason === 'PostStartHookError') {
    const hasCrashed = exit && !STOPPED_CODES.includes(exit.exitCode);
    return hasCrashed ? readExit(pod, observed, exit) : { problem: 'hook-failed', message, exit };
  }
  if (['', 'ContainerCreating', 'PodInitializing'].includes(reason)) {
    return isUntouched(observed) ? readUntouched(pod, observed) : undefined;
  }
  const said = message ?? events.find((event) => event.reason === 'Failed')?.message;
  return readRefusal(pod, said, reason === 'RunContainerError' ? 'not-run' : 'not-created');
}

/** Without a readiness probe a container is ready whenever it runs, so only outlasting its last run shows a recovery. */
function isBetweenCrashes({ restartCount, lastState }: ContainerStatus, uptime: number): boolean {
  const lasted = (timeOf(lastState?.terminated?.finishedAt) ?? 0) - (timeOf(lastState?.terminated?.startedAt) ?? 0);
  return restartCount >= 3 && uptime < lasted && lasted < RECOVERED_AFTER;
}

function readRunning({ pod, now }: CauseContext, observed: Observed): Reading | undefined {
  const { container, status, role } = observed;
  const exit = status.lastState?.terminated;
  const since = timeOf(status.state?.running?.startedAt) ?? now;
  if (status.ready && !isBetweenCrashes(status, now - since)) return undefined;
  if (exit && exit.reason !== NODE_RESTARTED && now - (timeOf(exit.finishedAt) ?? now) < RECOVERED_AFTER) {
    const reading = readExit(pod, observed, exit);
    if (reading.problem !== 'not-run') return reading;
  }
  if (status.ready) return undefined;
  if (role === 'init container') return { problem: 'init-running', since };
  const probe = container.startupProbe && !status.started ? 'startup' : 'readiness';
  if (role === 'sidecar' && !status.started && pod.status?.phase === 'Pending') {
    return { problem: 'sidecar-starting', since, probe: container.startupProbe && 'startup' };
  }
  return container[`${probe}Probe`] && { problem: 'unready', since, probe };
}

function readContainer(context: CauseContext, observed: Observed): Reading | undefined {
  const { pod, stage } = context;
  const { running, terminated } = observed.status.state ?? {};
  if (running) return readRunning(context, observed);
  if (!terminated) return readWaiting(pod, observed);
  if (terminated.reason === NODE_RESTARTED && stage !== 'finished') return undefined;
  // The kubelet stops the sidecars itself once the other containers have ended.
  if (stage === 'finished' && observed.role === 'sidecar') return undefined;
  const shouldRun =
    observed.role === 'sidecar' || (observed.role === 'container' && (pod.spec.restartPolicy ?? 'Always') === 'Always');
  return terminated.exitCode !== 0 || shouldRun ? readExit(pod, observed, terminated) : undefined;
}

/** The containers that are in trouble or still under way, in the order in which the kubelet starts them. */
export const containerFaultsOf = memoize((context: CauseContext): ContainerFault[] => {
  const { pod, stage, record } = context;
  // How the containers of a pod ended says nothing, when it was stopped from outside.
  if (record.terminating || (stage === 'finished' && endingOf(pod) !== 'failed')) return [];
  const faults = statesOf(pod).flatMap((state) => {
    const observed = { ...state, events: containerEvents(state.container, context.events) };
    const reading = readContainer(context, observed);
    return reading ? [{ ...observed, ...reading }] : [];
  });
  // The kubelet does one thing at a time for a pod: a hook has returned if it has gone on to a later container.
  const isPassed = ({ problem, since = 0, container }: ContainerFault) =>
    problem === 'hook-running' &&
    containersOf(pod.spec)
      .slice(containersOf(pod.spec).indexOf(container) + 1)
      .some(({ name }) => context.events.some(({ about, lastAt }) => about.container === name && lastAt >= since));
  return faults.filter((fault) => !isPassed(fault));
});

/** The first container with one of these problems. */
export function containerFault(context: CauseContext, ...problems: ContainerProblem[]): ContainerFault | undefined {
  return containerFaultsOf(context).find(({ problem }) => problems.includes(problem));
}

/** Whether the kubelet reports neither a failure nor any work that takes its time. */
export function isQuiet(context: CauseContext): boolean {
  const { networkDown, volumes, sandbox } = setupOf(context);
  const faults = containerFaultsOf(context).filter(({ problem }) => problem !== 'unready');
  return !networkDown && !sandbox && volumes.length === 0 && faults.length === 0;
}

/** The kubelet's word on missing ConfigMaps, Secrets and keys, with the event where one holds it. */
export function complaintsOf(context: CauseContext): (Complaint & { readonly events: ClusterEvent[] })[] {
  const mounts = setupOf(context).volumes.map(({ problem, event }) => ({
    problem,
    message: event.message,
    events: [event],
  }));
  return [...mounts, ...containerFaultsOf(context)]
    .filter(({ problem }) => problem === 'reference')
    .flatMap(({ message = '', events }) =>
      complaintsIn(message, context.pod.spec).map((each) => ({ ...each, events })),
    );
}
