import { drawBlocks } from './blocks.js';
import { confirmed, showModal } from './dialogs.js';
import { h, reconcile } from './dom.js';

const POLL_MS = 400;
const $ = (selector) => document.querySelector(selector);

let state;
let toastTimer;
let latestRequest = 0;

/** The open channel and thread live in the address, as `#channel/ts`. */
function place() {
  const [channel, thread] = location.hash.slice(1).split('/');
  return { channel: state.channels.find(({ id }) => id === channel) ?? state.channels[0], thread };
}

function toast(text) {
  Object.assign($('#toast'), { textContent: text, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => Object.assign($('#toast'), { hidden: true }), 5000);
}

/** Does something as the chosen person, if given an action, and shows the state that follows. */
async function act(action) {
  const number = ++latestRequest;
  const request = action && { method: 'POST', body: JSON.stringify(action) };
  const response = await fetch(`/state?as=${$('#who').value}`, request).catch(() => undefined);
  if (!response?.ok) return toast(response ? await response.text() : 'The demo has stopped.');
  const next = await response.json();
  if (number !== latestRequest && state) return;
  state = next;
  draw();
}

const useControlOf = (ts) => async (control, choice) => {
  if (control.confirm && !(await confirmed(control.confirm, state.names))) return;
  await act({ act: 'click', ts, control: control.action_id, choice });
};

function drawMessage({ ts, channel, user, bot_id, text, blocks, visibleTo, edited, replies }) {
  const name = state.names[user];
  const time = new Date(ts * 1000).toLocaleTimeString([], { hour: '2-digit', minute: '2-digit' });
  const shown = blocks?.length ? blocks : [{ type: 'section', text: { type: 'mrkdwn', text } }];
  const threadLabel = replies ? `${replies} ${replies === 1 ? 'reply' : 'replies'}` : 'Reply in thread';
  return h(
    'article',
    { className: visibleTo ? 'ephemeral' : '' },
    h('div', { className: bot_id ? 'avatar app' : 'avatar' }, bot_id ? '?' : name[0].toUpperCase()),
    h(
      'div',
      { className: 'blocks' },
      h(
        'header',
        {},
        h('strong', {}, name),
        bot_id && h('span', { className: 'badge' }, 'APP'),
        h('small', {}, time, edited && ' (edited)', visibleTo && ' · Only visible to you'),
      ),
      drawBlocks(shown, { names: state.names, use: useControlOf(ts) }),
      replies !== undefined && !visibleTo && h('a', { className: 'replies', href: `#${channel}/${ts}` }, threadLabel),
    ),
  );
}

function drawMessages(list, messages) {
  const atEnd = list.scrollHeight - list.scrollTop - list.clientHeight < 60;
  const before = list.children.length;
  reconcile(list, messages, drawMessage);
  if (atEnd && before > 0 && list.children.length > before) list.scrollTop = list.scrollHeight;
}

function drawSidebar(current) {
  const channels = state.channels.map((channel) => ({ ...channel, current: channel.id === current.id }));
  reconcile($('#channels'), channels, ({ id, name, is_member, current }) =>
    h(
      'a',
      { href: `#${id}`, ariaCurrent: String(current) },
      `# ${name}`,
      !is_member && h('small', {}, ' bot not invited'),
    ),
  );
  const pods = state.pods.toSorted((a, b) => a.name.localeCompare(b.name));
  reconcile($('#pods'), pods, ({ name, state, node }) =>
    h(
      'li',
      { className: state === 'Running' ? 'running' : 'stuck' },
      h('button', { type: 'button', title: `/why-pending ${name}`, onclick: () => ask(name) }, name),
      h('small', {}, node ? `${state} on ${node}` : state),
    ),
  );
}

function draw() {
  const { channel, thread } = place();
  const here = state.messages.filter((message) => message.channel === channel.id);
  const repliesTo = (ts) => here.filter((message) => message.thread_ts === ts);
  const topLevel = here.filter((message) => !message.thread_ts || message.reply_broadcast);
  const parent = here.find(({ ts }) => ts === thread);

  $('#mode').textContent = state.live
    ? 'The bot and the Kubernetes scheduler are real; the nodes are not.'
    : 'The real bot reads saved example clusters, read-only: no fix can be applied.';
  $('#channel-name').textContent = `# ${channel.name}`;
  $('#thread').hidden = !parent;
  drawSidebar(channel);
  drawMessages(
    $('#channel .messages'),
    topLevel.map((message) => ({ ...message, replies: repliesTo(message.ts).length })),
  );
  drawMessages($('#thread .messages'), parent ? [parent, ...repliesTo(thread)] : []);
  reconcile($('#suggestions'), state.suggestions, (text) =>
    h('button', { type: 'button', onclick: () => ask(text) }, `/why-pending ${text}`),
  );
  showModal(state.modal, { names: state.names, use: useControlOf(undefined), act });
}

function say(pane, text) {
  const { channel, thread } = place();
  const list = pane.querySelector('.messages');
  list.scrollTop = list.scrollHeight;
  document.body.classList.remove('sidebar-open');
  return act({ act: 'say', text, channel: channel.id, thread: pane.id === 'thread' ? thread : undefined });
}

const ask = (text) => say($('#channel'), `/why-pending ${text}`);

for (const form of document.querySelectorAll('.composer')) {
  form.onsubmit = (event) => {
    event.preventDefault();
    void say(form.closest('.pane'), form.elements.text.value);
    form.reset();
  };
}
$('#who').onchange = () => act();
$('#toggle-sidebar').onclick = () => document.body.classList.toggle('sidebar-open');
$('#close-thread').onclick = () => location.assign(`#${place().channel.id}`);
window.onhashchange = () => {
  document.body.classList.remove('sidebar-open');
  $('#thread .messages').replaceChildren();
  draw();
};

for (;;) {
  await act();
  await new Promise((resolve) => setTimeout(resolve, POLL_MS));
}
