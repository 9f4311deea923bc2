import type { Message, Modal } from './blocks.js';

export interface MessageRef {
  readonly channel: string;
  readonly ts: string;
}

/** Someone is waiting for a `person` message: it goes first, and alerts leave part of each channel's rate free for it. */
export type Priority = 'person' | 'alert';

export interface PostOptions {
  readonly priority: Priority;
  readonly threadTs?: string;
  /** Show a reply in the channel too. */
  readonly broadcast?: boolean;
  /** An id of at most 200 characters by which `findMarker` knows the message. An update removes it. */
  readonly marker?: string;
}

export interface RespondOptions {
  /** Everyone in the channel sees it; else only the person. */
  readonly inChannel?: boolean;
  /** Takes the place of the message whose button was clicked. */
  readonly replace?: boolean;
  /** For a message that everyone sees. */
  readonly threadTs?: string;
}

/** `unknown`: the history could not be read, as when the app lacks that optional scope. */
export type MarkerSearch = { status: 'found'; ref: MessageRef } | { status: 'absent' } | { status: 'unknown' };

export interface Person {
  readonly id: string;
  readonly name: string;
  readonly guest: boolean;
  /** Belongs to another organisation, or has been deactivated. */
  readonly outsider: boolean;
}

export interface Channel {
  /** Shared with another organisation, or invited to be. */
  readonly shared: boolean;
  readonly direct: boolean;
  readonly archived: boolean;
  /** The bot is in it. */
  readonly member: boolean;
}

/** Who and what things are in the workspace, cached for a minute. Each method rejects with a `SlackFailure`. */
export interface Directory {
  /** The bot itself. */
  identity(): Promise<{ userId: string; botId: string; teamId: string; enterpriseId: string | undefined }>;
  person(id: string): Promise<Person>;
  groupMembers(id: string): Promise<readonly string[]>;
  channel(id: string): Promise<Channel>;
}

/**
 * All that is sent to Slack. A call is made once and never repeated: it rejects with a `SlackFailure` that says whether
 * the caller may try again. A call waits for its channel's pace and for a short Retry-After.
 */
export interface SlackSender extends Directory {
  /** Rejects unless Slack takes the token now, and it may post. */
  checkToken(): Promise<void>;
  post(channel: string, message: Message, options: PostOptions): Promise<MessageRef>;
  update(ref: MessageRef, message: Message, options: { priority: Priority }): Promise<void>;
  /** Only that person sees it. The bot must be in the channel. */
  ephemeral(channel: string, user: string, message: Message, options?: { threadTs?: string }): Promise<void>;
  /** Answers a command or a click, also where the bot is not in the channel: five times within 30 minutes. */
  respond(responseUrl: string, message: Message, options?: RespondOptions): Promise<void>;
  /** Gives the view's id. A trigger lasts three seconds. */
  openModal(triggerId: string, view: Modal): Promise<string>;
  updateModal(viewId: string, view: Modal): Promise<void>;
  /** A thread's first message, as Slack has it. Undefined if it cannot be read, as without the history scopes. */
  firstMessage(thread: MessageRef): Promise<object | undefined>;
  /** Never rejects. */
  permalink(ref: MessageRef): Promise<string | undefined>;
  /** Looks among the bot's messages since a time, in milliseconds. Rejects only with a failure that will pass. */
  findMarker(channel: string, marker: string, options: { since: number; threadTs?: string }): Promise<MarkerSearch>;
}
