import { type Block, type Message, message, section } from '../../../slack/blocks.js';
import { detailMessage } from '../../../slack/diagnosis/messages.js';
import { words } from '../../../slack/mrkdwn.js';
import type { News } from '../rules/news.js';
import { type AlertView, mentions } from './first-message.js';
import { rowBlocks } from './rows.js';
import { headlineOf } from './wording.js';

function reply(label: string, sentence: string, owners: readonly string[] = [], more: Block[] = []): Message {
  const line = [`*${label}*`, words(sentence), mentions(owners)].filter(Boolean).join(' ');
  return message(`${label} ${sentence}`, [section(line), ...more]);
}

/** The reply that carries a piece of news; undefined where this channel has nothing to read. */
export function replyFor(
  news: News,
  { overview, diagnosis, offers, cluster, thread, now }: AlertView,
): Message | undefined {
  const { open, ended, owners, oneRoot } = overview;
  if (open.length + ended.length === 0) return undefined;
  const headline = headlineOf(overview, now);
  const summary = open.length === 1 || oneRoot ? (diagnosis?.summary ?? open[0]?.cause?.summary) : undefined;
  const state = `${headline}. ${summary ?? ''}`.trim();
  switch (news.kind) {
    case 'opened':
      return diagnosis && detailMessage(diagnosis, offers, { cluster, target: open[0]?.target, thread: thread.id });
    case 'resolved':
      return message(`${headline}.`, [section(words(`${headline}.`))]);
    case 'reopened':
      return reply('Stuck again.', state, owners);
    case 'reminder':
      return reply('Still stuck.', state, owners);
    case 'snooze-over':
      return reply('The snooze has ended.', state, owners);
    case 'joined':
      return reply('More is stuck.', state, news.owners);
    case 'new-cause': {
      const isShown = ({ subject }: (typeof open)[number]) =>
        open.some((row) => row.subject.namespace === subject.namespace);
      const rows = news.rows.filter(isShown);
      if (rows.length === 0) return undefined;
      if (open.length === 1) return reply('The cause has changed.', state);
      return reply('The cause has changed', 'for these:', [], rowBlocks(rows, now));
    }
  }
}
