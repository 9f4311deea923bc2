import { z } from 'zod';
import { textOf } from './content.js';
import {
  anyText,
  button,
  choices,
  id,
  image,
  mrkdwn,
  overflow,
  plainText,
  richTextPart,
  textInput,
} from './elements.js';

/** Slack documents no total, but answers msg_blocks_too_long from about here. */
const MAX_TOTAL_TEXT = 11_000;

const distinct = (values: (string | undefined)[]) => {
  const given = values.filter(Boolean);
  return new Set(given).size === given.length;
};

const block = <T extends string, S extends z.ZodRawShape>(type: T, shape: S) =>
  z.strictObject({ type: z.literal(type), block_id: id.optional(), ...shape });

const anyBlock = z.discriminatedUnion('type', [
  block('divider', {}),
  block('header', { text: plainText(150) }),
  block('section', {
    text: anyText(3000).optional(),
    fields: z.array(anyText(2000)).min(1).max(10).optional(),
    accessory: z.discriminatedUnion('type', [button, overflow, image, ...choices]).optional(),
    expand: z.boolean().optional(),
  }).refine((section) => section.text || section.fields, 'a section needs text or fields'),
  block('context', {
    elements: z
      .array(z.discriminatedUnion('type', [plainText(3000), mrkdwn(3000), image]))
      .min(1)
      .max(10),
  }),
  block('actions', {
    elements: z
      .array(z.discriminatedUnion('type', [button, overflow, ...choices]))
      .min(1)
      .max(25)
      .refine((all) => distinct(all.map((element) => element.action_id)), 'action_id must be unique in a block'),
  }),
  block('rich_text', { elements: z.array(richTextPart).min(1) }),
  block('input', {
    label: plainText(2000),
    hint: plainText(2000).optional(),
    element: z.discriminatedUnion('type', [textInput, ...choices]),
    optional: z.boolean().optional(),
    dispatch_action: z.boolean().optional(),
  }),
]);

const blocks = (max: number) =>
  z
    .array(anyBlock)
    .max(max)
    .refine((all) => distinct(all.map((one) => one.block_id)), 'block_id must be unique');

const message = z
  .object({
    text: z.string().max(40_000).optional(),
    blocks: blocks(50).optional(),
    attachments: z
      .array(z.object({ blocks: blocks(50).optional() }))
      .max(100)
      .optional(),
  })
  .refine(
    ({ blocks, attachments }) => textOf({ blocks, attachments }).length <= MAX_TOTAL_TEXT,
    `the blocks hold more than ${MAX_TOTAL_TEXT} characters`,
  );

const modal = z
  .strictObject({
    type: z.literal('modal'),
    title: plainText(24),
    submit: plainText(24).optional(),
    close: plainText(24).optional(),
    blocks: blocks(100),
    private_metadata: z.string().max(3000).optional(),
    callback_id: id.optional(),
    external_id: id.optional(),
    clear_on_close: z.boolean().optional(),
    notify_on_close: z.boolean().optional(),
  })
  .refine((view) => view.submit || view.blocks.every((one) => one.type !== 'input'), 'an input block needs submit');

const problems = (schema: z.ZodType, value: unknown) =>
  schema.safeParse(value).error?.issues.map((issue) => `/${issue.path.join('/')}: ${issue.message}`) ?? [];

/** Why Slack would refuse a message's `{ text, blocks, attachments }`; empty if it would not. */
export const messageProblems = (content: unknown) => problems(message, content);

/** Why Slack would refuse a modal view; empty if it would not. */
export const modalProblems = (view: unknown) => problems(modal, view);
