import type { webApi } from '@slack/bolt';
import type { Config } from '../config/schema/config.js';
import { classify } from '../slack/client/classify.js';
import { createDirectory } from '../slack/client/directory.js';
import type { Directory } from '../slack/sender.js';
import { type CheckResult, fail, ok, warn } from './check-result.js';

async function checkUser(directory: Directory, id: string, key: string): Promise<CheckResult> {
  const { name, guest, outsider } = await directory.person(id);
  if (!guest && !outsider) return ok(`@${name} (${key}) is a member of the workspace.`);
  return fail(
    `@${name} (${key}) is ${guest ? 'a guest' : 'deactivated or from another organisation'}, and will be refused.`,
    `Remove ${id} from ${key}, or make them a full member.`,
  );
}

async function checkGroup(directory: Directory, id: string, key: string): Promise<CheckResult> {
  const { length } = await directory.groupMembers(id);
  if (length === 0) return warn(`The user group ${id} (${key}) is empty.`, 'Add people to it in Slack.');
  return ok(`The user group ${id} (${key}) has ${length} ${length === 1 ? 'member' : 'members'}.`);
}

function unreadable(id: string, key: string, error: unknown): CheckResult {
  const { kind, code } = classify(error);
  if (kind !== 'rejected') return warn(`${id} (${key}) was not checked: ${code}.`);
  return fail(
    `Slack does not know ${id} (${key}): ${code}.`,
    id.startsWith('S')
      ? 'Copy the ID from the user group’s menu. User groups need a paid Slack plan.'
      : 'Copy the ID from the person’s profile, with Copy member ID.',
  );
}

/** Every person and user group to whom the config gives a right. */
export async function checkPeople(client: webApi.WebClient, { remediation, access }: Config): Promise<CheckResult[]> {
  const directory = createDirectory((_method, request) => request(client));
  const lists = { 'remediation.operators': remediation.operators, 'access.rules': access.rules };
  const results: CheckResult[] = [];
  for (const [key, entries] of Object.entries(lists)) {
    for (const id of new Set(entries.flatMap(({ slackUsers, slackGroups }) => [...slackUsers, ...slackGroups]))) {
      const check = id.startsWith('S') ? checkGroup : checkUser;
      results.push(await check(directory, id, key).catch((error) => unreadable(id, key, error)));
    }
  }
  return results;
}
