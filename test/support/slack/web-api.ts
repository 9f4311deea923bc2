import type { IncomingMessage, ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { messageProblems, modalProblems } from './blocks.js';
import type { Json } from './content.js';
import { displayProblems } from './display.js';
import { type Call, type Fault, Faults } from './faults.js';
import { botMethods } from './methods.js';
import type { Responder } from './response-urls.js';
import { Refusal, type Workspace } from './workspace.js';

export const CREDENTIALS = {
  botToken: 'xoxb-simulated-bot',
  appToken: 'xapp-simulated-app',
  signingSecret: 'simulated-signing-secret',
};

const JSON_ARGUMENTS = ['blocks', 'attachments', 'metadata', 'view', 'message'];
const FLAG_ARGUMENTS = ['inclusive', 'include_all_metadata', 'include_users', 'reply_broadcast'];

/** Slack's Tier 2, for each of the `usergroups` methods. */
const GROUP_READS_PER_MINUTE = 20;

/** Answers the bot's HTTP requests: Web API calls and posts to a response_url. */
export class WebApi {
  readonly calls: Call[] = [];
  readonly violations: string[] = [];
  readonly faults = new Faults();
  readonly responders = new Map<string, Responder>();
  /** Tokens that no longer work, each with the code that Slack answers. */
  readonly deadTokens = new Map<string, string>();
  private readonly methods: ReturnType<typeof botMethods>;
  private readonly lastPosts = new Map<string, number>();

  constructor(
    workspace: Workspace,
    private readonly scopes: Set<string>,
    private readonly postEveryMs: number,
  ) {
    this.methods = botMethods(workspace, scopes);
  }

  async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = new URL(request.url ?? '', `http://${request.headers.host}`);
    const responder = this.responders.get(url.pathname);
    const args = parseArguments((await text(request)) || url.search, request.headers['content-type']);
    const call: Call = { method: responder ? 'response_url' : url.pathname.replace('/api/', ''), args, at: Date.now() };
    this.calls.push(call);

    const early = (await this.faults.strike(call, false)) ?? this.overChannelRate(call) ?? this.overGroupRate(call);
    if (early) return misbehave(call, early, response);
    let answer: Json;
    try {
      const token = request.headers.authorization?.replace('Bearer ', '') ?? args.token;
      answer = { ok: true, ...(responder ? (responder.use(args) ?? {}) : this.run(call, token, url)) };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (error.fault) this.violations.push(`${call.method}: ${error.code}: ${error.fault}`);
      const response_metadata = error.fault ? { messages: [`[ERROR] ${error.fault}`] } : undefined;
      answer = { ok: false, error: error.code, response_metadata, ...error.extra };
    }
    call.outcome = answer.error ?? 'ok';
    if (answer.ok) this.violations.push(...displayProblems(args).map((problem) => `${call.method}: ${problem}`));
    const late = await this.faults.strike(call, true);
    if (late) return misbehave(call, late, response);
    const scopes = call.method === 'apps.connections.open' ? 'connections:write' : [...this.scopes].join(',');
    reply(response, responder && !answer.ok ? 404 : 200, answer, { 'x-oauth-scopes': scopes });
  }

  private run({ method, args }: Call, token: string | undefined, url: URL): Json {
    if (method === 'blocks.validate') return validate(args);
    if (!token) throw new Refusal('not_authed');
    const death = this.deadTokens.get(token);
    if (death) throw new Refusal(death);
    if (token !== CREDENTIALS.botToken && token !== CREDENTIALS.appToken) throw new Refusal('invalid_auth');
    const opensSocket = method === 'apps.connections.open';
    if (opensSocket !== (token === CREDENTIALS.appToken)) throw new Refusal('not_allowed_token_type');
    if (opensSocket) return { url: `ws://${url.host}/socket` };
    if (!Object.hasOwn(this.methods, method)) throw new Refusal('unknown_method', 'the stand-in has no such method');
    return (this.methods[method] as (args: Json) => Json)(args);
  }

  private overGroupRate({ method, at }: Call): Fault | undefined {
    if (!method.startsWith('usergroups.')) return undefined;
    const recent = this.calls.filter((call) => call.method === method && at - call.at < 60_000);
    return recent.length > GROUP_READS_PER_MINUTE ? { status: 429, retryAfter: 30 } : undefined;
  }

  private overChannelRate({ method, args, at }: Call): Fault | undefined {
    if (method !== 'chat.postMessage' || !this.postEveryMs) return undefined;
    const wait = (this.lastPosts.get(args.channel) ?? 0) + this.postEveryMs - at;
    if (wait > 0) return { status: 429, retryAfter: Math.ceil(wait / 1000) };
    this.lastPosts.set(args.channel, at);
    return undefined;
  }
}

/** It needs no token, and takes a message without its `text`. */
function validate({ blocks, message = { blocks }, view }: Json): Json {
  const problems = view
    ? modalProblems(view)
    : 'text' in message
      ? ['/text: unknown property']
      : messageProblems(message);
  if (problems.length === 0) return {};
  const errors = problems.map((problem) => ({
    pointer: problem.split(': ')[0],
    message: problem.replace(/^.*?: /, ''),
  }));
  throw new Refusal(view ? 'invalid_view' : 'invalid_message', undefined, { errors });
}

function parseArguments(body: string, contentType = ''): Json {
  if (contentType.includes('json')) return JSON.parse(body || '{}');
  const args: Json = Object.fromEntries(new URLSearchParams(body));
  for (const name of JSON_ARGUMENTS) if (name in args) args[name] = JSON.parse(args[name]);
  for (const name of FLAG_ARGUMENTS) if (name in args) args[name] = ['true', '1'].includes(args[name]);
  return args;
}

function misbehave(call: Call, { connection, status = 200, retryAfter = 1, error }: Fault, response: ServerResponse) {
  call.outcome ??= connection ?? error ?? `http ${status}`;
  if (connection === 'reset') response.destroy();
  else if (status === 429) reply(response, 429, { ok: false, error: 'ratelimited' }, { 'retry-after': retryAfter });
  else if (!connection) reply(response, status, { ok: false, error: error ?? 'service_unavailable' });
}

function reply(response: ServerResponse, status: number, body: Json, headers: Json = {}): void {
  response.writeHead(status, { 'content-type': 'application/json; charset=utf-8', ...headers });
  response.end(JSON.stringify(body));
}
