import { confirmed, showModal } from './dialogs.js';
import { h, reconcile } from './dom.js';
import { MessageList } from './messages.js';

const POLL_MS = 400;
const $ = (selector) => document.querySelector(selector);

const lists = { channel: new MessageList($('#channel')), thread: new MessageList($('#thread')) };
/** How many messages each channel had when it was last on the screen. */
const read = new Map();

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

/** Does something as the chosen person, if given an action, and shows the state that follows. False if refused. */
async function act(action) {
  const number = ++latestRequest;
  const request = action && { method: 'POST', body: JSON.stringify(action) };
  const response = await fetch(`/state?as=${$('#who').value}`, request).catch(() => undefined);
  if (!response?.ok) {
    toast(response ? await response.text() : 'The demo has stopped.');
    return false;
  }
  const next = await response.json();
  if (number !== latestRequest && state) return true;
  state = next;
  draw();
  return true;
}

const useControlOf = (ts) => async (control, choice) => {
  if (control.confirm && !(await confirmed(control.confirm, state.names))) return;
  if (control.action_id === 'pick') lists.channel.expectsReply = true;
  // An edit may renew a block's id while a menu or dialog is open, so the id is sent only where it tells buttons apart.
  const { blocks = [] } = state.messages.find((message) => message.ts === ts) ?? {};
  const isAmbiguous = JSON.stringify(blocks).split(`"action_id":"${control.action_id}"`).length > 2;
  const name = isAmbiguous ? `${control.block_id}/${control.action_id}` : control.action_id;
  await act({ act: 'click', ts, control: name, choice });
};

const labelOf = ({ name, is_im }) => (is_im ? 'why-pending (direct)' : `# ${name}`);

function drawSidebar(current) {
  const countIn = ({ id }) => state.messages.filter(({ channel }) => channel === id).length;
  read.set(current.id, countIn(current));
  const channels = state.channels.map((channel) => ({
    ...channel,
    current: channel.id === current.id,
    unread: countIn(channel) > (read.get(channel.id) ?? 0),
  }));
  $('#toggle-sidebar').classList.toggle(
    'has-unread',
    channels.some(({ unread }) => unread),
  );
  reconcile($('#channels'), channels, ({ id, is_member, current, unread, ...channel }) =>
    h(
      'a',
      { href: `#${id}`, ariaCurrent: String(current), className: unread ? 'has-unread' : '' },
      labelOf(channel),
      !is_member && h('small', {}, ' bot not invited'),
    ),
  );
  const pods = state.pods.toSorted((a, b) => a.name.localeCompare(b.name));
  reconcile($('#pods'), pods, ({ name, state, node, cluster }) =>
    h(
      'li',
      { className: state === 'Running' ? 'running' : 'stuck' },
      h(
        'button',
        {
          type: 'button',
          title: `/why-pending ${name}`,
          onclick: () => ask(cluster ? `${name} --cluster ${cluster}` : name),
        },
        name,
      ),
      h('small', {}, node ? `${state} on ${node}` : state, cluster && `, in ${cluster}`),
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
  $('#channel-name').textContent = labelOf(channel);
  $('#thread').hidden = !parent;
  drawSidebar(channel);
  const surroundings = { names: state.names, use: useControlOf, act };
  const counted = topLevel.map((message) => ({ ...message, replies: repliesTo(message.ts).length }));
  lists.channel.draw(channel.id, counted, surroundings, { opensAtNewest: true });
  lists.thread.draw(thread, parent ? [parent, ...repliesTo(thread)] : [], surroundings, { opensAtNewest: false });
  reconcile($('#suggestions'), state.suggestions.toSpliced(1, 0, ...(state.canPushImage ? [null] : [])), (text) =>
    text
      ? h('button', { type: 'button', onclick: () => ask(text) }, `/why-pending ${text}`)
      : h(
          'button',
          { type: 'button', onclick: () => act({ act: 'push-image' }) },
          "Push billing/mailer's missing image",
        ),
  );
  showModal(state.modal, { names: state.names, use: useControlOf(undefined), act });
}

function say(pane, text) {
  const { channel, thread } = place();
  lists[pane.id].expectsReply = true;
  document.body.classList.remove('sidebar-open');
  return act({ act: 'say', text, channel: channel.id, thread: pane.id === 'thread' ? thread : undefined });
}

const ask = (text) => say($('#channel'), `/why-pending ${text}`);

for (const form of document.querySelectorAll('.composer')) {
  const { text } = form.elements;
  form.onsubmit = async (event) => {
    event.preventDefault();
    const typed = text.value;
    form.reset();
    if (!(await say(form.closest('.pane'), typed))) text.value ||= typed;
  };
  text.onkeydown = (event) => {
    if (event.key !== 'Enter' || event.shiftKey) return;
    event.preventDefault();
    form.requestSubmit();
  };
}
$('#who').value = sessionStorage.getItem('who') ?? 'operator';
$('#who').onchange = () => {
  sessionStorage.setItem('who', $('#who').value);
  return act();
};
$('#toggle-sidebar').onclick = () => document.body.classList.toggle('sidebar-open');
$('#close-thread').onclick = () => location.assign(`#${place().channel.id}`);
window.onhashchange = () => {
  document.body.classList.remove('sidebar-open');
  draw();
};

for (;;) {
  await act();
  await new Promise((resolve) => setTimeout(resolve, POLL_MS));
}
