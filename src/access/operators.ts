import type { RemediationConfig } from '../config/schema/remediation.js';
import type { GroupMember } from './scope.js';
import { covers, includesPerson, isEverything } from './scope.js';

/** The Kubernetes user that every fix impersonates. */
export const OPERATOR_USER = 'why-pending:operator';

type Operators = RemediationConfig['operators'];

/** Null stands for an object that is in no namespace, which only an entry for all namespaces reaches. */
export function operatorsOf(operators: Operators, cluster: string, namespace: string | null): Operators {
  return operators.filter(
    ({ clusters, namespaces = ['*'] }) =>
      (clusters?.includes(cluster) ?? true) &&
      (namespace === null ? isEverything(namespaces) : covers(namespaces, namespace)),
  );
}

/** The Kubernetes groups in which a person may change an object; none if they may not. */
export function groupsFor(
  operators: Operators,
  person: GroupMember,
  cluster: string,
  namespace: string | null,
): string[] {
  const theirs = operatorsOf(operators, cluster, namespace).filter((entry) => includesPerson(entry, person));
  return [...new Set(theirs.flatMap(({ kubernetesGroups }) => kubernetesGroups))];
}

/** The people and user groups that may change objects in all of these namespaces. */
export function whoMayChange(operators: Operators, cluster: string, namespaces: readonly (string | null)[]): string[] {
  const named = (entries: Operators) =>
    entries.flatMap(({ slackGroups, slackUsers }) => [...slackGroups, ...slackUsers]);
  const mayChangeAll = (id: string) =>
    namespaces.every((name) => named(operatorsOf(operators, cluster, name)).includes(id));
  return [...new Set(named(operators))].filter(mayChangeAll);
}

/** Why a person may not change objects in all of these namespaces, as a sentence; undefined if they may. */
export function whyNotOperator(
  { enabled, operators }: RemediationConfig,
  person: GroupMember,
  { cluster, namespaces }: { readonly cluster: string; readonly namespaces: readonly (string | null)[] },
): string | undefined {
  if (!enabled) return 'Applying fixes is switched off (`remediation.enabled`).';
  const barred = namespaces.find((namespace) => groupsFor(operators, person, cluster, namespace).length === 0);
  if (barred === undefined) return undefined;
  const where = barred === null ? 'objects outside namespaces, such as nodes' : `the namespace \`${barred}\``;
  return `You are not an operator for ${where}.`;
}
