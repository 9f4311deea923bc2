import { timeOf } from '../../../model/raw.js';
import type { Text } from '../../../model/text.js';
import { agree, list, NOTHING, say } from '../../../model/text.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';
import { secretsIn } from './names.js';
import type { FailedPull } from './pull.js';
import { imageWords, pullFinding } from './pull.js';

/** The kubelet ignores a pull secret of any other type. */
export const PULL_SECRET_TYPES = ['kubernetes.io/dockerconfigjson', 'kubernetes.io/dockercfg'];

/** The longest back-off between pulls, and time for the pull itself. */
const NEXT_PULL = 6 * 60_000;

const NONE_SENT = /no basic auth cred|anonymous token/i;
const SENT_AND_REFUSED = /oauth token|invalid username|incorrect username|(HEAD|GET) request to \S+: 401/i;

/** Why the pull secrets that the pod names, and that are not known to be missing, do not get it in. */
export async function secretOfNoUse(context: CauseContext, pull: FailedPull, names: string[]): Promise<Finding> {
  const { registry, message = '' } = pull;
  const secrets = ((await secretsIn(context)) ?? []).filter(({ metadata }) => names.includes(metadata.name));
  const which = say`pull ${agree(names.length, 'secret', 'secrets')} ${list(names, 2)}`;
  const denies = say`Registry ${registry} denies access to the ${imageWords(pull)}`;
  const command = `kubectl create secret docker-registry ${names[0]} -n ${context.namespace} --docker-server=${registry} …`;
  const finding = (why: Text, cure: Text) =>
    pullFinding(context, pull, { summary: say`${denies}: ${why}.`, proposals: [advise(cure)] });

  const mistyped = secrets.find(({ type }) => type && !PULL_SECRET_TYPES.includes(type));
  if (mistyped?.type && secrets.every(({ type = '' }) => !PULL_SECRET_TYPES.includes(type))) {
    return finding(
      say`pull secret ${mistyped.metadata.name} is of type ${mistyped.type}, so it is ignored. Only the type ${'kubernetes.io/dockerconfigjson'} is used for pulls`,
      say`Delete Secret ${mistyped.metadata.name}, and create it again with that type: ${command}`,
    );
  }

  const attempts = pull.events.filter(({ reason }) => reason === 'Pulling');
  const triedAt = attempts[0]?.lastAt ?? context.record.createdAt;
  const createdAt = Math.max(...secrets.map(({ metadata }) => timeOf(metadata.creationTimestamp) ?? 0));
  if (createdAt > triedAt && context.now < createdAt + NEXT_PULL) {
    return pullFinding(context, pull, {
      summary: say`The ${which} has just been created, after the last reported attempt to pull the ${imageWords(pull)}. The next attempt will use it.`,
      waiting: 'image-pull',
      deadline: createdAt + NEXT_PULL,
      dismisses: [
        ...pull.events,
        ...context.events.filter(({ reason }) => reason === 'FailedToRetrieveImagePullSecret'),
      ],
    });
  }

  const isTypeKnown = secrets.length > 0 && secrets.every(({ type }) => type);
  const orType = isTypeKnown ? NOTHING : say`, or is not of type ${'kubernetes.io/dockerconfigjson'}`;
  if (NONE_SENT.test(message)) {
    return finding(
      say`no credentials were sent, because ${which} has no entry for exactly that host${orType}`,
      say`Create the pull secret again, with credentials for ${registry}: ${command}`,
    );
  }
  const renew = say`Put valid credentials for ${registry} in ${which}`;
  if (SENT_AND_REFUSED.test(message)) return finding(say`the credentials in ${which} are wrong or expired`, renew);
  const orAbsent = /does not exist|access to the resource is denied/.test(message)
    ? say`. Or the repository does not exist`
    : NOTHING;
  return finding(
    say`${which} holds credentials that are wrong or expired, or not for this image${orType}${orAbsent}`,
    renew,
  );
}
