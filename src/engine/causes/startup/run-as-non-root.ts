import { say } from '../../../model/text.js';
import { containerWords, gist, waitingFor } from '../../facts/kubelet.js';
import { editContainer } from '../../proposals/containers.js';
import { advise, type Proposal } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

const CONVENTIONAL_USERS = new Map([
  ['nonroot', 65532],
  ['nobody', 65534],
]);

function runAs(name: string, user: number): Proposal {
  return {
    title: say`Set ${`runAsUser: ${user}`} on container ${name}`,
    fidelity: 'adds',
    changes: [
      editContainer(name, (container) => {
        container.securityContext = { ...container.securityContext, runAsUser: user };
      }),
    ],
    assumption: say`Assumes that the image works as user ${user}, and that this user may read and write its files.`,
  };
}

function askForUser(name: string): Proposal {
  return {
    ...advise(say`Set a numeric ${'runAsUser'} on container ${name}`),
    question: {
      id: `user/${name}`,
      label: say`User id for container ${name}`,
      initial: '1000',
      answer: (value) =>
        /^[1-9]\d{0,9}$/.test(value.trim()) && Number(value) < 2 ** 31
          ? runAs(name, Number(value))
          : say`Enter a whole number from 1 to 2147483647.`,
    },
  };
}

export const runAsNonRoot: CauseDefinition = {
  code: 'run-as-non-root',
  meaning: 'The pod sets `runAsNonRoot`, and the container would run as root, or as a user known only by name.',
  cure: 'Set a numeric `runAsUser` that the image works with, or give the image a numeric `USER`.',
  stages: ['starting', 'unhealthy'],
  find({ pod }) {
    for (const state of waitingFor(pod, 'CreateContainerConfigError')) {
      const message = state.status.state?.waiting?.message ?? '';
      if (!/runAsNonRoot|non-root policy/.test(message)) continue;
      const { name, image = '' } = state.container;
      const user = /non-numeric user \(([^)]+)\)/.exec(message)?.[1];
      const asRoot = message.includes('runAsUser breaks')
        ? say`it also sets ${'runAsUser: 0'}`
        : say`image ${image} runs as root and no ${'runAsUser'} overrides that`;
      const why = user
        ? say`image ${image} gives its user as the name ${user}, and only a numeric id can be verified`
        : asRoot;
      const known = CONVENTIONAL_USERS.get(user ?? '');
      return {
        summary: say`The kubelet refuses ${containerWords(state)}: the pod demands ${'runAsNonRoot'}, but ${why}.`,
        chain: [
          say`The kubelet will not create ${containerWords(state)}.`,
          say`Its ${'securityContext'} has ${'runAsNonRoot: true'}, but ${why}.`,
        ],
        evidence: [say`The kubelet says ${gist(message)}`],
        proposals: [known ? runAs(name, known) : askForUser(name)],
      };
    }
    return undefined;
  },
};
