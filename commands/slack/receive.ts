import { threadAt } from '../../src/bot/alerts/threads.js';
import { ask, chooseCluster } from '../../src/bot/answers/ask.js';
import { helpMessage, usageMessage } from '../../src/bot/answers/messages/help.js';
import { ANSWER, ANSWERS, type AnswerQuestion, type FreeText } from '../../src/bot/answers/request.js';
import { enqueue } from '../../src/bot/core/job.js';
import { Refusal } from '../../src/bot/core/refusal.js';
import { type ReplyTarget, replyOrRetry } from '../../src/bot/core/reply.js';
import { clusterOfThread, type Services } from '../../src/bot/core/services.js';
import type { Target } from '../../src/engine/index.js';
import { StateUnavailableError } from '../../src/state/errors.js';
import { limitRate } from './gate.js';
import { readMessage } from './parser/message-text.js';
import { type Command, parseCommand, readPath } from './parser/parse.js';
import { VERBS, type Verb, verbOf } from './verbs.js';

/** What a thread or a message is about. `target` is set for the bot's own, whose cluster is then certain. */
interface Topic {
  readonly text: FreeText;
  readonly cluster?: string;
  readonly target?: Target;
}

const UNREADABLE_THREAD =
  'The bot may not read the message that began this thread. Name a pod, or choose “Why is this pending?” in that message’s menu. With the scopes `channels:history` and `groups:history`, a mention is enough.';

async function ownTopic(services: Services, channel: string, ts: string): Promise<Topic | undefined> {
  const alert = await threadAt(services, channel, ts);
  const known = alert
    ? { cluster: clusterOfThread(alert.id), target: alert.target }
    : await services.records.of(ANSWERS).get(`${channel}/${ts}`);
  return known && { ...known, text: { names: [{ ...known.target, exact: true, certainty: 'sure' }] } };
}

/** Alerts often carry their cluster's name as a label. */
function topicIn({ config }: Services, message: unknown): Topic {
  const text = readMessage(message);
  const isNamed = (spelling?: string) => text.names.some(({ name }) => name === spelling?.toLowerCase());
  return {
    text,
    cluster: config.clusters.find(({ name, context }) => (name !== 'default' && isNamed(name)) || isNamed(context))
      ?.name,
  };
}

/** A verb takes no name away: the worker says so if the whole command names something too. */
async function runVerb(
  verb: Verb,
  services: Services,
  origin: ReplyTarget,
  cluster: string,
  { words, flags }: Command,
) {
  await verb.run({ services, origin, cluster, args: words.slice(1), flags });
  const named = readPath(words.join('/'), flags.namespace);
  if (named.verb !== 'explain') return;
  const question = { verb: 'also', word: verb.name, query: named.query } as const;
  await enqueue(services, ANSWER, cluster, { origin: { ...origin, id: `${origin.id}/also` }, question }).catch(
    ignoreOutage,
  );
}

/** `status` has to work while the store does not. */
function ignoreOutage(error: unknown): void {
  if (!(error instanceof StateUnavailableError)) throw error;
}

/** In a thread, a text or a lone word may be mere talk, and a mention may have neither. */
function textOf(command: Command): FreeText | undefined {
  if (command.verb === 'find') return command.text;
  if (command.verb === 'empty') return { names: [] };
  const isWord = command.verb === 'explain' && !command.query.kind && !command.query.namespace;
  return isWord ? { names: [{ ...command.query, certainty: 'maybe' }] } : undefined;
}

function questionOf(command: Command, topic: Topic | undefined): AnswerQuestion | undefined {
  if (command.verb === 'empty' && topic?.target) return { verb: 'explain', query: { ...topic.target, exact: true } };
  const text = textOf(command);
  if (text && topic) return { verb: 'find', text, topic: topic.text };
  if (command.verb === 'find') return { verb: 'find', text: command.text };
  if (command.verb === 'list') return { verb: 'list', namespace: command.namespace };
  return command.verb === 'explain' ? { verb: 'explain', query: command.query } : undefined;
}

/**
 * Acts on what someone typed, which has been acknowledged. `about` is a message that they pointed at or forwarded.
 * Throws a `Refusal`.
 */
export async function receive(
  services: Services,
  from: ReplyTarget,
  text: string,
  about?: { ts?: string; attachments?: readonly object[] },
): Promise<void> {
  const longest = services.config.limits.commandLength;
  if (text.length > longest) {
    throw new Refusal(
      `That is ${text.length} characters, and a command may have ${longest}; the pod's namespace and name are enough.`,
    );
  }
  const command = parseCommand(text);
  const origin = { ...from, private: from.private || command.flags.private };
  const { channel, threadTs } = origin;
  const verb = verbOf(command);
  const reply = (problem: string) => replyOrRetry(services, origin, usageMessage(problem));
  if (command.verb === 'help') return replyOrRetry(services, origin, helpMessage(VERBS.map(({ usage }) => usage)));
  if (command.verb === 'garbled' && !verb) return reply(command.problem);
  if (command.verb === 'empty' && !threadTs && !about) return reply('Name a pod or a workload.');

  const limited = limitRate(services, origin.user);
  await (verb?.name === 'status' ? limited.catch(ignoreOutage) : limited);
  const ts = about ? about.ts : threadTs;
  const own = ts && verb?.name !== 'status' ? await ownTopic(services, channel, ts) : undefined;
  const isWanted = !own && !verb && textOf(command);
  const message = isWanted && (about ?? (threadTs && (await services.slack.firstMessage({ channel, ts: threadTs }))));
  const topic = own ?? (message ? topicIn(services, message) : undefined);
  const cluster = chooseCluster(services, channel, command.flags.cluster ?? topic?.cluster);
  if (verb) return runVerb(verb, services, origin, cluster, command);
  const question = questionOf(command, topic);
  if (!question) throw new Refusal(UNREADABLE_THREAD);
  const isPlaced = command.flags.cluster !== undefined || (command.verb === 'empty' && own !== undefined);
  return ask(services, cluster, origin, question, { elsewhere: !isPlaced });
}
