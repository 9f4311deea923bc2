import { isEverything } from '../../access/scope.js';
import { type Message, message, section } from '../../slack/blocks.js';
import { words } from '../../slack/mrkdwn.js';
import { plural, some, timeSpan } from '../../slack/phrases.js';
import type { Audience } from '../core/audience.js';
import { checkChannel, checkStore, checkToken } from '../core/health-checks.js';
import type { ClusterStatus } from '../core/heartbeat.js';
import { clusterStatus } from '../core/heartbeat.js';
import { otherInstallation } from '../core/installations.js';
import type { Services } from '../core/services.js';

/** `scope` is what the reader may see; undefined for everything. */
type Status = ClusterStatus & { readonly scope: readonly string[] | undefined };

function stateOf({ state, since, reason, nodes, pendingPods, scope }: Status, now: number): string {
  const time = since === undefined ? '' : ` for ${timeSpan(now - since)}`;
  if (state === 'silent') return time ? `no worker has been heard from${time}.` : 'no worker has reported yet.';
  if (state === 'starting') return `still being read${time}.`;
  if (state === 'blind') return `unreadable${time}. ${reason ?? ''}`.trim();
  // The count of Pending pods is of all namespaces.
  return `in view, with ${plural(nodes, 'node')}${scope ? '' : ` and ${plural(pendingPods, 'Pending pod')}`}.`;
}

function accessOf({ scope }: Status): string {
  if (!scope) return '';
  return ` You can see ${
    scope.length > 0
      ? some(
          scope.map((name) => `\`${name}\``),
          10,
        )
      : 'no namespace of it'
  } here.`;
}

/** It reads only records, so the gateway answers it itself, also while no worker runs. */
export async function statusReport(services: Services, audience: Audience): Promise<Message> {
  const lineFor = async ({ name }: { name: string }) => {
    const [status, scope] = await Promise.all([clusterStatus(services, name), audience.scopeIn(name)]);
    const cluster = { ...status, scope: isEverything(scope) ? undefined : [...new Set(scope)] };
    return `Cluster \`${name}\`: ${stateOf(cluster, services.clock.now())}${accessOf(cluster)}`;
  };
  const [store, token, channel] = await Promise.all(
    [checkStore, checkToken, checkChannel].map((check) => check(services)),
  );
  const problems = [store, token, channel].flatMap((problem) =>
    problem ? `No alert can be sent. ${problem.sentence}` : [],
  );
  // Workers report through the store, so without it nothing is known of the clusters.
  const rest = store ? [] : await Promise.all([otherInstallation(services), ...services.config.clusters.map(lineFor)]);
  const lines = [...problems, ...rest].filter((line) => line !== undefined);
  return message(
    lines.join(' '),
    lines.map((line) => section(words(line))),
  );
}
