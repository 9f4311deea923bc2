import type { Text } from '../../../model/text.js';
import { kinded, say } from '../../../model/text.js';
import type { CauseContext } from '../../pipeline/context.js';
import { exists, PRIORITY_CLASS, RUNTIME_CLASS, refTo, SERVICE_ACCOUNT } from './named-object.js';
import { securityLevelIn } from './pod-security-violated.js';
import { podShortfalls, reportedShortfalls } from './quotas.js';

/** What has changed since the API server gave this answer, if the answer no longer holds. */
export async function whatChanged(context: CauseContext, message: string): Promise<Text | undefined> {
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
