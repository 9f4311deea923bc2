import type { V1ClusterRole, V1PolicyRule, V1RoleBinding } from '@kubernetes/client-node';
import { selects } from '../../model/labels.js';
import type { AccessQuery } from '../../model/lookup.js';
import type { RawObject, Stored } from '../../model/raw.js';

type Role = Stored<V1ClusterRole>;
type Binding = Stored<V1RoleBinding>;

export const RBAC_KINDS = ['Role', 'ClusterRole', 'RoleBinding', 'ClusterRoleBinding'];

function bindsAccount({ kind, metadata, subjects }: Binding, query: AccessQuery): boolean {
  if (kind === 'RoleBinding' && metadata.namespace !== query.namespace) return false;
  const { namespace, name } = query.serviceAccount;
  const groups = ['system:authenticated', 'system:serviceaccounts', `system:serviceaccounts:${namespace}`];
  return (subjects ?? []).some((subject) => {
    if (subject.kind === 'Group') return groups.includes(subject.name);
    if (subject.kind === 'User') return subject.name === `system:serviceaccount:${namespace}:${name}`;
    return subject.name === name && (subject.namespace ?? metadata.namespace) === namespace;
  });
}

function permits(rule: V1PolicyRule, { verb, group, resource, subresource, name }: AccessQuery): boolean {
  const hasAny = (values: string[] | undefined, ...wanted: string[]) =>
    values?.some((value) => value === '*' || wanted.includes(value)) ?? false;
  const resources = subresource ? [`${resource}/${subresource}`, `*/${subresource}`] : [resource];
  return (
    hasAny(rule.verbs, verb) &&
    hasAny(rule.apiGroups, group) &&
    hasAny(rule.resources, ...resources) &&
    (!rule.resourceNames?.length || rule.resourceNames.includes(name ?? ''))
  );
}

function rulesOf(role: Role, roles: readonly Role[]): V1PolicyRule[] {
  const selectors = role.aggregationRule?.clusterRoleSelectors ?? [];
  const aggregated = roles.filter(
    ({ kind, metadata }) => kind === 'ClusterRole' && selectors.some((selector) => selects(selector, metadata.labels)),
  );
  return [role, ...aggregated].flatMap(({ rules }) => rules ?? []);
}

/** What RBAC would decide; undefined when the answer rests on a bound role that is not among the objects. */
export function rbacAllows(objects: readonly RawObject[], query: AccessQuery): boolean | undefined {
  const roles = objects.filter(({ kind }) => kind.endsWith('Role')) as Role[];
  const bindings = objects.filter(({ kind }) => kind.endsWith('Binding')) as Binding[];
  const bound = bindings
    .filter((binding) => bindsAccount(binding, query))
    .map(({ roleRef, metadata: { namespace } }) =>
      roles.find(
        ({ kind, metadata }) =>
          kind === roleRef?.kind &&
          metadata.name === roleRef.name &&
          (kind === 'ClusterRole' || metadata.namespace === namespace),
      ),
    );
  if (bound.some((role) => role && rulesOf(role, roles).some((rule) => permits(rule, query)))) return true;
  return bound.includes(undefined) ? undefined : false;
}
