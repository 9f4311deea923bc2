import { timeOf } from '../../../model/raw.js';
import { duration, kinded, say } from '../../../model/text.js';
import { awaitedService } from '../../facts/addons/services.js';
import { crashesOf, logCommand, logEvidence } from '../../facts/crash.js';
import { statesOf } from '../../facts/kubelet.js';
import { advise } from '../../proposals/proposal.js';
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
    const state = statesOf(pod).find(({ role, status }) => role === 'init container' && status.state?.running);
    if (!state || crashesOf(context).length > 0) return undefined;
    const { name } = state.container;
    const elapsed = now - (timeOf(state.status.state?.running?.startedAt) ?? now);
    const slow = elapsed > PATIENCE;
    const links = [
      say`The pod stays Pending until its init containers are done.`,
      say`Init container ${name} has been running for ${duration(elapsed)}.`,
    ];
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
    return {
      waiting: slow ? undefined : 'starting',
      summary: slow
        ? say`Init container ${name} is still running after ${duration(elapsed)}, and the main containers cannot start until it ends. Its log should say what it waits for.`
        : say`Init container ${name} is still running; the main containers start when it ends.`,
      chain: [
        ...links,
        ...(slow && proxy
          ? [
              say`If it needs the network, note that the mesh proxy ${proxy.name} starts only after the init containers.`,
            ]
          : []),
      ],
      evidence: await logEvidence(context, name),
      proposals: slow ? [advise(say`Read its log: ${logCommand(pod, name)}`)] : [],
    };
  },
};
