import type { Settings } from '../config/load.js';
import { checkCluster } from './cluster.js';
import { checkConfig } from './config.js';
import { type Finding, fail, type Section } from './finding.js';
import { checkSlack } from './slack.js';
import { checkState } from './state.js';

/** One part that breaks in an unforeseen way must not hide what the others found. */
async function section(title: string, check: () => Finding[] | Promise<Finding[]>): Promise<Section> {
  try {
    return { title, findings: await check() };
  } catch (error) {
    return { title, findings: [fail(`The check could not finish: ${(error as Error).message.split('\n')[0]}`)] };
  }
}

/** Starts every check of what this process would use, and returns them in the order in which to show them. */
export function examine(settings: Settings): Promise<Section>[] {
  const { env, config } = settings;
  const watched = config.clusters.filter(
    ({ name }) => env.WHY_PENDING_ROLE !== 'gateway' && (env.WHY_PENDING_CLUSTERS?.includes(name) ?? true),
  );
  return [
    section('Config', () => checkConfig(settings)),
    section('Slack', () => checkSlack(settings)),
    section('State', () => checkState(env)),
    ...watched.map((cluster) => section(`Cluster ${cluster.name}`, () => checkCluster(cluster, settings))),
  ];
}
