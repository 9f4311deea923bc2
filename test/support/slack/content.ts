// biome-ignore lint/suspicious/noExplicitAny: Slack's payloads, which tests read freely
export type Json = Record<string, any>;

const CONTROLS = ['button', 'overflow', 'static_select', 'radio_buttons', 'checkboxes'];

/** Everything that a reader sees in a message or modal, a line per text, apart from its controls. Still escaped. */
export function textOf(content: Json): string {
  const own = content.blocks?.length ? [] : [content.text ?? ''];
  return [...own, ...blocksOf(content).flatMap(texts)].join('\n');
}

/** The buttons and menus of a message or modal, each with its `block_id` and `label`. */
export function controlsOf(content: Json): Json[] {
  return blocksOf(content).flatMap((block) =>
    [...(block.elements ?? []), block.accessory]
      .filter((element) => CONTROLS.includes(element?.type))
      .map((element) => ({ ...element, block_id: block.block_id, label: (element.text ?? element.placeholder)?.text })),
  );
}

export function optionsOf(control: Json): Json[] {
  return control.options ?? control.option_groups?.flatMap((group: Json) => group.options) ?? [];
}

function blocksOf(content: Json): Json[] {
  return [content, ...(content.attachments ?? [])].flatMap((holder) => holder.blocks ?? []);
}

function texts(node: Json): string[] {
  if (CONTROLS.includes(node.type)) return [];
  if (typeof node.text === 'string') return [node.text];
  const children = [node.text, node.label, node.hint, ...(node.fields ?? []), ...(node.elements ?? [])];
  const found = children.filter(Boolean).flatMap(texts);
  return /^rich_text_(section|quote|preformatted)$/.test(node.type) ? [found.join('')] : found;
}
