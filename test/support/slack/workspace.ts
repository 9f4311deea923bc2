import { randomUUID } from 'node:crypto';
import { messageProblems, modalProblems } from './blocks.js';
import type { Json } from './content.js';

export const TEAM = 'T0HOME00000';
export const APP = { id: 'A0WHYPENDING', bot: 'B0WHYPENDING', user: 'U0WHYPENDING' };

export const USERS = {
  /** The only member of the user group GROUPS.platform. */
  operator: 'U0OPERATOR0',
  developer: 'U0DEVELOPER',
  guest: 'U0GUEST0000',
  /** From another organisation: can click in a shared channel, but cannot run the command. */
  outsider: 'U0OUTSIDER0',
};

export const GROUPS = { platform: 'S0PLATFORM0' };

/** The bot is a member of all but `unjoined`, `hidden` (private), `direct` and `group` (among people alone). */
export const CHANNELS = {
  alerts: 'C0ALERTS000',
  team: 'C0TEAM00000',
  private: 'C0PRIVATE00',
  shared: 'C0SHARED000',
  archived: 'C0ARCHIVED0',
  unjoined: 'C0UNJOINED0',
  hidden: 'C0HIDDEN000',
  direct: 'D0DIRECT000',
  group: 'C0GROUP0000',
};

export interface Message extends Json {
  channel: string;
  ts: string;
  user: string;
  text: string;
  blocks?: Json[];
  thread_ts?: string;
  /** Set on an ephemeral message: the only person who sees it. */
  visibleTo?: string;
  /** Set on an ephemeral message that was accepted, but is not on that person's screen. */
  unseen?: boolean;
  /** What it said before each edit, oldest first. */
  earlier: Json[];
}

export interface Modal extends Json {
  id: string;
  /** The person who has it open. */
  user: string;
  blocks: Json[];
}

/** An `ok: false` answer. A refusal with `fault` set is the bot's own mistake, and is recorded as a violation. */
export class Refusal extends Error {
  constructor(
    readonly code: string,
    readonly fault?: string,
    readonly extra: Json = {},
  ) {
    super(code);
  }
}

/** What Slack stores. Tests may change a user, channel or group in place. */
export class Workspace {
  readonly users = new Map<string, Json>();
  readonly channels = new Map<string, Json>();
  readonly groups = new Map([[GROUPS.platform, { handle: 'platform', users: [USERS.operator] }]]);
  messages: Message[] = [];
  modals: Modal[] = [];
  /** When each unused trigger_id runs out, and whose it is. */
  readonly triggers = new Map<string, { user: string; expires: number }>();
  /** What each person last chose in each menu. */
  readonly choices = new Map<string, string>();
  /** Told of each message that everyone in its channel sees. */
  onPost?: (message: Message) => void;
  private lastMicroseconds = 0;

  constructor() {
    this.addUser(APP.user, { name: 'why-pending', is_bot: true });
    this.addUser(USERS.operator, { name: 'operator' });
    this.addUser(USERS.developer, { name: 'developer' });
    this.addUser(USERS.guest, { name: 'guest', is_restricted: true });
    this.addUser(USERS.outsider, { name: 'outsider', team_id: 'T0OTHER0000' });
    const traits: Json = {
      private: { is_private: true },
      shared: { is_shared: true, is_ext_shared: true },
      archived: { is_archived: true },
      unjoined: { is_member: false },
      hidden: { is_private: true, is_member: false },
      direct: { name: 'directmessage', is_channel: false, is_im: true, is_private: true, is_member: false },
      group: { name: 'mpdm-operator--developer-1', is_mpim: true, is_private: true, is_member: false },
    };
    for (const [name, id] of Object.entries(CHANNELS)) this.addChannel(id, { name, ...traits[name] });
  }

  addUser(id: string, traits: Json = {}): string {
    const flags = { deleted: false, is_bot: false, is_restricted: false, is_ultra_restricted: false };
    const name = traits.name ?? id.toLowerCase();
    this.users.set(id, { id, team_id: TEAM, name, profile: { display_name: name }, ...flags, ...traits });
    return id;
  }

  addChannel(id: string, traits: Json = {}): string {
    const flags = { is_private: false, is_archived: false, is_shared: false, is_ext_shared: false, is_im: false };
    this.channels.set(id, { id, name: id.toLowerCase(), is_channel: true, is_member: true, ...flags, ...traits });
    return id;
  }

