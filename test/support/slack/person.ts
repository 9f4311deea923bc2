import { randomUUID } from 'node:crypto';
import type { Json } from './content.js';
import type { Delivery, Envelope } from './delivery.js';
import { MANIFEST_EVENTS, SLASH_COMMAND } from './manifest.js';
import { actionFor, type ControlName, originOf, viewWithState } from './payloads.js';
import { Responder } from './response-urls.js';
import type { WebApi } from './web-api.js';
import { APP, CHANNELS, type Message, type Modal, Refusal, TEAM, type Workspace } from './workspace.js';

export interface Surroundings {
  workspace: Workspace;
  api: WebApi;
  delivery: Delivery;
  origin: string;
  /** How long an acknowledgement may take, and a trigger_id lasts. */
  patienceMs: number;
}

export interface Outcome {
  /** The body of the bot's acknowledgement; undefined if none came in time, which is also a violation. */
  ack?: Json;
  ackMs: number;
  /** Grows as the bot answers in the acknowledgement or through the response_url. */
  responses: Message[];
}

/** What someone can do in Slack. Each action resolves once the bot has acknowledged it. */
export class Person {
  constructor(
    readonly id: string,
    private readonly slack: Surroundings,
  ) {}

  /** The ephemeral messages that only this person sees. */
  get ephemerals(): Message[] {
    return this.slack.workspace.messages.filter((message) => message.visibleTo === this.id);
  }

  /** The topmost open modal. After a refused submission it has `errors`. */
  get modal(): Modal | undefined {
    return this.slack.workspace.modals.findLast((modal) => modal.user === this.id);
  }

  /** Types `/why-pending TEXT`. */
  async command(text: string, channel = CHANNELS.alerts): Promise<Outcome> {
    const { name, team_id } = this.profile();
    if (team_id !== TEAM) throw new Error('People from another organisation cannot run the command.');
    const responder = new Responder(this.slack.workspace, channel, this.id);
    const { name: channel_name, is_private, is_im } = this.channel(channel);
    const payload = {
      command: SLASH_COMMAND,
      text,
      team_id,
      team_domain: 'simulated',
      channel_id: channel,
      channel_name: is_private && !is_im ? 'privategroup' : channel_name,
      user_id: this.id,
      user_name: name,
      api_app_id: APP.id,
      is_enterprise_install: 'false',
      response_url: this.register(responder),
      trigger_id: this.trigger(),
    };
    return this.send('slash_commands', payload, responder, (ack) => {
      if (ack.text || ack.blocks) responder.show(ack);
    });
  }

  /** Writes `@why-pending TEXT`, in a thread if given its first message. `deliveries: 2` is Slack retrying the event. */
  async mention(text: string, where: string | Message = CHANNELS.alerts, { deliveries = 1 } = {}): Promise<Message> {
    const { channel, ts, thread_ts = ts } = typeof where === 'string' ? ({ channel: where } as Message) : where;
    const said = this.slack.workspace.post(channel, { text: `<@${APP.user}> ${text}`, thread_ts }, { user: this.id });
    const { team_id: team } = this.profile();
    const event = { type: 'app_mention', user: this.id, team, user_team: team, channel, text: said.text };
    const payload = {
      type: 'event_callback',
      team_id: TEAM,
      api_app_id: APP.id,
      event_id: `Ev${randomUUID().slice(0, 8)}`,
      event: { ...event, ts: said.ts, event_ts: said.ts, thread_ts: said.thread_ts },
      authorizations: [{ team_id: TEAM, user_id: APP.user, is_bot: true, is_enterprise_install: false }],
      is_ext_shared_channel: this.channel(channel).is_ext_shared,
    };
    const heard = MANIFEST_EVENTS.includes(event.type) && this.channel(channel).is_member;
    for (let sent = 0; heard && sent < deliveries; sent++) await this.send('events_api', payload);
    return said;
  }

  /** Clicks a button, confirming its dialog, or picks `choice` from a menu. A copy of a message keeps its old buttons. */
  async click(surface: Message | Modal, control: ControlName, choice?: ControlName): Promise<Outcome> {
    const payload = { ...this.interaction('block_actions'), actions: [actionFor(surface, control, choice)] };
    if (surface.type === 'modal') {
      const container = { type: 'view', view_id: surface.id };
      return this.send('interactive', { ...payload, container, view: viewWithState(surface as Modal) });
    }
    const message = surface as Message;
    const stored = this.slack.workspace.messages.find(({ ts }) => ts === message.ts) ?? message;
    const responder = new Responder(this.slack.workspace, message.channel, this.id, stored);
    const origin = originOf(message, this.channel(message.channel));
    return this.send('interactive', { ...payload, ...origin, response_url: this.register(responder) }, responder);
  }

  /** Submits a modal. `entries` are keyed by block_id or action_id; a lone string fills every input. */
  async submit(entries: Json | string = {}, modal = this.modal): Promise<Outcome> {
    if (!modal) throw new Error('No modal is open.');
    const payload = { ...this.interaction('view_submission'), view: viewWithState(modal, entries), response_urls: [] };
    return this.send('interactive', payload, undefined, ({ response_action, view, errors }) => {
      if (response_action === 'errors') modal.errors = errors;
      else if (response_action === 'update') this.slack.workspace.showModal(this.id, view, modal);
      else if (response_action === 'push') this.slack.workspace.showModal(this.id, view);
      else this.closeModal(response_action === 'clear' ? undefined : modal);
    });
  }

  /** Closes one view, or all of this person's. */
  closeModal(only?: Modal): void {
    const { workspace } = this.slack;
    workspace.modals = workspace.modals.filter(({ id, user }) => (only ? id !== only.id : user !== this.id));
  }

  private async send(type: Envelope, payload: Json, responder?: Responder, follow?: (ack: Json) => void) {
    const started = performance.now();
    const outcome: Outcome = { ackMs: Infinity, responses: responder?.messages ?? [] };
    try {
      outcome.ack = await this.slack.delivery.send(type, payload, this.slack.patienceMs);
      outcome.ackMs = performance.now() - started;
      follow?.(outcome.ack);
    } catch (error) {
      this.slack.api.violations.push(`${type}: ${error instanceof Refusal ? error.fault : (error as Error).message}`);
    }
    return outcome;
  }

  private interaction(type: string): Json {
    const { id, name, team_id } = this.profile();
    const team = { id: TEAM, domain: 'simulated' };
    return { type, user: { id, name, username: name, team_id }, team, api_app_id: APP.id, trigger_id: this.trigger() };
  }

  private trigger(): string {
    const id = randomUUID();
    this.slack.workspace.triggers.set(id, { user: this.id, expires: Date.now() + this.slack.patienceMs });
    return id;
  }

  private register(responder: Responder): string {
    this.slack.api.responders.set(responder.path, responder);
    return this.slack.origin + responder.path;
  }

  private profile(): Json {
    return known(this.slack.workspace.users.get(this.id), `addUser('${this.id}')`);
  }

  private channel(id: string): Json {
    return known(this.slack.workspace.channels.get(id), `addChannel('${id}')`);
  }
}

function known(record: Json | undefined, mend: string): Json {
  if (!record) throw new Error(`The Slack stand-in needs workspace.${mend} first.`);
  return record;
}
