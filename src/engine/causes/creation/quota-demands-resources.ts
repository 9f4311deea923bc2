import { containersOf } from '../../../model/raw.js';
import { agree, kinded, list, say } from '../../../model/text.js';
import { unmetQuotaDemands } from '../../admission/quota.js';
import { creationFailureOf } from '../../facts/creation-failure.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { addDemanded } from './demanded-resources.js';
import { quotasIn } from './quotas.js';
import { refused } from './refusal.js';

/** From "failed quota: Q: must specify limits.cpu for: a,b; limits.memory for: a". */
function reportedDemands(message: string) {
  const [, name, rest = ''] = /failed quota: (\S+): must specify (.*)/.exec(message) ?? [];
  const entries = [...rest.matchAll(/([\w.]+) for: ([\w,-]+)/g)];
  return {
    name,
    fields: entries.map(([, field = '']) => field),
    containers: entries.flatMap(([, , containers = '']) => containers.split(',')),
  };
}

export const quotaDemandsResources: CauseDefinition = {
  code: 'quota-demands-resources',
  meaning: 'A quota on CPU or memory obliges every container to state that request or limit, and one does not.',
  cure: 'State it in the template, or give the namespace a LimitRange with defaults.',
  stages: ['not-created'],
  async find(context) {
    const refusal = await creationFailureOf(context);
    if (!refusal) return undefined;
    const { pod, namespace } = context;
    const quotas = await quotasIn(context);
    const demands = unmetQuotaDemands(pod, quotas ?? []);
    const reported = reportedDemands(refusal.message);
    const injected = reported.containers.filter((name) => !containersOf(pod.spec).some((own) => own.name === name));
    const name = demands[0]?.quota.metadata.name ?? (!quotas || injected.length > 0 ? reported.name : undefined);
    if (!name) return undefined;
    const quota = kinded({ apiVersion: 'v1', kind: 'ResourceQuota', namespace, name });
    const unmet =
      demands.length > 0
        ? {
            fields: demands.map(({ field, resource }) => `${field}.${resource}`),
            containers: demands.flatMap(({ containers }) => containers),
          }
        : reported;
    const fields = list([...new Set(unmet.fields)]);
    const containers = [...new Set([...unmet.containers, ...injected])];
    const lack = say`${agree(containers.length, 'container', 'containers')} ${list(containers, 3)} ${agree(containers.length, 'does', 'do')} not`;
    return refused(refusal, Boolean(reported.name), {
      summary: say`${quota} requires every container to specify ${fields}, and ${lack}.`,
      links: [
        say`${quota} counts ${fields}, so each container must specify its own; ${lack}.`,
        say`No LimitRange in the namespace supplies a default.`,
        ...(injected.length > 0
          ? [say`A webhook adds ${list([...new Set(injected)])}, so the template cannot set its resources.`]
          : []),
      ],
      proposals: [
        ...(injected.length === 0 && demands.length > 0 ? await addDemanded(context, demands, refusal.missing) : []),
        advise(say`Give the namespace a LimitRange with defaults for ${fields}`),
      ],
    });
  },
};
