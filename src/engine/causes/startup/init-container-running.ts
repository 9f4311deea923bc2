import { duration, kinded, plain, say } from '../../../model/text.js';
import { awaitedService } from '../../facts/addons/services.js';
import { containerFault } from '../../facts/kubelet/faults.js';
import { logEvidence, readLog } from '../../facts/kubelet/logs.js';
import { waitUntil } from '../../facts/kubelet/wait.js';
import type { CauseDefinition } from '../cause.js';

const PATIENCE = 5 * 60_000;

export const initContainerRunning: CauseDefinition = {
  code: 'init-container-running',
  meaning:
    'An init container has not finished. Where it names a Service without a ready pod, that one is diagnosed too.',
  cure: 'Wait, or read its log to see what it waits for.',
  stages: ['starting'],
  async find(context) {
    const { pod, now } = context;
    const state = containerFault(context, 'init-running');
    if (!state) return undefined;
    const { name } = state.container;
    const { since = now } = state;
    const slow = now > since + PATIENCE;
    const links = [say`The pod stays Pending until its init containers have finished.`];
    const awaited = await awaitedService(context, state.container);
    if (awaited) {
      const { service, fault } = awaited;
      return {
        variant: 'dependency',
        summary: say`Init container ${name} is still running, and appears to wait for ${kinded(service)}, which has no ready pod: ${kinded(fault.workload)} ${fault.state}.`,
        chain: [...links, say`It names ${kinded(service)}, which no ready pod serves.`, ...fault.chain],
        root: fault.root,
        waiting: fault.waiting,
        proposals: fault.proposals,
      };
    }
    const proxy = pod.spec.containers.find((container) => /^(istio|linkerd)-proxy$/.test(container.name));
    const early = proxy && say`If it needs the network, note that the mesh proxy ${proxy.name} starts only after it.`;
    return {
      summary: say`Init container ${name} is still running after ${duration(now - since)}, and the main containers start only after it has finished.`,
      chain: [
        say`It has not failed${plain(slow ? '; its log should say what it waits for' : '')}.`,
        ...(slow && early ? [early] : []),
      ],
      evidence: await logEvidence(context, name),
      ...waitUntil(context, 'starting', since + PATIENCE),
      proposals: slow ? [readLog(pod, state)] : [],
    };
  },
};
