import { formatQuantity, parseAmount, tryParseQuantity } from '../../../model/quantity.js';
import { say } from '../../../model/text.js';
import type { ContainerState } from '../../facts/kubelet/containers.js';
import { containerFault } from '../../facts/kubelet/faults.js';
import { logEvidence } from '../../facts/kubelet/logs.js';
import { containerSubject, containerWords, gist, nodeWords, restartWords } from '../../facts/kubelet/words.js';
import { editContainer } from '../../proposals/containers.js';
import { advise, type Proposal } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

function askForLimit(state: ContainerState, limit: string): Proposal {
  const { name } = state.container;
  const current = parseAmount('memory', limit);
  return {
    ...advise(say`Raise the memory limit of ${containerWords(state)} above ${limit}`),
    question: {
      id: `memory-limit/${name}`,
      label: say`Memory limit of ${containerWords(state)}`,
      initial: formatQuantity('memory', 2n * current),
      answer(entered) {
        const memory = entered.trim();
        if (tryParseQuantity(memory) === undefined || parseAmount('memory', memory) <= current) {
          return say`Enter a quantity above ${limit}, such as ${formatQuantity('memory', 2n * current)}.`;
        }
        return {
          title: say`Raise the memory limit of ${containerWords(state)} from ${limit} to ${memory}`,
          fidelity: 'relaxes',
          changes: [
            editContainer(name, (container) => {
              container.resources = { ...container.resources, limits: { ...container.resources?.limits, memory } };
            }),
          ],
          assumption: say`It assumes that ${memory} is enough; a leak would reach any limit.`,
        };
      },
    },
  };
}

export const outOfMemory: CauseDefinition = {
  code: 'out-of-memory',
  meaning: 'The kernel killed a container for lack of memory (`OOMKilled`).',
  cure: 'Raise its memory limit, or lower what it uses. Without a limit, raise its request.',
  stages: ['starting', 'unhealthy', 'running', 'finished'],
  async find(context) {
    const crash = containerFault(context, 'out-of-memory');
    if (!crash) return undefined;
    const { name, resources } = crash.container;
    const limit = resources?.limits?.memory;
    const ran = say`${containerSubject(crash)} ran out of memory (${'OOMKilled'})`;
    return {
      summary: limit
        ? say`${ran} with a limit of ${limit}.${restartWords(crash)}`
        : say`${ran}, though it has no memory limit of its own.${restartWords(crash)}`,
      chain: [
        ...(crash.message ? [say`The limit is too low even to start its program: ${gist(crash.message)}.`] : []),
        limit
          ? say`The kernel kills it whenever it needs more than its ${'resources.limits.memory'}.`
          : say`So it is the pod as a whole, or ${nodeWords(context.pod)}, that ran short.`,
      ],
      evidence: await logEvidence(context, name),
      dismisses: crash.events,
      proposals: [
        limit
          ? askForLimit(crash, limit)
          : advise(say`Raise the memory request of ${containerWords(crash)} to what it uses`),
      ],
    };
  },
};
