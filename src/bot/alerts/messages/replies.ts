import { createHash } from 'node:crypto';
import { type Block, type Message, message, section } from '../../../slack/blocks.js';
import { detailMessage, outdatedDetailMessage } from '../../../slack/diagnosis/messages.js';
import { words } from '../../../slack/mrkdwn.js';
import type { News } from '../rules/news.js';
import { type AlertView, mentions } from './first-message.js';
import { rowBlocks } from './rows.js';
import { headlineOf } from './wording.js';

function reply(label: string, sentence: string, owners: readonly string[] = [], more: Block[] = []): Message {
  const line = [`*${label}*`, words(sentence), mentions(owners)].filter(Boolean).join(' ');
  return message(`${label} ${sentence}`, [section(line), ...more]);
}

/** The thread's first reply, which follows the first message. */
export function detailOf({
  overview: { open, ended },
  diagnosis,
  offers,
  applied,
  cluster,
  thread,
}: AlertView): Message {
  const subject = { cluster, target: open[0]?.target, thread: thread.id };
  const [only, other] = [...open, ...ended];
  return (
    (diagnosis && detailMessage(diagnosis, { offers, applied, subject })) ??
    outdatedDetailMessage(other ? undefined : only?.cause?.summary)
  );
}

/** Changes when the detail should: its cause, its fixes or its buttons. Times and evidence alone are not worth an edit. */
export function digestOfDetail({ diagnosis, offers }: AlertView): string {
  const facts = [
    diagnosis?.causes.map(({ code, root, waiting }) => [code, root, waiting]),
    diagnosis?.fixes.map(({ id }) => id),
    offers,
  ];
  return createHash('sha256').update(JSON.stringify(facts)).digest('base64url').slice(0, 16);
}

/** The reply that carries a piece of news; undefined where this channel has nothing to read. */
export function replyFor(news: News, view: AlertView): Message | undefined {
  const { overview, diagnosis, applied, thread, now } = view;
  const { open, ended, owners, oneRoot } = overview;
  if (open.length + ended.length === 0) return undefined;
  const headline = headlineOf(overview, now);
  const summary = open.length === 1 || oneRoot ? (diagnosis?.summary ?? open[0]?.cause?.summary) : undefined;
  const state = `${headline}. ${summary ?? ''}`.trim();
  switch (news.kind) {
    case 'opened':
      return diagnosis && detailOf(view);
    case 'resolved':
      // The fix's own report says so, and where the pods are.
      if (
        ended.length === 1 &&
        ended[0]?.ended?.how === 'recovered' &&
        applied &&
        applied.at >= ended[0].since &&
        applied.reportsIn === thread.message?.ts
      )
        return undefined;
      return message(`${headline}.`, [section(words(`${headline}.`))]);
    case 'reopened':
      return reply(
        applied?.state === 'undone' ? 'Stuck again since the fix was undone.' : 'Stuck again.',
        state,
        owners,
      );
    case 'reminder':
      return open.every(({ lull }) => lull === 'fixing') ? undefined : reply('Still stuck.', state, owners);
    case 'snooze-over':
      return reply('The snooze has ended.', state, owners);
    case 'joined':
      return reply('More is stuck.', state, news.owners);
    case 'new-cause': {
      const isShown = ({ subject }: (typeof open)[number]) =>
        open.some((row) => row.subject.namespace === subject.namespace);
      const rows = news.rows.filter(isShown);
      if (rows.length === 0) return undefined;
      if (open.length === 1)
        return reply(rows[0]?.cause?.overdue ? 'Waiting has not helped.' : 'The cause has changed.', state);
      return reply('The cause has changed', 'for these:', [], rowBlocks(rows, now));
    }
  }
}
