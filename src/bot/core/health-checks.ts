import type { Cluster } from '../../cluster/cluster.js';
import { describeTokenFailure } from '../../slack/client/credentials.js';
import { failedWith, SlackFailure } from '../../slack/failure.js';
import { StateUnavailableError } from '../../state/errors.js';
import type { Services } from './services.js';

/* Each check asks whether one step of sending an alert would work now. */

export interface HealthProblem {
  /** Fit to show. */
  readonly sentence: string;
  /** What was thrown, if anything. */
  readonly error?: Error;
}

export async function checkStore({ records }: Services): Promise<HealthProblem | undefined> {
  try {
    await records.checkWritable();
    return undefined;
  } catch (error) {
    if (!(error instanceof StateUnavailableError)) throw error;
    return { sentence: error.message, error };
  }
}

export async function checkToken({ slack }: Services): Promise<HealthProblem | undefined> {
  try {
    await slack.checkToken();
    return undefined;
  } catch (error) {
    if (!(error instanceof SlackFailure)) throw error;
    return error.kind === 'rate-limited'
      ? undefined
      : { sentence: describeTokenFailure('SLACK_BOT_TOKEN', error), error };
  }
}

/** The default channel is where every alert falls back to. What Slack says of it is cached for a minute. */
export async function checkChannel({ slack, config }: Services): Promise<HealthProblem | undefined> {
  const id = config.alerts.channel;
  if (!id) return undefined;
  const problem = (clause: string) => ({ sentence: `The channel ${id} (\`alerts.channel\`) ${clause}.` });
  const absent = problem('does not have the bot in it: type `/invite @why-pending` there');
  try {
    const { archived, member, shared } = await slack.channel(id);
    if (archived) return problem('is archived');
    if (shared && !config.access.sharedChannels.includes(id)) return problem('is shared with another organisation');
    return member ? undefined : absent;
  } catch (error) {
    return failedWith(error, 'not-in-channel') ? absent : undefined;
  }
}

/**
 * Every first list that is going well is waited for, so that a rollout does not stop the old replica too soon; but one
 * cluster that cannot be read holds up no other.
 */
export function checkClusters(clusters: readonly Cluster[]): string[] {
  const stale = clusters.map((cluster) => ({ name: cluster.name, ...cluster.health() })).filter(({ stale }) => stale);
  const blocking = stale.length === clusters.length ? stale : stale.filter(({ reason }) => !reason);
  return blocking.map(({ name, reason }) => `Cluster ${name}: ${reason ?? 'the first list is under way.'}`);
}
