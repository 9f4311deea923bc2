import { h } from './dom.js';
import { chosen } from './menu.js';
import { mrkdwn } from './mrkdwn.js';

/** Block Kit as elements. `use(control, choice)` is called when a button is clicked or an option chosen. */
export function drawBlocks(blocks, { names, use, errors = {} }) {
  const text = (object) => (object.type === 'mrkdwn' ? mrkdwn(object.text, names) : object.text);
  const div = (className, ...children) => h('div', { className }, children);

  function control({ block_id }, plain) {
    const element = { ...plain, block_id };
    if (element.type === 'button') {
      const className = element.style ?? '';
      if (element.url) return h('a', { href: element.url, target: '_blank', rel: 'noreferrer' }, element.text.text);
      return h('button', { type: 'button', className, onclick: () => use(element) }, element.text.text);
    }
    const onclick = async () => {
      const choice = await chosen(element);
      if (choice) await use(element, choice);
    };
    return h('button', { type: 'button', ariaHasPopup: 'menu', onclick }, `${element.placeholder?.text ?? '⋯'} ▾`);
  }

  function field({ block_id: name, element, optional }) {
    const common = { name, required: !optional };
    if (element.type !== 'plain_text_input') return Object.assign(select(element), common);
    const { initial_value: value = '', placeholder, multiline } = element;
    return h(multiline ? 'textarea' : 'input', { ...common, value, placeholder: placeholder?.text ?? '' });
  }

  const drawers = {
    divider: () => h('hr'),
    header: (block) => h('h3', {}, text(block.text)),
    context: (block) =>
      div(
        'context',
        block.elements.map((element) => div('text', text(element))),
      ),
    actions: (block) =>
      div(
        'actions',
        block.elements.map((element) => control(block, element)),
      ),
    section: ({ text: body, fields, accessory, block_id }) =>
      div(
        'section',
        div(
          'text',
          body && text(body),
          fields &&
            div(
              'fields',
              fields.map((one) => div('text', text(one))),
            ),
        ),
        accessory && control({ block_id }, accessory),
      ),
    input: (block) =>
      h(
        'label',
        { className: 'input' },
        h('strong', {}, text(block.label)),
        field(block),
        errors[block.block_id] && div('error', errors[block.block_id]),
        block.hint && div('context', text(block.hint)),
      ),
  };
  return blocks.map((block) => drawers[block.type]?.(block) ?? div('context', `[a ${block.type} block]`));
}

function select({ options, option_groups, placeholder, initial_option }) {
  const label = placeholder?.text ?? '⋯';
  const all = options ?? option_groups.flatMap((group) => group.options);
  return h(
    'select',
    { ariaLabel: label },
    h('option', { value: '', hidden: true }, label),
    all.map(({ value, text }) => h('option', { value, selected: value === initial_option?.value }, text.text)),
  );
}
