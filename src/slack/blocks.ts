import type { types } from '@slack/bolt';
import { clip, clipPlain, encode, unformatted, words } from './mrkdwn.js';

/* Block Kit builders that keep Slack's limits. Parameters named `mrkdwn` must already be escaped: see mrkdwn.ts. */

export type Block = types.KnownBlock;
export type Control = types.ActionsBlockElement;
export type Modal = types.ModalView;

export interface Message {
  /** What a notification shows. */
  text: string;
  blocks: Block[];
}

export const MAX_SECTION = 3000;
export const MAX_CONFIRMATION = 300;
const MAX_BLOCKS = 50;
/** Slack refuses messages from about 11,000 characters, though it documents no such limit. */
const MAX_JSON = 9600;
const MAX_NOTIFICATION = 600;

export function plainText(text: string, most: number): types.PlainTextElement {
  return { type: 'plain_text', text: clipPlain(unformatted(text), most) || '…', emoji: false };
}

/** `verbatim` stops Slack from making mentions of `@here` and links of dotted names. */
function formatted(mrkdwn: string): types.MrkdwnElement {
  return { type: 'mrkdwn', text: clip(mrkdwn, MAX_SECTION).trim() || '…', verbatim: true };
}

/** Without `expand`, Slack folds all but the first few lines away behind "Show more". */
export function section(mrkdwn: string, accessory?: types.SectionBlockAccessory): Block {
  return { type: 'section', text: formatted(mrkdwn), expand: true, ...(accessory ? { accessory } : {}) };
}

/** Small grey print. */
export function context(mrkdwn: string): Block {
  return { type: 'context', elements: [formatted(mrkdwn)] };
}

export const DIVIDER: Block = { type: 'divider' };

export function actions(controls: readonly Control[], blockId?: string): Block {
  return { type: 'actions', elements: controls.slice(0, 25), ...(blockId ? { block_id: blockId } : {}) };
}

export interface ButtonOptions {
  style?: 'primary' | 'danger';
  /** Slack's own dialog. Its texts are unformatted. */
  confirm?: { title: string; text: string; yes: string };
}

export function button(
  label: string,
  actionId: string,
  value: string,
  { style, confirm }: ButtonOptions = {},
): types.Button {
  return {
    type: 'button',
    text: plainText(label, 75),
    action_id: actionId,
    value,
    ...(style ? { style } : {}),
    ...(confirm && {
      confirm: {
        title: plainText(confirm.title, 100),
        text: plainText(confirm.text, MAX_CONFIRMATION),
        confirm: plainText(confirm.yes, 30),
        deny: plainText('Cancel', 30),
      },
    }),
  };
}

const fits = (blocks: readonly Block[]) => blocks.length <= MAX_BLOCKS && JSON.stringify(blocks).length <= MAX_JSON;

const SHORTENED = context('Shortened to fit Slack. `why-pending explain` prints all of it in a terminal.');

/**
 * A message within Slack's limits. `notification` is a sentence, not yet escaped. A nested list is kept or left out as
 * a whole, so that a button never outlives the text that explains it; earlier parts, and the footer, come first.
 */
export function message(
  notification: string,
  body: readonly (Block | Block[])[],
  footer: readonly Block[] = [],
): Message {
  const text = clip(encode(unformatted(notification)), MAX_NOTIFICATION) || '…';
  const whole = [...body.flat(), ...footer];
  if (fits(whole)) return { text, blocks: whole };
  const kept: Block[] = [];
  const tail = [SHORTENED];
  for (const block of footer) if (fits([...tail, block])) tail.push(block);
  for (const part of body) if (fits([...kept, part, ...tail].flat())) kept.push(...[part].flat());
  return { text, blocks: [...kept, ...tail] };
}

/** A message of one sentence, in which backticks mark identifiers and all else is escaped. */
export function notice(sentence: string): Message {
  return message(sentence, [section(words(sentence))]);
}

export interface ModalOptions {
  callbackId?: string;
  submit?: string;
  /** Comes back with the submission. At most 3,000 characters. */
  metadata?: string;
}

export function modal(
  title: string,
  blocks: readonly Block[],
  { callbackId, submit, metadata }: ModalOptions = {},
): Modal {
  return {
    type: 'modal',
    title: plainText(title, 24),
    close: plainText('Close', 24),
    blocks: blocks.slice(0, 100),
    ...(callbackId ? { callback_id: callbackId } : {}),
    ...(submit ? { submit: plainText(submit, 24) } : {}),
    ...(metadata ? { private_metadata: metadata } : {}),
  };
}
