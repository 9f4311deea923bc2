import { drawBlocks } from './blocks.js';
import { h, reconcile } from './dom.js';

function drawMessage({ ts, channel, user, bot_id, text, blocks, visibleTo, edited, replies }, { names, use, act }) {
  const name = names[user];
  const time = new Date(ts * 1000).toLocaleTimeString([], { hour: 'numeric', minute: '2-digit' });
  const shown = blocks?.length ? blocks : [{ type: 'section', text: { type: 'mrkdwn', text } }];
  const threadLabel = replies ? `${replies} ${replies === 1 ? 'reply' : 'replies'}` : 'Reply in thread';
  const shortcut = h(
    'button',
    { type: 'button', onclick: () => act({ act: 'shortcut', ts }) },
    '⋮ Why is this pending?',
  );
  const article = h(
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
      drawBlocks(shown, { names, use: use(ts) }),
      name === 'monitoring' && h('div', { className: 'actions' }, shortcut),
      replies !== undefined && !visibleTo && h('a', { className: 'replies', href: `#${channel}/${ts}` }, threadLabel),
    ),
  );
  article.dataset.ts = ts;
  return article;
}

/** A pane's list of messages. It opens a new message at its start, or says that one has come out of sight. */
export class MessageList {
  #place;
  #known = new Set();
  #unread;
  /** Set when the person has just asked here, and so waits for whatever comes next. */
  expectsReply = false;

  constructor(pane) {
    this.list = pane.querySelector('.messages');
    this.cue = pane.querySelector('.unread');
    this.cue.onclick = () => this.#show(this.#unread);
    this.list.onscroll = () => this.#updateCue();
  }

  /** `place` names the channel or thread. A channel opens at its newest message, and a thread at its first. */
  draw(place, messages, surroundings, { opensAtNewest }) {
    const { list } = this;
    const isAtEnd = list.scrollHeight - list.scrollTop - list.clientHeight < 60;
    reconcile(list, messages, (message) => drawMessage(message, surroundings));
    const fresh = messages.filter(({ ts }) => !this.#known.has(ts));
    this.#known = new Set(messages.map(({ ts }) => ts));
    const isOpening = place !== this.#place;
    this.#place = place;
    const answer = fresh.find(({ bot_id, visibleTo }) => visibleTo || (bot_id && this.expectsReply));
    if (isOpening) this.#show(messages.at(opensAtNewest ? -1 : 0)?.ts);
    else if (answer || (isAtEnd && fresh[0])) this.#show((answer ?? fresh[0]).ts);
    if (isOpening || answer) [this.expectsReply, this.#unread] = [false, undefined];
    else this.#unread ??= fresh[0]?.ts;
    this.#updateCue();
  }

  #articleOf(ts) {
    return [...this.list.children].find((article) => article.dataset.ts === ts);
  }

  #show(ts) {
    this.#articleOf(ts)?.scrollIntoView({ block: 'start' });
  }

  #updateCue() {
    const top = this.#articleOf(this.#unread)?.getBoundingClientRect().top ?? 0;
    if (top < this.list.getBoundingClientRect().bottom - 40) this.#unread = undefined;
    this.cue.hidden = !this.#unread;
  }
}
