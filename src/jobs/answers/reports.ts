import { covers, isEverything } from '../../access/scope.js';
import { clusterOfThread, type Thread } from '../../incidents/thread.js';
import { snoozesMessage } from '../../slack/answers/snoozes.js';
import { statusMessage } from '../../slack/answers/status.js';
import type { Message } from '../../slack/blocks.js';
import { listSnoozedThreads } from '../alerts/threads.js';
import { clusterStatuses } from '../heartbeat.js';
import type { Services } from '../services.js';
import type { Audience } from './audience.js';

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
