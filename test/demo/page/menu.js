import { h } from './dom.js';

/** A menu as Slack shows it on a phone. Unlike in a `select`, an arrow key chooses nothing. Resolves with the value, if any. */
export function chosen({ options, placeholder }) {
  const dialog = document.querySelector('#menu');
  const buttons = [
    ...options.map(({ value, text }) => h('button', { value }, text.text)),
    h('button', { value: '' }, 'Cancel'),
  ];
  dialog.replaceChildren(h('form', { method: 'dialog' }, h('h2', {}, placeholder?.text ?? ''), buttons));
  dialog.returnValue = '';
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue);
  });
}
