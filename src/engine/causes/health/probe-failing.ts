import type { ClusterEvent } from '../../../model/event.js';
import { type Container, timeOf } from '../../../model/raw.js';
import { duration, NOTHING, plain, quote, say, type Text } from '../../../model/text.js';
import { crashesOf, exitWords, logCommand, logEvidence, restartWords } from '../../facts/crash.js';
import { containerSubject, containerWords, eventEvidence, statesOf } from '../../facts/kubelet.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

type ProbeKind = 'startup' | 'liveness' | 'readiness';
type Probe = NonNullable<Container['readinessProbe']>;

/** A little longer than most applications take to come up. */
const WARM_UP = 60_000;

function probeWords(kind: ProbeKind, { httpGet, tcpSocket, grpc }: Probe): Text {
  const port = httpGet?.port ?? tcpSocket?.port ?? grpc?.port;
  const path = httpGet ? say`${(httpGet.path ?? '/').replace(/\?.*/, '')} on ` : NOTHING;
  return say`${plain(kind)} probe${port === undefined ? NOTHING : say` (${path}port ${port})`}`;
}

function failureOf(events: readonly ClusterEvent[], kind: ProbeKind): ClusterEvent | undefined {
  return events.find(({ reason, message }) => reason === 'Unhealthy' && message.toLowerCase().startsWith(kind));
}

/** What a command prints is as private as a log. */
function answerLinks({ options }: CauseContext, probe: Probe, failure: ClusterEvent | undefined): Text[] {
  if (!failure || (probe.exec && !options.logs)) return [];
  return [say`The kubelet says ${quote(failure.message)}.`];
}

async function killedByProbe(context: CauseContext): Promise<Finding | undefined> {
  const { events, pod } = context;
  for (const crash of crashesOf(context)) {
    const { name } = crash.container;
    for (const kind of ['liveness', 'startup'] as const) {
      const probe = crash.container[`${kind}Probe`];
      const kill = events.find(({ message }) => message.startsWith(`Container ${name} failed ${kind} probe`));
      const failure = failureOf(events, kind);
      const signalled = failure && [137, 143].includes(crash.exit?.exitCode ?? 0);
      const killedLastRun = kill && kill.lastAt >= (timeOf(crash.exit?.startedAt) ?? 0);
      if (!probe || !(killedLastRun || signalled) || crash.exit?.reason === 'OOMKilled') continue;
      return {
        summary: say`The kubelet keeps killing ${containerWords(crash)}: it fails its ${probeWords(kind, probe)}${restartWords(crash)}.`,
        chain: [
          ...(crash.exit ? [say`The last run of ${name} ended with ${exitWords(crash.exit)}.`] : []),
          say`The kubelet stopped it because its ${probeWords(kind, probe)} failed.`,
          ...answerLinks(context, probe, failure),
        ],
        evidence: [...(kill ? [eventEvidence(kill)] : []), ...(await logEvidence(context, name))],
        proposals: [
          advise(say`Correct the probe of container ${name}, or allow a slow start more time with a ${'startupProbe'}`),
          advise(say`Read its log: ${logCommand(pod, name, true)}`),
        ],
      };
    }
  }
  return undefined;
}

async function notReady(context: CauseContext): Promise<Finding | undefined> {
  const { pod, events, now } = context;
  const crashing = crashesOf(context).map(({ container }) => container.name);
  for (const state of statesOf(pod)) {
    const { container, status } = state;
    const kind = container.startupProbe && !status.started ? 'startup' : 'readiness';
    const probe = container[`${kind}Probe`];
    if (!probe || status.ready || !status.state?.running || crashing.includes(container.name)) continue;
    const elapsed = now - (timeOf(status.state.running.startedAt) ?? now);
    const allowed = kind === 'startup' ? (probe.failureThreshold ?? 3) * (probe.periodSeconds ?? 10) * 1000 : WARM_UP;
    const early = elapsed < (probe.initialDelaySeconds ?? 0) * 1000 + allowed;
    return {
      variant: 'incidental',
      waiting: early ? 'starting' : undefined,
      summary: say`${containerSubject(state)} is running but ${plain(early ? 'has not yet passed' : 'fails')} its ${probeWords(kind, probe)}, so the pod is not ready and gets no traffic.`,
      chain: [
        say`Container ${container.name} has been running for ${duration(elapsed)}, and is not ready.`,
        ...answerLinks(context, probe, failureOf(events, kind)),
      ],
      evidence: await logEvidence(context, container.name),
      proposals: early ? [] : [advise(say`Read its log: ${logCommand(pod, container.name)}`)],
    };
  }
  return undefined;
}

export const probeFailing: CauseDefinition = {
  code: 'probe-failing',
  meaning: 'A container runs but fails a probe: a readiness probe keeps traffic away, the other two restart it.',
  cure: "Mend what the application waits for, or correct the probe's path, port or timing.",
  stages: ['starting', 'unhealthy'],
  async find(context) {
    const killed = await killedByProbe(context);
    return killed ?? (context.stage === 'unhealthy' ? notReady(context) : undefined);
  },
};
