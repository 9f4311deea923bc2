import { formatQuantity, parseAmount, tryParseQuantity } from '../../../model/quantity.js';
import { say } from '../../../model/text.js';
import { crashesOf, exitWords, logEvidence, restartWords } from '../../facts/crash.js';
import { containerSubject, nodeWords } from '../../facts/kubelet.js';
import { editContainer } from '../../proposals/containers.js';
import { advise, type Proposal } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

function askForLimit(name: string, limit: string): Proposal {
  const current = parseAmount('memory', limit);
  return {
    ...advise(say`Raise the memory limit of container ${name} above ${limit}`),
    question: {
      id: `memory-limit/${name}`,
      label: say`Memory limit of container ${name}`,
      initial: formatQuantity('memory', 2n * current),
      answer(entered) {
        const memory = entered.trim();
        if (tryParseQuantity(memory) === undefined || parseAmount('memory', memory) <= current) {
          return say`Enter a quantity above ${limit}, such as ${formatQuantity('memory', 2n * current)}.`;
        }
        return {
          title: say`Raise the memory limit of container ${name} from ${limit} to ${memory}`,
          fidelity: 'relaxes',
          changes: [
            editContainer(name, (container) => {
              container.resources = { ...container.resources, limits: { ...container.resources?.limits, memory } };
            }),
          ],
          assumption: say`Assumes that ${memory} is enough; a leak would reach any limit.`,
        };
      },
    },
  };
}

export const outOfMemory: CauseDefinition = {
  code: 'out-of-memory',
  meaning: 'The kernel killed a container for lack of memory (`OOMKilled`).',
  cure: 'Raise its memory limit, or lower what it uses. Without a limit, raise its request.',
  stages: ['starting', 'unhealthy', 'finished'],
  async find(context) {
    const crash = crashesOf(context).find(({ exit }) => exit?.reason === 'OOMKilled');
    if (!crash?.exit) return undefined;
    const { pod } = context;
    const { name, resources } = crash.container;
    const limit = resources?.limits?.memory;
    return {
      summary: limit
        ? say`${containerSubject(crash)} ran out of memory (${'OOMKilled'}) with a limit of ${limit}${restartWords(crash)}.`
        : say`${containerSubject(crash)} ran out of memory (${'OOMKilled'})${restartWords(crash)}. It has no memory limit of its own.`,
      chain: [
        say`The last run of ${name} ended with ${exitWords(crash.exit)}.`,
        limit
          ? say`Its ${'resources.limits.memory'} is ${limit}, and the kernel kills it when it needs more.`
          : say`With no limit on the container, it is the pod or ${nodeWords(pod)} that ran short.`,
      ],
      evidence: await logEvidence(context, name),
      proposals: [
        limit ? askForLimit(name, limit) : advise(say`Raise the memory request of container ${name} to what it uses`),
      ],
    };
  },
};
