import { OPERATOR_USER } from '../access/operators.js';
import { covers, isEverything } from '../access/scope.js';
import type { Client } from '../cluster/api/client.js';
import { hasStatus } from '../cluster/api/error.js';
import type { RemediationConfig } from '../config/schema/remediation.js';
import { type CheckResult, fail, ok, warn } from './check-result.js';

type Operator = RemediationConfig['operators'][number];

const ANYONE = 'U0000000000';
const PATCH = { verb: 'patch', group: 'apps', resource: 'deployments' };
const RECORD = { verb: 'create', group: '', resource: 'events' };

const named = (names: string[]) =>
  names.slice(0, 5).join(', ') + (names.length > 5 ? ` and ${names.length - 5} more` : '');

async function namespacesOf(api: Client, patterns: readonly string[]): Promise<string[]> {
  if (!patterns.some((pattern) => pattern.includes('*'))) return [...patterns];
  const all = await api.list({ apiVersion: 'v1', kind: 'Namespace', metadataOnly: true });
  return all.map(({ metadata }) => metadata.name).filter((name) => covers(patterns, name));
}

async function checkOperator(api: Client, { kubernetesGroups, slackUsers, slackGroups, namespaces = ['*'] }: Operator) {
  const groups = kubernetesGroups.join(' + ');
  const as = (person: string) =>
    api.as({ user: OPERATOR_USER, groups: kubernetesGroups, extra: { 'slack-user': [person] } });
  // The members of a user group change, so the bot must be able to act for anyone.
  const people = slackGroups.length > 0 ? [ANYONE] : slackUsers;
  const [everywhere] = await Promise.all(people.map((person) => as(person).can(PATCH)));
  const operator = as(people[0] ?? ANYONE);
  const candidates = everywhere ? [] : await namespacesOf(api, namespaces);
  const allowed: string[] = [];
  for (const namespace of candidates) if (await operator.can({ ...PATCH, namespace })) allowed.push(namespace);
  const denied = isEverything(namespaces) ? [] : candidates.filter((namespace) => !allowed.includes(namespace));

  if (!everywhere && (allowed.length === 0 || denied.length > 0)) {
    return fail(
      `${groups} may not patch Deployments in ${denied.length > 0 ? named(denied) : 'any namespace'}.`,
      'Bind the group to a role that may patch workloads and create events; the Helm chart does so for each operator.',
    );
  }
  if (!(await operator.can({ ...RECORD, namespace: allowed[0] }))) {
    return warn(`${groups} may not create events, so fixes leave none.`, 'Allow create on events in the group’s role.');
  }
  return ok(`${groups} may patch Deployments in ${everywhere ? 'every namespace' : named(allowed)}.`);
}

/** Impersonates each entry of `remediation.operators`, as a fix would, and asks what it may do. Nothing is changed. */
export function checkOperators(api: Client, operators: readonly Operator[]): Promise<CheckResult[]> {
  const refused = ({ kubernetesGroups }: Operator, error: unknown) => {
    if (!hasStatus(error, 403)) throw error;
    return fail(
      `The bot cannot act as ${kubernetesGroups.join(' + ')}. ${error.message}`,
      `Give the Helm chart the same operators, or let the bot impersonate the user ${OPERATOR_USER}, these groups and userextras/slack-user.`,
    );
  };
  return Promise.all(operators.map((entry) => checkOperator(api, entry).catch((error) => refused(entry, error))));
}
