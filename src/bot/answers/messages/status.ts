import { type Message, message, section } from '../../../slack/blocks.js';
import { words } from '../../../slack/mrkdwn.js';
import { plural, some, timeSpan } from '../../../slack/phrases.js';
import type { ClusterStatus } from '../../core/heartbeat.js';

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

export function statusMessage(clusters: readonly Status[], now: number): Message {
  const lines = clusters.map((cluster) => `Cluster \`${cluster.name}\`: ${stateOf(cluster, now)}${accessOf(cluster)}`);
  return message(
    lines.join(' '),
    lines.map((line) => section(words(line))),
  );
}
