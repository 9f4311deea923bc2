import { labelOf } from '../../../model/labels.js';
import { containersOf } from '../../../model/raw.js';
import { kinded, list, quote, say } from '../../../model/text.js';
import { creationFailureOf } from '../../facts/creation-failure.js';
import type { CauseContext } from '../../pipeline/context.js';
import { advise, editTemplate, type Proposal } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { refused } from './refusal.js';

const ENFORCE = 'pod-security.kubernetes.io/enforce';
const LEVELS = ['privileged', 'baseline', 'restricted'];

/** The checks that a pod fails merely by saying nothing. */
const OMISSIONS = /^(allowPrivilegeEscalation != false|unrestricted capabilities|runAsNonRoot != true|seccompProfile)$/;

/** The level in the API server's answer, and whether the namespace has lowered its own since. */
export function securityLevelIn({ snapshot, namespace }: CauseContext, message: string) {
  const level = /violates PodSecurity "(\w+)/.exec(message)?.[1];
  const label = labelOf(snapshot.tables.namespaces.get(namespace)?.labels, ENFORCE);
  return level
    ? { level, label, lowered: label !== undefined && LEVELS.indexOf(label) < LEVELS.indexOf(level) }
    : undefined;
}

function harden(): Proposal {
  return {
    title: say`Add the ${'securityContext'} that the ${'restricted'} level demands`,
    fidelity: 'adds',
    changes: [
      editTemplate(({ spec }) => {
        spec.securityContext = {
          seccompProfile: { type: 'RuntimeDefault' },
          ...spec.securityContext,
          runAsNonRoot: true,
        };
        for (const container of containersOf(spec)) {
          const capabilities = { ...container.securityContext?.capabilities, drop: ['ALL'] };
          container.securityContext = { ...container.securityContext, allowPrivilegeEscalation: false, capabilities };
        }
      }),
    ],
    assumption: say`It assumes that the images run as a numeric user other than root, and need no Linux capability.`,
  };
}

export const podSecurityViolated: CauseDefinition = {
  code: 'pod-security-violated',
  meaning: 'The pod breaks the Pod Security level that its namespace enforces.',
  cure: 'Add the missing `securityContext`, or run a pod that needs privileges in a namespace that allows them.',
  stages: ['not-created'],
  async find(context) {
    const refusal = await creationFailureOf(context);
    const policy = refusal && securityLevelIn(context, refusal.message);
    if (!refusal || !policy || policy.lowered) return undefined;
    const details = refusal.message.replace(/.*violates PodSecurity "[^"]*": /s, '');
    const breaches = [...details.matchAll(/(?:^|, )([^(),]+) \(([^)]*)\)/g)].map(([, check = '', detail = '']) => ({
      check,
      detail,
    }));
    const own = containersOf(context.pod.spec).map(({ name }) => name);
    const mentioned = [...details.matchAll(/containers? ((?:"[^"]+"(?:, )?)+)/g)].flatMap(
      ([, names = '']) => names.match(/[\w-]+/g) ?? [],
    );
    const injected = [...new Set(mentioned.filter((name) => !own.includes(name)))];
    const curable =
      breaches.length > 0 &&
      injected.length === 0 &&
      breaches.every(({ check, detail }) => OMISSIONS.test(check) && !detail.includes('must not'));
    const namespace = kinded({ apiVersion: 'v1', kind: 'Namespace', name: context.namespace });
    const checks =
      breaches.length > 0
        ? list(
            breaches.map(({ check }) => check),
            4,
          )
        : quote(details);
    return refused(refusal, true, {
      summary: say`The pod violates the PodSecurity level ${policy.level} that ${namespace} enforces: ${checks}.`,
      links: [
        ...breaches.slice(0, 4).map(({ check, detail }) => say`It fails ${check}: ${quote(detail)}.`),
        ...(injected.length > 0 ? [say`A webhook adds ${list(injected)}, so the template cannot change that.`] : []),
        policy.label
          ? say`${namespace} has the label ${`${ENFORCE}=${policy.label}`}.`
          : say`The level is ${policy.level}, by the namespace's label or the cluster's default.`,
      ],
      proposals: [
        curable ? harden() : advise(say`Remove what the level forbids, or run the pod in a namespace that allows it`),
      ],
    });
  },
};
