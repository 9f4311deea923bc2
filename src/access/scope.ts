import type { AccessConfig } from '../config/schema/access.js';

/** The namespaces of one cluster that a reader may see, as names in which `*` stands for any characters. */
export type Scope = readonly string[];

/** The part of the config that decides. */
export interface AccessPolicy {
  readonly access: AccessConfig;
  readonly alerts: { readonly channel?: string | undefined };
}

/** A person, with those of the configured user groups that they are in. */
export interface GroupMember {
  readonly id: string;
  readonly slackGroups: readonly string[];
}

/** Whether a config entry names the person, or one of their user groups. */
export function includesPerson(entry: { slackUsers: string[]; slackGroups: string[] }, person: GroupMember): boolean {
  return entry.slackUsers.includes(person.id) || entry.slackGroups.some((group) => person.slackGroups.includes(group));
}

export const EVERYTHING: Scope = ['*'];

function matches(pattern: string, name: string): boolean {
  const [first = '', ...rest] = pattern.split('*');
  const last = rest.pop();
  if (last === undefined) return pattern === name;
  let position = first.length;
  for (const piece of rest) {
    const found = name.indexOf(piece, position);
    if (found < 0) return false;
    position = found + piece.length;
  }
  return name.startsWith(first) && name.slice(position).endsWith(last);
}

export function covers(scope: Scope, namespace: string): boolean {
  return scope.some((pattern) => matches(pattern, namespace));
}

export function isEverything(scope: Scope): boolean {
  return scope.includes('*');
}

export const accessRulesFor = ({ access }: AccessPolicy, cluster: string) =>
  access.rules.filter(({ clusters }) => clusters?.includes(cluster) ?? true);

const isNamed = ({ access }: AccessPolicy, channel: string) =>
  access.rules.some(({ channels }) => channels.includes(channel));

/** What may be posted in a channel, whoever asks. */
export function channelScope(policy: AccessPolicy, cluster: string, channel: string): Scope {
  if (policy.access.rules.length === 0) return EVERYTHING;
  if (!isNamed(policy, channel)) return channel === policy.alerts.channel ? EVERYTHING : [];
  return accessRulesFor(policy, cluster).flatMap((rule) => (rule.channels.includes(channel) ? rule.namespaces : []));
}

/**
 * What an alert about these namespaces may show in the channel that routing chose. Routing to a channel that no rule
 * names lets it see them; a rule that names the channel has the last word, so check the result with `covers`.
 */
export function alertScope(policy: AccessPolicy, cluster: string, channel: string, routed: readonly string[]): Scope {
  return [...channelScope(policy, cluster, channel), ...(isNamed(policy, channel) ? [] : routed)];
}

/** What one person may be shown privately, beyond the channel's scope. */
export function personScope(policy: AccessPolicy, cluster: string, person: GroupMember): Scope {
  return accessRulesFor(policy, cluster).flatMap((rule) => (includesPerson(rule, person) ? rule.namespaces : []));
}
