import { nearestMiss } from '../../../model/near-miss.js';
import type { Text } from '../../../model/text.js';
import { duration, list, NOTHING, plain, say } from '../../../model/text.js';
import type { ContainerState } from '../../facts/kubelet/containers.js';
import type { ContainerFault } from '../../facts/kubelet/faults.js';
import type { Probe, ProbeKind } from '../../facts/kubelet/probes.js';
import { probeFailure } from '../../facts/kubelet/probes.js';
import { containerWords, gist } from '../../facts/kubelet/words.js';
import type { CauseContext } from '../../pipeline/context.js';
import { editContainer } from '../../proposals/containers.js';
import type { Proposal } from '../../proposals/proposal.js';
import { programIn } from './bad-command.js';
import type { Explanation } from './explanation.js';
import { explanation } from './explanation.js';

export interface ProbeAnswer extends Partial<Explanation> {
  /** "liveness probe (`/healthz` on port 8080)". */
  readonly name: Text;
  /** The kubelet's own words, as a link of the chain. */
  readonly links: Text[];
  /** The probe cannot pass as it is written, however long one waits. */
  readonly isHopeless: boolean;
}

const portOf = ({ httpGet, tcpSocket, grpc }: Probe) => httpGet?.port ?? tcpSocket?.port ?? grpc?.port;

function useProbePort(state: ContainerState, kind: ProbeKind, port: string): Proposal {
  return {
    title: say`Point the ${plain(kind)} probe of ${containerWords(state)} at port ${port}`,
    fidelity: 'corrects',
    changes: [
      editContainer(state.container.name, (container) => {
        const target = container[`${kind}Probe`]?.httpGet ?? container[`${kind}Probe`]?.tcpSocket;
        if (target) target.port = port;
      }),
    ],
    assumption: say`It assumes that the program answers the probe on that port.`,
  };
}

function flawIn(state: ContainerState, kind: ProbeKind, probe: Probe, message: string): Explanation | undefined {
  const port = portOf(probe);
  const names = (state.container.ports ?? []).flatMap(({ name }) => name ?? []);
  if (typeof port === 'string' && !/^\d+$/.test(port) && !names.includes(port)) {
    const meant = names.length === 1 ? names[0] : nearestMiss(port, names);
    const why = say`the container has no port named ${port}`;
    return explanation(
      why,
      meant ? useProbePort(state, kind, meant) : say`Give the probe a port's number, or name that port`,
    );
  }
  const program = message.includes('OCI runtime exec failed') && programIn(message)?.split(/\s/)[0];
  if (program && /not found|no such file/.test(message)) {
    return explanation(
      say`its command ${program} is not found in the image`,
      say`Correct the probe's command, or use ${'httpGet'} or ${'tcpSocket'}`,
    );
  }
  if (/HTTP response to HTTPS client/.test(message)) {
    return explanation(
      say`it asks over HTTPS, and the program speaks plain HTTP`,
      say`Set the probe's ${'scheme'} to ${'HTTP'}`,
    );
  }
  return undefined;
}

function answerIn({ container }: ContainerState, probe: Probe, message: string): Explanation | undefined {
  const status = Number(/statuscode: (\d+)/.exec(message)?.[1]);
  if (status === 404) return explanation(say`the program has no such path (404)`, say`Correct the probe's path`);
  if (status === 401 || status === 403) {
    return explanation(say`that path wants a login (${status})`, say`Point the probe at a path that needs no login`);
  }
  if (status) return explanation(say`the program answers with status ${status}`);
  if (!probe.exec && message.includes('connection refused')) {
    const declared = (container.ports ?? []).map(({ containerPort }) => containerPort);
    const port = portOf(probe);
    const isOther = typeof port === 'number' && declared.length > 0 && !declared.includes(port);
    return isOther
      ? explanation(
          say`nothing listens there, and the container declares port ${list(
            declared.map((each) => plain(String(each))),
            3,
          )}`,
          say`Correct the probe's port`,
        )
      : explanation(say`nothing listens on that port`);
  }
  if (!/timed out|deadline exceeded|Client\.Timeout|i\/o timeout/.test(message)) return undefined;
  const allowed = duration((probe.timeoutSeconds ?? 1) * 1000);
  return explanation(
    say`no answer comes within ${allowed}`,
    say`Raise the probe's ${'timeoutSeconds'}, or make the check quicker`,
  );
}

/** How a container's probe fails, from its spec and from the latest event about it. */
export function probeAnswer({ options }: CauseContext, fault: ContainerFault, kind: ProbeKind): ProbeAnswer {
  const probe = fault.container[`${kind}Probe`] ?? {};
  const port = portOf(probe);
  const path = probe.httpGet ? say`${(probe.httpGet.path ?? '/').replace(/\?.*/, '')} on ` : NOTHING;
  const { message = '' } = probeFailure(fault.events, kind) ?? {};
  const flaw = flawIn(fault, kind, probe, message);
  // What a command prints is as private as a log, and so is a query.
  const isQuotable = message && (!probe.exec || options.logs);
  return {
    ...(flaw ?? answerIn(fault, probe, message)),
    name: say`${plain(kind)} probe${port === undefined ? NOTHING : say` (${path}port ${port})`}`,
    links: isQuotable ? [say`The kubelet says ${gist(message.replace(/\?[^"\s]*/, ''))}.`] : [],
    isHopeless: flaw !== undefined,
  };
}
