import { covers, isEverything } from '../../access/scope.js';
import type { Message } from '../../slack/blocks.js';
import { snoozesMessage } from '../alerts/messages/snoozes.js';
import { clusterOfThread, type Thread } from '../alerts/rules/thread.js';
import { listSnoozedThreads } from '../alerts/threads.js';
import type { Audience } from '../core/audience.js';
import { clusterStatuses } from '../core/heartbeat.js';
import type { Services } from '../core/services.js';
import { statusMessage } from './messages/status.js';

/* These read only records, so the gateway answers them itself, also while no worker does. */

export async function statusReport(services: Services, audience: Audience): Promise<Message> {
  const clusters = (await clusterStatuses(services)).map(async (status) => {
    const scope = await audience.scopeIn(status.name);
    return { ...status, scope: isEverything(scope) ? undefined : [...new Set(scope)] };
  });
  return statusMessage(await Promise.all(clusters), services.clock.now());
}

/** A thread's title may name any of its namespaces, so all must be visible, unless it stands in this very channel. */
export async function maySeeThread(
  audience: Audience,
  channel: string,
  { id, namespaces, target, message }: Thread,
): Promise<boolean> {
  if (message?.channel === channel) return true;
  const scope = await audience.scopeIn(clusterOfThread(id));
  return [target.namespace, ...namespaces].every((namespace) => covers(scope, namespace));
}

export async function snoozeReport(services: Services, audience: Audience, channel: string): Promise<Message> {
  const threads = await listSnoozedThreads(services);
  const visible = await Promise.all(threads.map((thread) => maySeeThread(audience, channel, thread)));
  return snoozesMessage(
    threads.filter((_, index) => visible[index]),
    services.clock.now(),
  );
}
