import { drawBlocks } from './blocks.js';
import { h, reconcile } from './dom.js';

/** Slack's confirm dialog. Resolves with whether the person agreed. */
export function confirmed({ title, text, confirm, deny, style = 'primary' }, names) {
  const dialog = document.querySelector('#confirm');
  const buttons = [
    h('button', { value: 'no' }, deny.text),
    h('button', { value: 'yes', className: style }, confirm.text),
  ];
  const body = drawBlocks([{ type: 'section', text }], { names });
  dialog.replaceChildren(frame({ method: 'dialog' }, title.text, body, buttons));
  dialog.returnValue = '';
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue === 'yes');
  });
}

/** Shows the person's open modal, or none. */
export function showModal(modal, { names, use, act }) {
  const dialog = document.querySelector('#modal');
  const close = () => act({ act: 'close' });
  const typed = new FormData(dialog.querySelector('form') ?? undefined);

  function onsubmit(event) {
    event.preventDefault();
    act({ act: 'submit', entries: Object.fromEntries(new FormData(event.target)) });
  }

  reconcile(dialog, modal ? [modal] : [], ({ title, blocks, errors, submit, close: closeLabel }) => {
    const form = frame({ onsubmit }, title.text, drawBlocks(blocks, { names, use, errors }), [
      h('button', { type: 'button', onclick: close }, closeLabel?.text ?? 'Close'),
      submit && h('button', { className: 'primary' }, submit.text),
    ]);
    for (const [name, value] of typed) if (form.elements[name]) form.elements[name].value = value;
    return form;
  });
  dialog.oncancel = close;
  if (!modal) dialog.close();
  else if (!dialog.open) dialog.showModal();
}

function frame(properties, title, body, buttons) {
  return h('form', properties, h('h2', {}, title), h('div', { className: 'blocks' }, body), h('footer', {}, buttons));
}
