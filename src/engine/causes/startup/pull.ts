import type { ClusterEvent } from '../../../model/event.js';
import { containerIn } from '../../../model/requests.js';
import { say, type Text } from '../../../model/text.js';
import {
  type ContainerState,
  containerWords,
  eventEvidence,
  gist,
  nodeWords,
  waitingFor,
} from '../../facts/kubelet.js';
import { readySibling } from '../../facts/template.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { editContainer } from '../../proposals/containers.js';
import { advise, type Proposal } from '../../proposals/proposal.js';

/** In the words of containerd, CRI-O, Docker and the common registries. The first match wins. */
const PROBLEMS = [
  ['rate-limit', /toomanyrequests|too many requests|rate limit|rate exceeded|QPS exceeded/i],
  ['platform', /no match for platform|no matching manifest for|no image found in (manifest list|image index)/i],
  ['other', /no space left on device|disk quota exceeded/i],
  ['certificate', /x509:|tls: failed to verify|HTTP response to HTTPS client/i],
  ['denied', /unauthorized|forbidden|\bdenied\b|authentication required|authorization failed|no basic auth cred/i],
  ['denied', /insufficient_scope|invalid username\/password/i],
  ['unreachable', /no such host|dial tcp|i\/o timeout|connection (refused|reset)|network is unreachable/i],
  ['unreachable', /handshake timeout|Client\.Timeout|server misbehaving|Bad Gateway|Service Unavailable/i],
  ['not-found', /not ?found|manifest[ _]unknown|name[ _]unknown|does not exist|was deleted or has expired/i],
] as const;

type PullProblem = (typeof PROBLEMS)[number][0];

export interface FailedPull extends ContainerState {
  readonly image: string;
  readonly registry: string;
  /** The runtime's own words; undefined once only the back-off is left. */
  readonly message: string | undefined;
  readonly event: ClusterEvent | undefined;
}

export function parseImage(image: string): { registry: string; repository: string; version: string } {
  const [name = '', digest] = image.split('@');
  const [, repository = name, tag] = /^(.*):([^:/]+)$/.exec(name) ?? [];
  const [first = '', ...path] = repository.split('/');
  const hasHost = path.length > 0 && (/[.:]/.test(first) || first === 'localhost');
  return { registry: hasHost ? first : 'docker.io', repository, version: digest ?? tag ?? 'latest' };
}

function problemOf({ message = '', image }: FailedPull): PullProblem {
  // An image may well be called `not-found` or `forbidden`.
  const words = message.replaceAll(parseImage(image).repository, '').replace(/"[^"\s]*"|https?:\/\/\S+/g, '');
  return PROBLEMS.find(([, pattern]) => pattern.test(words))?.[0] ?? 'other';
}

/** The first container whose pull fails in this way. */
export function failedPull({ pod, events }: CauseContext, problem: PullProblem): FailedPull | undefined {
  const failing = waitingFor(pod, 'ErrImagePull', 'ImagePullBackOff', 'RegistryUnavailable', 'ImageInspectError');
  const failures = events.filter(({ message }) => /^Failed to (pull|inspect) image/i.test(message));
  return failing
    .map((state): FailedPull => {
      const image = state.container.image ?? '';
      const event = failures.find(({ message }) => message.includes(`"${image}"`) || message.includes(`/${image}"`));
      const said = state.status.state?.waiting?.message;
      const message = event?.message ?? (said && !/^Back-off pulling image "[^"]*"$/.test(said) ? said : undefined);
      return { ...state, image, registry: parseImage(image).registry, message, event };
    })
    .find((pull) => problemOf(pull) === problem);
}

/** What all failed pulls share; `links` lead on from the runtime's answer to the root. */
export function pullFinding(
  { pod }: CauseContext,
  pull: FailedPull,
  { links = [], ...finding }: Pick<Finding, 'summary'> & Partial<Finding> & { links?: Text[] },
): Finding {
  return {
    chain: [
      say`On ${nodeWords(pod)}, ${containerWords(pull)} waits for its image ${pull.image}.`,
      ...(pull.message ? [say`The pull fails with ${gist(pull.message)}.`] : []),
      ...links,
    ],
    evidence: pull.event ? [eventEvidence(pull.event)] : [],
    ...finding,
  };
}

function useImage(name: string, image: string, assumption: Text): Proposal {
  return {
    title: say`Set the image of container ${name} to ${image}`,
    fidelity: 'corrects',
    changes: [
      editContainer(name, (container) => {
        container.image = image;
      }),
    ],
    assumption,
  };
}

const IMAGE_REFERENCE = /^([\w.-]+(:\d+)?\/)?[a-z0-9][a-z0-9._/-]*(:\w[\w.-]{0,127})?(@[a-z0-9]+:[a-f0-9]{32,})?$/;

/** The image that the workload's ready pods run, where that differs, and else the person's own entry. */
export async function otherImages(context: CauseContext, { container }: ContainerState): Promise<Proposal[]> {
  const { name, image = '' } = container;
  const sibling = await readySibling(context);
  const working = sibling && containerIn(sibling.spec, name)?.image;
  const goBack = (previous: string): Proposal => ({
    ...useImage(name, previous, say`Assumes that ${previous}, which the ready pods run, can still be pulled.`),
    title: say`Put container ${name} back on image ${previous}`,
    fidelity: 'drops',
  });
  const ask: Proposal = {
    ...advise(say`Give container ${name} another image`),
    question: {
      id: `image/${name}`,
      label: say`Image of container ${name}`,
      initial: image,
      answer(entered) {
        const value = entered.trim();
        if (value === image) return say`That is the image that fails now.`;
        if (!IMAGE_REFERENCE.test(value)) return say`${value} is not an image name such as ${'registry/app:1.2'}.`;
        return useImage(name, value, say`Assumes that the nodes can pull ${value}; the registry was not asked.`);
      },
    },
  };
  return working && working !== image ? [goBack(working), ask] : [ask];
}
