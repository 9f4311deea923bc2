import { containersOf } from '../../../model/raw.js';
import { list, NOTHING, quote, say } from '../../../model/text.js';
import type { CauseDefinition } from '../../causes/cause.js';
import { creationFailureOf } from '../../facts/creation-failure.js';
import type { Proposal } from '../../proposals/proposal.js';
import { advise, editTemplate } from '../../proposals/proposal.js';

/** The fields that OpenShift fills in from the project's ranges when a pod leaves them out. */
const ASSIGNED = ['runAsUser', 'fsGroup', 'supplementalGroups', 'seLinuxOptions'] as const;

/** The message lists every constraint. Those that the ServiceAccount may not use say nothing about the pod. */
function objectionsIn(message: string) {
  const clauses = message.replace(/^.*?constraint: \[/s, '').split(/, (?=provider |\.?spec\.)/);
  return clauses.flatMap((clause) => {
    const [, path, detail = ''] =
      /^(?:provider \S+: )?(\.?[a-z][\w.[\]]*): (?:Invalid value|Forbidden): (.*)/s.exec(clause) ?? [];
    return path
      ? [
          {
            field:
              path
                .replace(/\[\d+\]/g, '')
                .split('.')
                .at(-1) ?? path,
            detail,
          },
        ]
      : [];
  });
}

function leaveToOpenShift(fields: readonly string[]): Proposal {
  const change = editTemplate(({ spec }) => {
    for (const { securityContext } of [spec, ...containersOf(spec)]) {
      for (const field of fields) Reflect.deleteProperty(securityContext ?? {}, field);
    }
  });
  return {
    title: say`Remove ${list(fields)}, and let OpenShift assign the ids`,
    fidelity: 'relaxes',
    changes: [change],
    assumption: say`It assumes that the images work under any user id.`,
  };
}

export const sccDenied: CauseDefinition = {
  code: 'scc-denied',
  meaning: "On OpenShift, no security context constraint (SCC) that the pod's ServiceAccount may use admits the pod.",
  cure: 'Remove fixed user and group ids, or let the ServiceAccount use a constraint that allows what the pod needs.',
  stages: ['not-created'],
  async find(context) {
    const failure = await creationFailureOf(context);
    if (!failure?.message.includes('unable to validate against any security context constraint')) return undefined;
    const objections = objectionsIn(failure.message);
    const fields = [...new Set(objections.map(({ field }) => field))];
    const areIds = fields.length > 0 && fields.every((field) => (ASSIGNED as readonly string[]).includes(field));
    const asRoot = objections.some(({ field, detail }) => field === 'runAsUser' && detail.startsWith('0:'));
    const account = context.pod.spec.serviceAccountName || 'default';
    const constraint = areIds ? say`the SCC ${asRoot ? 'anyuid' : 'nonroot-v2'}` : say`an SCC that allows it`;
    const details = fields.slice(0, 4).map((field) => {
      const detail = objections.find((objection) => objection.field === field)?.detail ?? '';
      return say`${field}: ${quote(detail)}.`;
    });
    return {
      summary: say`No security context constraint (SCC) admits the pod${fields.length > 0 ? say`, because of its ${list(fields, 4)}` : NOTHING}.`,
      chain: [
        say`OpenShift creates a pod only if an SCC that its ServiceAccount, ${account}, may use allows all its settings.`,
        ...details,
      ],
      proposals: [
        ...(areIds ? [leaveToOpenShift(fields)] : []),
        advise(say`Let the ServiceAccount ${account} use ${constraint}`),
      ],
    };
  },
};
