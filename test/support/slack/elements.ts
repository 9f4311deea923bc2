import { z } from 'zod';

// Slack refuses a property that it does not know, so every object here is strict.

export const id = z.string().min(1).max(255);

export const plainText = (max: number) =>
  z.strictObject({ type: z.literal('plain_text'), text: z.string().min(1).max(max), emoji: z.boolean().optional() });

export const mrkdwn = (max: number) =>
  z.strictObject({ type: z.literal('mrkdwn'), text: z.string().min(1).max(max), verbatim: z.boolean().optional() });

export const anyText = (max: number) => z.discriminatedUnion('type', [plainText(max), mrkdwn(max)]);

const style = z.enum(['primary', 'danger']).optional();
const url = z.url().max(3000);

const confirm = z.strictObject({
  title: plainText(100),
  text: anyText(300),
  confirm: plainText(30),
  deny: plainText(30),
  style,
});

const option = z.strictObject({
  text: plainText(75),
  value: z.string().min(1).max(150),
  description: plainText(75).optional(),
});
const richOption = option.extend({ text: anyText(75), description: anyText(75).optional() });

const options = <T extends z.ZodType<{ value: string }>>(item: T, max: number) =>
  z
    .array(item)
    .min(1)
    .max(max)
    .refine((all) => new Set(all.map(({ value }) => value)).size === all.length, 'option values must be unique');

const interactive = { action_id: id.optional(), confirm: confirm.optional() };
const focusable = { focus_on_load: z.boolean().optional() };
const placeholder = plainText(150).optional();

export const button = z.strictObject({
  type: z.literal('button'),
  ...interactive,
  text: plainText(75),
  value: z.string().min(1).max(2000).optional(),
  url: url.optional(),
  style,
  accessibility_label: z.string().max(75).optional(),
});

export const overflow = z.strictObject({
  type: z.literal('overflow'),
  ...interactive,
  options: options(option.extend({ url: url.optional() }), 5),
});

const select = z
  .strictObject({
    type: z.literal('static_select'),
    ...interactive,
    ...focusable,
    placeholder,
    options: options(option, 100).optional(),
    option_groups: z
      .array(z.strictObject({ label: plainText(75), options: options(option, 100) }))
      .max(100)
      .optional(),
    initial_option: option.optional(),
  })
  .refine((menu) => !menu.options !== !menu.option_groups, 'a select needs either options or option_groups');

const radioButtons = z.strictObject({
  type: z.literal('radio_buttons'),
  ...interactive,
  ...focusable,
  options: options(richOption, 10),
  initial_option: richOption.optional(),
});

const checkboxes = z.strictObject({
  type: z.literal('checkboxes'),
  ...interactive,
  ...focusable,
  options: options(richOption, 10),
  initial_options: z.array(richOption).min(1).optional(),
});

export const choices = [select, radioButtons, checkboxes] as const;

export const textInput = z.strictObject({
  type: z.literal('plain_text_input'),
  action_id: id.optional(),
  ...focusable,
  placeholder,
  initial_value: z.string().max(3000).optional(),
  multiline: z.boolean().optional(),
  min_length: z.int().min(0).max(3000).optional(),
  max_length: z.int().min(1).max(3000).optional(),
  dispatch_action_config: z.object({}).optional(),
});

export const image = z.strictObject({ type: z.literal('image'), image_url: url, alt_text: z.string().max(2000) });

const spanStyle = z.partialRecord(z.enum(['bold', 'italic', 'strike', 'code']), z.boolean()).optional();

const spans = z.array(
  z.discriminatedUnion('type', [
    z.strictObject({ type: z.literal('text'), text: z.string().min(1), style: spanStyle }),
    z.strictObject({ type: z.literal('link'), url, text: z.string().optional(), style: spanStyle }),
    z.strictObject({ type: z.literal('emoji'), name: id }),
    z.strictObject({ type: z.literal('user'), user_id: id, style: spanStyle }),
    z.strictObject({ type: z.literal('usergroup'), usergroup_id: id, style: spanStyle }),
    z.strictObject({ type: z.literal('channel'), channel_id: id, style: spanStyle }),
    z.strictObject({ type: z.literal('date'), timestamp: z.int(), format: id, fallback: z.string().optional() }),
  ]),
);

const border = z.literal([0, 1]).optional();
const richSection = z.strictObject({ type: z.literal('rich_text_section'), elements: spans });

export const richTextPart = z.discriminatedUnion('type', [
  richSection,
  z.strictObject({ type: z.literal('rich_text_quote'), elements: spans, border }),
  z.strictObject({ type: z.literal('rich_text_preformatted'), elements: spans, border, language: id.optional() }),
  z.strictObject({
    type: z.literal('rich_text_list'),
    style: z.enum(['bullet', 'ordered']),
    elements: z.array(richSection).min(1),
    indent: z.int().min(0).max(8).optional(),
    offset: z.int().min(0).optional(),
    border,
  }),
]);
