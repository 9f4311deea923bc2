import { found } from '../../../model/lookup.js';
import { similarNames } from '../../../model/near-miss.js';
import { agree, kinded, list, NOTHING, named, say } from '../../../model/text.js';
import { type RawWorkload, templateOf } from '../../../model/workload.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise, editTemplate, type Proposal } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { namesakeWords, namesOf } from './names.js';
import { type FailedPull, failedPull, otherImages, parseImage, pullFinding } from './pull.js';

const secretRef = (namespace: string, name: string) => ({ apiVersion: 'v1', kind: 'Secret', namespace, name });

function usePullSecret(name: string, instead?: string) {
  return editTemplate(({ spec }) => {
    const others = (spec.imagePullSecrets ?? []).filter((secret) => secret.name !== instead && secret.name !== name);
    spec.imagePullSecrets = [...others, { name }];
  });
}

async function missingSecret(context: CauseContext, pull: FailedPull, secrets: string[]) {
  const { namespace, events } = context;
  const existing = await namesOf(context, 'Secret');
  const warning = events.find(({ reason }) => reason === 'FailedToRetrieveImagePullSecret');
  const reported = /\((.*)\)/.exec(warning?.message ?? '')?.[1]?.split(', ') ?? [];
  const name = secrets.find((name) => (existing ? !existing.includes(name) : reported.includes(name)));
  if (!name) return undefined;
  const secret = secretRef(namespace, name);
  const { likeliest } = similarNames(name, existing ?? []);
  const other = likeliest ? say`The similar ${likeliest} does.` : existing && (await namesakeWords(context, secret));
  const hint = other ? say` ${other}` : NOTHING;
  const repoint = (to: string): Proposal => ({
    title: say`Use pull secret ${to} instead of ${name}`,
    fidelity: 'corrects',
    changes: [usePullSecret(to, name)],
    assumption: say`Assumes that ${to} holds credentials for ${pull.registry}; its contents were not read.`,
  });
  return pullFinding(context, pull, {
    summary: say`Registry ${pull.registry} refuses image ${pull.image} because the pod's pull secret ${named(secret)} does not exist.${hint}`,
    links: [say`${'imagePullSecrets'} names ${kinded(secret)}, which does not exist.${hint}`],
    root: secret,
    proposals: [
      ...(likeliest ? [repoint(likeliest)] : []),
      advise(say`Create ${kinded(secret)} with credentials for ${pull.registry}`),
    ],
  });
}

/** A Secret's type is no part of its metadata, so its name has to do. */
const PULL_SECRET_NAME = /regcred|registry|pull|docker|(^|-)(ghcr|gcr|ecr|acr|quay|harbor)($|-)/;

/** A Secret that the pod could use: that of a ready neighbour with the same registry, or the one named like one. */
async function unusedSecret(context: CauseContext, pull: FailedPull) {
  const { snapshot, lookup, namespace } = context;
  const neighbours = snapshot.tables.workloads
    .by('namespace', namespace)
    .filter(({ ready, programs }) => ready > 0 && programs.some((image) => image.startsWith(`${pull.registry}/`)));
  for (const neighbour of neighbours.slice(0, 3)) {
    const whole = found(await lookup.get<RawWorkload>(neighbour));
    const name = whole && templateOf(whole)?.spec.imagePullSecrets?.[0]?.name;
    if (name) return { name, sign: say`${kinded(neighbour)} pulls from the same registry with Secret ${name}.` };
  }
  const [name, ...others] = ((await namesOf(context, 'Secret')) ?? []).filter(
    (name) => PULL_SECRET_NAME.test(name) && !name.startsWith('sh.helm.'),
  );
  if (!name || others.length > 0) return undefined;
  return { name, sign: say`The namespace has a Secret ${name} that the pod does not use.` };
}

function addSecret(name: string, pull: FailedPull): Proposal {
  return {
    title: say`Add pull secret ${name}`,
    fidelity: 'adds',
    changes: [usePullSecret(name)],
    assumption: say`Assumes that ${name} holds credentials for this image at ${pull.registry}; its contents were not read.`,
  };
}

async function refused(context: CauseContext, pull: FailedPull, secrets: string[]): Promise<Finding> {
  // Docker Hub and others answer the same for a private repository and for one that does not exist.
  const ambiguous = /does not exist|requested access to the resource is denied/i.test(pull.message ?? '');
  const orAbsent = ambiguous ? say`, or repository ${parseImage(pull.image).repository} does not exist` : NOTHING;
  const why =
    secrets.length > 0
      ? say`the credentials in pull ${agree(secrets.length, 'secret', 'secrets')} ${list(secrets, 2)} are wrong, expired or for another registry`
      : say`the pod has no ${'imagePullSecrets'} and its node has no credentials that are accepted`;
  const unused = secrets.length > 0 ? undefined : await unusedSecret(context, pull);
  return pullFinding(context, pull, {
    summary: say`The registry denies access to image ${pull.image}: ${why}${orAbsent}.`,
    links: [say`Registry ${pull.registry} wants authentication: ${why}${orAbsent}.`, ...(unused ? [unused.sign] : [])],
    proposals: [
      ...(unused ? [addSecret(unused.name, pull)] : []),
      advise(say`Give the pod a pull secret with valid credentials for ${pull.registry}`),
      ...(ambiguous ? await otherImages(context, pull) : []),
    ],
  });
}

export const imagePullDenied: CauseDefinition = {
  code: 'image-pull-denied',
  meaning: 'The registry refuses the pull: the credentials are absent or wrong, or the pull secret does not exist.',
  cure: "Create or renew the pull secret in the pod's namespace, and name it in `imagePullSecrets`.",
  stages: ['starting', 'unhealthy'],
  async find(context) {
    const pull = failedPull(context, 'denied');
    if (!pull) return undefined;
    const secrets = (context.pod.spec.imagePullSecrets ?? []).flatMap(({ name }) => name || []);
    const missing = secrets.length > 0 ? await missingSecret(context, pull, secrets) : undefined;
    return missing ?? refused(context, pull, secrets);
  },
};
