import { covers, type Scope } from '../../src/access/scope.js';
import { snoozeReport } from '../../src/bot/alerts/threads.js';
import { statusReport } from '../../src/bot/answers/status.js';
import { type Audience, audienceOf } from '../../src/bot/core/audience.js';
import { Refusal } from '../../src/bot/core/refusal.js';
import { type ReplyTarget, replyOrRetry } from '../../src/bot/core/reply.js';
import type { Services } from '../../src/bot/core/services.js';
import { latestAttempts } from '../../src/bot/fixes/audit.js';
import { auditList } from '../../src/bot/fixes/messages/audit.js';
import { historyReport, periodOf } from '../../src/bot/history/report.js';
import type { Message } from '../../src/slack/blocks.js';
import { askForecast } from './forecast.js';
import type { Flags } from './parser/flags.js';
import { NAMESPACE } from './parser/names.js';
import type { Command } from './parser/parse.js';

export interface VerbRequest {
  readonly services: Services;
  readonly origin: ReplyTarget;
  /** The one that was named, or else the channel's. */
  readonly cluster: string;
  /** The words after the verb, as typed. */
  readonly args: readonly string[];
  readonly flags: Flags;
}

/** A first word that is a command and not a name. */
export interface Verb {
  readonly name: string;
  /** Its line in `help`, as mrkdwn. */
  readonly usage: string;
  /** Where it does not, the command is read as any other text. */
  accepts(args: readonly string[], flags: Flags): boolean;
  /** Throws a `Refusal`. */
  run(request: VerbRequest): Promise<void>;
}

/** Answers from the records alone, and only to the person. */
const report =
  (build: (request: VerbRequest, audience: Audience) => Promise<Message>): Verb['run'] =>
  async (request) => {
    const { services, origin } = request;
    await replyOrRetry(
      services,
      origin,
      await build(request, await audienceOf(services, { ...origin, private: true })),
    );
  };

/** What a report may show of each cluster: what the reader may see, within the cluster and namespace that they named. */
function scopesOf({ cluster, flags }: VerbRequest, audience: Audience, typed: string | undefined) {
  const namespace = typed?.toLowerCase() ?? flags.namespace;
  if (namespace && !NAMESPACE.test(namespace)) throw new Refusal(`\`${namespace}\` is not a namespace's name.`);
  return async (name: string): Promise<Scope> => {
    const scope = flags.cluster && name !== cluster ? [] : await audience.scopeIn(name);
    return namespace ? [namespace].filter((only) => covers(scope, only)) : scope;
  };
}

const alone: Verb['accepts'] = (args, { namespace }) => args.length === 0 && !namespace;

/** Where a command that starts with one of these also names a namespace or a workload, the bot offers that too. */
export const VERBS: readonly Verb[] = [
  {
    name: 'drain',
    usage: '`drain NODE`: what draining a node would do; nothing is changed',
    accepts: (args, { namespace }) => args.length > 0 && !namespace,
    run: askForecast('drain'),
  },
  {
    name: 'lose',
    usage: '`lose SELECTOR`: the same for losing a node, a zone or a pool',
    accepts: (args, { namespace }) => args.length > 0 && !namespace,
    run: askForecast('lose'),
  },
  {
    name: 'history',
    usage: '`history [NAMESPACE] [7d]`: what was stuck, why, and what cured it',
    accepts: (args) => args.filter((arg) => periodOf(arg) === undefined).length <= 1 && args.length <= 2,
    run: report((request, audience) => {
      const typed = request.args.find((arg) => periodOf(arg) === undefined);
      const periodMs = request.args.map(periodOf).find((period) => period !== undefined);
      const namespace = typed?.toLowerCase() ?? request.flags.namespace;
      return historyReport(request.services, scopesOf(request, audience, typed), { namespace, periodMs });
    }),
  },
  {
    name: 'status',
    usage: '`status`: whether the bot can see its clusters and send alerts',
    accepts: alone,
    run: report(({ services }, audience) => statusReport(services, audience)),
  },
  {
    name: 'snoozes',
    usage: '`snoozes`: snoozed alerts, to lift',
    accepts: alone,
    run: report(({ services, origin }, audience) => snoozeReport(services, audience, origin.channel)),
  },
  {
    name: 'audit',
    usage: '`audit [NAMESPACE]`: who applied which fix',
    accepts: (args) => args.length <= 1,
    run: report(async (request, audience) => {
      const { services, args } = request;
      const attempts = await latestAttempts(services, scopesOf(request, audience, args[0]));
      return auditList(services, attempts);
    }),
  },
];

export function verbOf({ words: [first, ...args], flags }: Command): Verb | undefined {
  return VERBS.find(({ name, accepts }) => name === first?.toLowerCase() && !flags.help && accepts(args, flags));
}
