import type { RemediationConfig } from '../config/schema/remediation.js';
import type { Directory } from '../slack/sender.js';
import { covers, isEverything } from './scope.js';

/** A person, with those of the configured user groups that they were in when they clicked. */
export interface Clicker {
  readonly id: string;
  readonly slackGroups: readonly string[];
}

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
export function groupsFor(operators: Operators, person: Clicker, cluster: string, namespace: string | null): string[] {
  const theirs = operatorsOf(operators, cluster, namespace).filter(
    ({ slackUsers, slackGroups }) =>
      slackUsers.includes(person.id) || slackGroups.some((group) => person.slackGroups.includes(group)),
  );
  return [...new Set(theirs.flatMap(({ kubernetesGroups }) => kubernetesGroups))];
}

/** Why a person may not change objects in all of these namespaces, as a sentence; undefined if they may. */
export function refusalOf(
  { enabled, operators }: RemediationConfig,
  person: Clicker,
  { cluster, namespaces }: { readonly cluster: string; readonly namespaces: readonly (string | null)[] },
): string | undefined {
  if (!enabled) return 'Applying fixes is switched off (`remediation.enabled`).';
  const barred = namespaces.find((namespace) => groupsFor(operators, person, cluster, namespace).length === 0);
  if (barred === undefined) return undefined;
  const where = barred === null ? 'objects outside namespaces, such as nodes' : `the namespace \`${barred}\``;
  return `You are not an operator for ${where}: only people listed under \`remediation.operators\` may apply or undo fixes there.`;
}

/** A user group that cannot be read grants nothing, and is named in `unread`. */
export async function membershipsOf(operators: Operators, id: string, directory: Pick<Directory, 'groupMembers'>) {
  const configured = [...new Set(operators.flatMap(({ slackGroups }) => slackGroups))];
  const members = await Promise.all(configured.map((group) => directory.groupMembers(group).catch(() => undefined)));
  return {
    slackGroups: configured.filter((_, index) => members[index]?.includes(id)),
    unread: configured.filter((_, index) => members[index] === undefined),
  };
}
