import { kinded, quote, say, type Text } from '../../../model/text.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { CauseDefinition } from '../cause.js';
import { exists, PRIORITY_CLASS, RUNTIME_CLASS, refTo, SERVICE_ACCOUNT } from './named-object.js';
import { securityLevelIn } from './pod-security-violated.js';
import { podShortfalls, reportedShortfalls } from './quotas.js';
import { refusalOf, unwrapped } from './refusal.js';

async function whatChanged(context: CauseContext, message: string): Promise<Text | undefined> {
  for (const named of [SERVICE_ACCOUNT, PRIORITY_CLASS, RUNTIME_CLASS]) {
    const name = named.wording.exec(message)?.[1];
    const ref = name && refTo(context, named, name);
    if (ref && !ref.name.startsWith('system-') && (await exists(context, ref))) return say`${kinded(ref)} exists now`;
  }
  const policy = securityLevelIn(context, message);
  if (policy?.lowered) return say`the namespace now enforces only PodSecurity level ${policy.label ?? ''}`;
  if (!/exceeded quota: \S+, requested: \S+, used: \S+, limited: /.test(message)) return undefined;
  const standing = [
    ...(await reportedShortfalls(context, message)),
    ...(await podShortfalls(context, message)).shortfalls,
  ];
  return standing.length === 0 ? say`the quota has room now` : undefined;
}

export const creationRetrying: CauseDefinition = {
  code: 'creation-retrying',
  meaning: 'What made the API server refuse the pod has been mended, and the controller has not tried again yet.',
  cure: 'Wait: its delay grows to about 17 minutes at most. Any change to the workload makes it try at once.',
  stages: ['not-created'],
  async find(context) {
    const refusal = await refusalOf(context);
    const change = refusal && (await whatChanged(context, refusal.message));
    if (!refusal || !change) return undefined;
    return {
      rank: 'secondary',
      waiting: 'starting',
      replaces: ['creation-failed', 'claim-not-created'],
      summary: say`The pod was refused earlier, but ${change}. The controller tries again within 17 minutes.`,
      chain: [
        say`The last attempt of ${kinded(refusal.creator)} failed with ${quote(unwrapped(refusal.message))}.`,
        say`That no longer holds: ${change}.`,
      ],
    };
  },
};
