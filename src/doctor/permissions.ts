import { z } from 'zod';
import type { Client } from '../cluster/api/client.js';
import { PERMISSIONS, type Permission } from '../cluster/permissions.js';
import { type CheckResult, fail, ok, warn } from './check-result.js';

const Groups = z.object({ groups: z.array(z.object({ name: z.string() })) });

/** The part of a rule that is denied, as a result; undefined if all of it is allowed. */
async function denial(client: Client, { group, resources, verbs, need, purpose }: Permission) {
  const asked = resources.flatMap((path) => verbs.map((verb) => ({ path, verb })));
  const allowed = await Promise.all(
    asked.map(({ path, verb }) => {
      const [resource = '', subresource] = path.split('/');
      return client.can({ verb, group, resource, subresource });
    }),
  );
  const denied = asked.filter((_, index) => !allowed[index]);
  if (denied.length === 0) return undefined;
  const paths = [...new Set(denied.map(({ path }) => path))].join(', ');
  const deniedVerbs = [...new Set(denied.map(({ verb }) => verb))].join(', ');
  return (need === 'required' || need === 'opt-in' ? fail : warn)(
    `The bot may not ${deniedVerbs} ${paths}, which it reads for ${purpose}.`,
    `Add to its ClusterRole: { apiGroups: ["${group}"], resources: [${paths}], verbs: [${deniedVerbs}] }`,
  );
}

/** Asks the API server about each verb on each resource. Kinds that the cluster does not have are left out. */
export async function checkPermissions(client: Client, logLines: boolean): Promise<CheckResult[]> {
  const { groups } = Groups.parse(await client.transport.json({ path: '/apis' }));
  const served = new Set(['', ...groups.map(({ name }) => name)]);
  const wanted = PERMISSIONS.filter(({ group, need }) => served.has(group) && (need !== 'opt-in' || logLines));
  const results: CheckResult[] = [];
  for (const permission of wanted) {
    const result = await denial(client, permission);
    if (result) results.push(result);
  }
  if (results.length === 0) results.push(ok('The bot may read everything that it needs.'));
  if (await client.can({ verb: 'list', group: '', resource: 'secrets' })) {
    results.push(
      warn(
        'These credentials may read Secrets, which is more than the bot needs.',
        'Beyond a first try, run it as the ServiceAccount of the Helm chart.',
      ),
    );
  }
  return results;
}
