import { randomUUID } from 'node:crypto';
import type { Json } from './content.js';
import type { Delivery, Envelope } from './delivery.js';
import { type AppSettings, SLASH_COMMAND } from './manifest.js';
import { onTheWire } from './methods.js';
import { actionFor, type ControlName, controlNamed, eventPayload, originOf, viewWithState } from './payloads.js';
import { Responder } from './response-urls.js';
import type { WebApi } from './web-api.js';
import { APP, CHANNELS, type Message, type Modal, Refusal, TEAM, type Workspace } from './workspace.js';

export interface Surroundings {
  workspace: Workspace;
  app: AppSettings;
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
    return this.slack.workspace.messages.filter((message) => message.visibleTo === this.id && !message.unseen);
  }

  /** The conversation between this person and the bot. */
  get directChannel(): string {
    return this.slack.workspace.directChannel(this.id);
  }

  /** Reloads Slack, or picks up another device: ephemeral messages and modals are gone. */
  reload(): void {
    for (const message of this.ephemerals) this.slack.workspace.remove(message);
    this.closeModal();
  }

  /** The label that a menu shows. It keeps this person's last choice for as long as its block_id stays the same. */
  shownChoice(message: Message, control: ControlName): string | undefined {
    const menu = controlNamed(message, control);
    return this.slack.workspace.choices.get(this.menuKey(message, menu)) ?? menu.label;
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
    const { name: channel_name, is_private, is_im, is_mpim } = this.channel(channel);
    const payload = {
      command: SLASH_COMMAND,
      text,
      team_id,
      team_domain: 'simulated',
      channel_id: channel,
      channel_name: is_private && !is_im && !is_mpim ? 'privategroup' : channel_name,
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
    for (let sent = 0; sent < deliveries; sent++) await this.announceMention(said);
    return said;
  }

  /** Edits a mention, of which Slack tells the app again. */
  async editMention(said: Message, text: string): Promise<void> {
    this.slack.workspace.edit(said, { text: `<@${APP.user}> ${text}` });
    await this.announceMention(said, { edited: { user: this.id, ts: (Date.now() / 1000).toFixed(6) } });
  }

  /** Writes in the app's Messages tab, in a thread if given its first message. */
  directMessage(text: string, parent?: Message): Message {
    if (!this.slack.app.takesMessages) throw new Error('Sending messages to this app has been turned off.');
    return this.slack.workspace.post(this.directChannel, { text, thread_ts: parent?.ts }, { user: this.id });
  }

  /** Chooses the app's shortcut from a message's menu. The app gets the message, whatever its scopes. */
  async shortcut(message: Message): Promise<Outcome> {
    const [callback_id] = this.slack.app.shortcuts;
    if (!callback_id) throw new Error('The app has no message shortcut.');
    const responder = new Responder(this.slack.workspace, message.channel, this.id);
    const { id, name } = this.channel(message.channel);
    const payload = {
      ...this.interaction('message_action'),
      callback_id,
      channel: { id, name },
      message_ts: message.ts,
      message: onTheWire(message),
      response_url: this.register(responder),
    };
    return this.send('interactive', payload, responder);
  }

  /** Clicks a button, confirming its dialog, or picks `choice` from a menu. A copy of a message keeps its old buttons. */
  async click(surface: Message | Modal, control: ControlName, choice?: ControlName): Promise<Outcome> {
    const action = actionFor(surface, control, choice);
    const payload = { ...this.interaction('block_actions'), actions: [action] };
    if (surface.type === 'modal') {
      const container = { type: 'view', view_id: surface.id };
      return this.send('interactive', { ...payload, container, view: viewWithState(surface as Modal) });
    }
    const message = surface as Message;
    if (action.type === 'static_select') {
      this.slack.workspace.choices.set(this.menuKey(message, action), action.selected_option.text.text);
    }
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

  /** There is no app_mention in a direct message, which comes as a `message` event. */
  private async announceMention({ channel: id, text, ts, thread_ts }: Message, more: Json = {}): Promise<void> {
    const { team_id: team } = this.profile();
    const channel = this.channel(id);
    if (!this.slack.app.events.includes('app_mention') || !channel.is_member || channel.is_im) return;
    const event = { type: 'app_mention', user: this.id, team, user_team: team, text, ts, thread_ts, ...more };
    await this.send('events_api', eventPayload(event, channel));
  }

  private menuKey({ ts }: Message, { block_id, action_id }: Json): string {
    return [this.id, ts, block_id, action_id].join('/');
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
