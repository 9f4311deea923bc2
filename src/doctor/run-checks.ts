import type { Settings } from '../config/load.js';
import { clustersServed } from '../config/role.js';
import { type CheckGroup, type CheckResult, fail } from './check-result.js';
import { checkCluster } from './cluster.js';
import { checkConfig } from './config.js';
import { checkSlack } from './slack.js';
import { checkState } from './state.js';

/** One part that breaks in an unforeseen way must not hide what the others found. */
export async function runCheck(
  title: string,
  check: () => CheckResult[] | Promise<CheckResult[]>,
): Promise<CheckGroup> {
  try {
    return { title, results: await check() };
  } catch (error) {
    return { title, results: [fail(`The check could not finish: ${(error as Error).message.split('\n')[0]}`)] };
  }
}

/** Starts every check of what this process would use, and returns them in the order in which to show them. */
export function runChecks(settings: Settings): Promise<CheckGroup>[] {
  return [
    runCheck('Config', () => checkConfig(settings)),
    runCheck('Slack', () => checkSlack(settings)),
    runCheck('State', () => checkState(settings.env)),
    ...(settings.config.gitops.repositories.length > 0 && settings.env.WHY_PENDING_ROLE !== 'gateway'
      ? [runCheck('Pull requests', async () => (await import('./gitops.js')).checkGitOps(settings))]
      : []),
    ...clustersServed(settings).map((cluster) =>
      runCheck(`Cluster ${cluster.name}`, () => checkCluster(cluster, settings)),
    ),
  ];
}
