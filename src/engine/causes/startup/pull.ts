import { containerIn } from '../../../model/requests.js';
import { NOTHING, say, type Text } from '../../../model/text.js';
import type { ContainerState } from '../../facts/kubelet/containers.js';
import type { ContainerFault } from '../../facts/kubelet/faults.js';
import { containerFault } from '../../facts/kubelet/faults.js';
import type { PullProblem } from '../../facts/kubelet/pull.js';
import { parseImage } from '../../facts/kubelet/pull.js';
import { containerWords, gist, nodeWords } from '../../facts/kubelet/words.js';
import { readySibling } from '../../facts/template.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { editContainer } from '../../proposals/containers.js';
import { advise, type Proposal } from '../../proposals/proposal.js';

export interface FailedPull extends ContainerFault {
  readonly image: string;
  readonly registry: string;
}

/** The first container whose pull fails in this way. */
export function pullFault(context: CauseContext, problem: PullProblem): FailedPull | undefined {
  const fault = containerFault(context, problem);
  const image = fault?.container.image ?? '';
  return fault && { ...fault, image, registry: parseImage(image).registry };
}

/** "image `app:1`", and whose it is where that is not the main container. */
export function imageWords({ container, role }: ContainerState): Text {
  return say`image ${container.image ?? ''}${role === 'container' ? NOTHING : say` of ${containerWords({ container, role })}`}`;
}

/** What all failed pulls share; `links` lead on from the runtime's answer to the root. */
export function pullFinding(
  { pod }: CauseContext,
  pull: FailedPull,
  { links = [], ...finding }: Pick<Finding, 'summary'> & Partial<Finding> & { links?: Text[] },
): Finding {
  const said = pull.message ? say`: ${gist(pull.message)}` : NOTHING;
  return {
    chain: [say`The pull for ${containerWords(pull)} fails on ${nodeWords(pod)}${said}.`, ...links],
    dismisses: pull.events,
    ...finding,
  };
}

function useImage(state: ContainerState, image: string, assumption: Text): Proposal {
  return {
    title: say`Set the image of ${containerWords(state)} to ${image}`,
    fidelity: 'corrects',
    changes: [
      editContainer(state.container.name, (container) => {
        container.image = image;
      }),
    ],
    assumption,
  };
}

const IMAGE_REFERENCE = /^([\w.-]+(:\d+)?\/)?[a-z0-9][a-z0-9._/-]*(:\w[\w.-]{0,127})?(@[a-z0-9]+:[a-f0-9]{32,})?$/;

/** The image that the workload's ready pods run, where that differs, and else the person's own entry. */
export async function otherImages(context: CauseContext, state: ContainerState): Promise<Proposal[]> {
  const { name, image = '' } = state.container;
  const sibling = await readySibling(context);
  const working = sibling && containerIn(sibling.spec, name)?.image;
  const goBack = (previous: string): Proposal => ({
    ...useImage(state, previous, say`It assumes that ${previous}, which the ready pods run, can still be pulled.`),
    title: say`Put ${containerWords(state)} back on image ${previous}`,
    fidelity: 'drops',
  });
  const ask: Proposal = {
    ...advise(say`Give ${containerWords(state)} another image`),
    question: {
      id: `image/${name}`,
      label: say`Image of ${containerWords(state)}`,
      initial: image,
      answer(entered) {
        const value = entered.trim();
        if (value === image) return say`That is the image that fails now.`;
        if (!IMAGE_REFERENCE.test(value)) return say`${value} is not an image name such as ${'registry/app:1.2'}.`;
        return useImage(state, value, say`It assumes that the nodes can pull ${value}; the registry was not asked.`);
      },
    },
  };
  return working && working !== image ? [goBack(working), ask] : [ask];
}
