import { say } from '../../../model/text.js';
import type { ContainerState } from '../../facts/kubelet/containers.js';
import { containerFault } from '../../facts/kubelet/faults.js';
import { containerSubject, containerWords, gist } from '../../facts/kubelet/words.js';
import { editContainer } from '../../proposals/containers.js';
import { advise, type Proposal } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

const CONVENTIONAL_USERS = new Map([
  ['nonroot', 65532],
  ['nobody', 65534],
]);

function runAs(state: ContainerState, user: number): Proposal {
  return {
    title: say`Set ${`runAsUser: ${user}`} on ${containerWords(state)}`,
    fidelity: 'adds',
    changes: [
      editContainer(state.container.name, (container) => {
        container.securityContext = { ...container.securityContext, runAsUser: user };
      }),
    ],
    assumption: say`It assumes that the image works as user ${user}, and that this user may read and write its files.`,
  };
}

function askForUser(state: ContainerState): Proposal {
  return {
    ...advise(say`Set a numeric ${'runAsUser'} on ${containerWords(state)}`),
    question: {
      id: `user/${state.container.name}`,
      label: say`User id for ${containerWords(state)}`,
      initial: '1000',
      answer: (value) =>
        /^[1-9]\d{0,9}$/.test(value.trim()) && Number(value) < 2 ** 31
          ? runAs(state, Number(value))
          : say`Enter a whole number from 1 to 2147483647.`,
    },
  };
}

export const runAsNonRoot: CauseDefinition = {
  code: 'run-as-non-root',
  meaning: 'The pod sets `runAsNonRoot`, and the container would run as root, or as a user known only by name.',
  cure: 'Set a numeric `runAsUser` that the image works with, or give the image a numeric `USER`.',
  stages: ['starting', 'unhealthy'],
  find(context) {
    const state = containerFault(context, 'non-root');
    if (!state) return undefined;
    const { message = '', container } = state;
    const image = container.image ?? '';
    const user = /non-numeric user \(([^)]+)\)/.exec(message)?.[1];
    const asRoot = message.includes('runAsUser breaks')
      ? say`it also sets ${'runAsUser: 0'}, which is root`
      : say`image ${image} runs as root and no ${'runAsUser'} overrides that`;
    const why = user
      ? say`image ${image} gives its user as the name ${user}, and only a numeric id can be verified`
      : asRoot;
    const known = CONVENTIONAL_USERS.get(user ?? '');
    const owner = container.securityContext?.runAsNonRoot ? say`its own` : say`the pod's`;
    return {
      summary: say`${containerSubject(state)} may not start: ${owner} ${'securityContext'} has ${'runAsNonRoot: true'}, but ${why}.`,
      chain: [say`The kubelet says ${gist(message.replace(/ \(pod: .*/, ''))}.`],
      dismisses: state.events,
      proposals: [known ? runAs(state, known) : askForUser(state)],
    };
  },
};
