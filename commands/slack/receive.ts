import { covers } from '../../src/access/scope.js';
import { snoozeReport, threadAt } from '../../src/bot/alerts/threads.js';
import { ask, chooseCluster } from '../../src/bot/answers/ask.js';
import { HELP, usageMessage } from '../../src/bot/answers/messages/help.js';
import { ANSWERS } from '../../src/bot/answers/request.js';
import { statusReport } from '../../src/bot/answers/status.js';
import { audienceOf } from '../../src/bot/core/audience.js';
import { Refusal } from '../../src/bot/core/refusal.js';
import type { ReplyTarget } from '../../src/bot/core/reply.js';
import { replyOrRetry } from '../../src/bot/core/reply.js';
import type { Services } from '../../src/bot/core/services.js';
import { clusterOfThread } from '../../src/bot/core/services.js';
import { latestAttempts } from '../../src/bot/fixes/audit.js';
import { auditList } from '../../src/bot/fixes/messages/audit.js';
import type { Target } from '../../src/engine/index.js';
import { limitRate } from './gate.js';
import { type Command, parseCommand } from './parser/parse.js';

/** What the thread in which the bot was mentioned is about. */
async function topicOf(
  services: Services,
  { channel, threadTs }: ReplyTarget,
): Promise<{ cluster: string; target: Target } | undefined> {
  if (!threadTs) return undefined;
  const alert = await threadAt(services, channel, threadTs);
  if (alert) return { cluster: clusterOfThread(alert.id), target: alert.target };
  return services.records.of(ANSWERS).get(`${channel}/${threadTs}`);
}

async function report(services: Services, origin: ReplyTarget, command: Command, cluster: string) {
  const audience = await audienceOf(services, { ...origin, private: true });
  if (command.verb === 'status') return statusReport(services, audience);
  if (command.verb !== 'audit') return snoozeReport(services, audience, origin.channel);
  const { namespace } = command;
  const attempts = await latestAttempts(services, async (name) => {
    const scope = command.cluster && name !== cluster ? [] : await audience.scopeIn(name);
    return namespace ? [namespace].filter((only) => covers(scope, only)) : scope;
  });
  return auditList(attempts, services.config.clusters.length > 1);
}

/** Acts on the text of a slash command or a mention, which has been acknowledged. Throws a `Refusal`. */
export async function receive(services: Services, from: Omit<ReplyTarget, 'private'>, text: string): Promise<void> {
  const longest = services.config.limits.commandLength;
  if (text.length > longest) {
    throw new Refusal(
      `That is ${text.length} characters, and a command may have ${longest}; the pod's namespace and name are enough.`,
    );
  }
  const command = parseCommand(text);
  const origin = { ...from, private: command.private };
  if (command.verb === 'help') return replyOrRetry(services, origin, HELP);
  if (command.verb === 'garbled') return replyOrRetry(services, origin, usageMessage(command.problem));

  const askForName = () => replyOrRetry(services, origin, usageMessage('Name a pod or a workload.'));
  if (command.verb === 'empty' && !origin.threadTs) return askForName();
  await limitRate(services, origin.user);
  const topic = await topicOf(services, origin);
  const cluster = chooseCluster(services, origin.channel, command.cluster ?? topic?.cluster);
  if (command.verb === 'explain') return ask(services, cluster, origin, { verb: 'explain', query: command.query });
  if (command.verb === 'list') return ask(services, cluster, origin, { verb: 'list', namespace: command.namespace });
  if (command.verb === 'empty') {
    return topic
      ? ask(services, cluster, origin, { verb: 'explain', query: { ...topic.target, exact: true } })
      : askForName();
  }
  return replyOrRetry(services, origin, await report(services, origin, command, cluster));
}
