import { found } from '../../../model/lookup.js';
import { similarNames } from '../../../model/near-miss.js';
import { kinded, NOTHING, named, say } from '../../../model/text.js';
import { type RawWorkload, templateOf } from '../../../model/workload.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise, editTemplate, type Proposal } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { namesakeWords, namesOf, secretsIn } from './names.js';
import { type FailedPull, imageWords, otherImages, pullFault, pullFinding } from './pull.js';
import { PULL_SECRET_TYPES, secretOfNoUse } from './pull-secrets.js';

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
    assumption: say`It assumes that ${to} holds credentials for ${pull.registry}; its contents were not read.`,
  });
  return pullFinding(context, pull, {
    summary: say`Registry ${pull.registry} refuses the ${imageWords(pull)} because the pod's pull secret ${named(secret)} does not exist.${hint}`,
    links: [say`The pod's ${'imagePullSecrets'} names ${name}, so the pull is made without those credentials.`],
    dismisses: [...pull.events, ...(warning ? [warning] : [])],
    root: secret,
    proposals: [
      ...(likeliest ? [repoint(likeliest)] : []),
      advise(say`Create ${kinded(secret)} with credentials for ${pull.registry}`),
    ],
  });
}

/** The API server's list of metadata lacks a Secret's type, so its name has to do. */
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
  const [name, ...others] = ((await secretsIn(context)) ?? [])
    .filter(({ type, metadata: { name } }) =>
      type ? PULL_SECRET_TYPES.includes(type) : PULL_SECRET_NAME.test(name) && !name.startsWith('sh.helm.'),
    )
    .map(({ metadata }) => metadata.name);
  if (!name || others.length > 0) return undefined;
  return { name, sign: say`The namespace has a Secret ${name} that the pod does not use.` };
}

function addSecret(name: string, pull: FailedPull): Proposal {
  return {
    title: say`Add pull secret ${name}`,
    fidelity: 'adds',
    changes: [usePullSecret(name)],
    assumption: say`It assumes that ${name} holds credentials for this image at ${pull.registry}; its contents were not read.`,
  };
}

/** Docker Hub and others answer the same for a private repository and for one that does not exist. */
const MAY_NOT_EXIST = /does not exist|requested access to the resource is denied/i;

async function withoutSecret(context: CauseContext, pull: FailedPull): Promise<Finding> {
  const ambiguous = MAY_NOT_EXIST.test(pull.message ?? '') && !pull.message?.includes('no basic auth');
  const unused = await unusedSecret(context, pull);
  const orAbsent = ambiguous ? say` A registry may give the same answer when the repository does not exist.` : NOTHING;
  return pullFinding(context, pull, {
    summary: say`Registry ${pull.registry} denies access to the ${imageWords(pull)}: the pod has no ${'imagePullSecrets'}, and its node has no credentials that are accepted.${orAbsent}`,
    links: unused ? [unused.sign] : [],
    proposals: [
      ...(unused ? [addSecret(unused.name, pull)] : []),
      advise(say`Give the pod a pull secret with valid credentials for ${pull.registry}`),
      ...(ambiguous ? await otherImages(context, pull) : []),
    ],
  });
}

export const imagePullDenied: CauseDefinition = {
  code: 'image-pull-denied',
  meaning:
    'The registry refuses the pull: the credentials are absent or wrong, or the pull secret does not exist or is of the wrong type.',
  cure: "Create or renew the pull secret in the pod's namespace, and name it in `imagePullSecrets`.",
  stages: ['starting', 'unhealthy'],
  async find(context) {
    const pull = pullFault(context, 'pull-denied');
    if (!pull) return undefined;
    const secrets = (context.pod.spec.imagePullSecrets ?? []).flatMap(({ name }) => name || []);
    if (secrets.length === 0) return withoutSecret(context, pull);
    return (await missingSecret(context, pull, secrets)) ?? secretOfNoUse(context, pull, secrets);
  },
};