  /** The conversation between a person and the bot. */
  directChannel(user: string): string {
    const id = `D${user.slice(1)}`;
    const traits = { name: 'directmessage', is_channel: false, is_im: true, is_private: true, user };
    return this.channels.has(id) ? id : this.addChannel(id, traits);
  }

  /** To the bot, a private channel that it is not in does not exist. */
  visibleChannel(idOrName: string): Json {
    const named = [...this.channels.values()].find(({ name }) => `#${name}` === idOrName);
    const channel = this.channels.get(idOrName) ?? named;
    if (!channel || (channel.is_private && !channel.is_member)) throw new Refusal('channel_not_found');
    return channel;
  }

  writableChannel(idOrName: string): Json {
    const channel = this.visibleChannel(this.users.has(idOrName) ? this.directChannel(idOrName) : idOrName);
    if (channel.is_archived) throw new Refusal('is_archived');
    if (!channel.is_member) throw new Refusal('not_in_channel');
    return channel;
  }

  find(channel: string, ts: string): Message | undefined {
    return this.messages.find((message) => message.ts === ts && message.channel === channel && !message.visibleTo);
  }

  post(channel: string, content: Json, { user = APP.user, visibleTo = undefined as string | undefined } = {}): Message {
    // Slack does not refuse a reply to a message that is gone: it lands in the channel.
    const parent = content.thread_ts && this.find(channel, content.thread_ts);
    if (parent && this.channels.get(channel)?.is_non_threadable) {
      throw new Refusal('restricted_action_non_threadable_channel');
    }
    // An ephemeral reply is shown only in a thread that has begun.
    const unseen =
      visibleTo &&
      parent &&
      !this.messages.some((one) => one.thread_ts === (parent.thread_ts ?? parent.ts) && !one.visibleTo);
    const message: Message = {
      type: 'message',
      channel,
      ts: this.nextTimestamp(),
      user,
      ...(user === APP.user && { bot_id: APP.bot, app_id: APP.id }),
      ...checkedContent(content),
      ...(parent && { thread_ts: parent.thread_ts ?? parent.ts, reply_broadcast: content.reply_broadcast }),
      metadata: content.metadata,
      visibleTo,
      ...(unseen && { unseen }),
      earlier: [],
    };
    this.messages.push(message);
    if (!visibleTo) this.onPost?.(message);
    return message;
  }

  /** As in Slack, an edit with `text` alone removes the blocks. */
  edit(message: Message, content: Json): void {
    const { text, blocks, attachments, metadata } = message;
    const next = checkedContent({ attachments, ...content });
    message.earlier.push({ text, blocks, attachments });
    Object.assign(message, next, { metadata: content.metadata ?? metadata });
  }

  remove(message: Message): void {
    this.messages = this.messages.filter(({ ts }) => ts !== message.ts);
  }

  /** Opens a modal on top of the person's others, or replaces the one given. */
  showModal(user: string, view: Json, replaced?: Modal): Modal {
    const problems = modalProblems(view);
    if (problems.length) throw new Refusal('invalid_arguments', problems.join('; '));
    const id = replaced?.id ?? `V${randomUUID().slice(0, 8).toUpperCase()}`;
    const modal = { private_metadata: '', ...view, blocks: withIds(view.blocks), id, user, hash: randomUUID() };
    this.modals = replaced ? this.modals.map((open) => (open.id === id ? modal : open)) : [...this.modals, modal];
    return modal;
  }

  private nextTimestamp(): string {
    this.lastMicroseconds = Math.max(this.lastMicroseconds + 1, Date.now() * 1000);
    return String(this.lastMicroseconds).replace(/(\d{6})$/, '.$1');
  }
}

function checkedContent({ text, blocks, attachments }: Json) {
  const problems = messageProblems({ text, blocks, attachments });
  if (problems.length) throw new Refusal('invalid_blocks', problems.join('; '));
  if (!text && !blocks?.length && !attachments?.length) throw new Refusal('no_text', 'the message is empty');
  return { text: text ?? '', blocks: blocks && withIds(blocks), attachments };
}

function withIds(blocks: Json[]): Json[] {
  return blocks.map((block) => ({ block_id: randomUUID().slice(0, 5), ...block }));
}
