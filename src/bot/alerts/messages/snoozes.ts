import { button, context, type Message, message, notice, section } from '../../../slack/blocks.js';
import { ACTIONS } from '../../../slack/controls.js';
import { channelLink, mention, words } from '../../../slack/mrkdwn.js';
import { clockTime, plural } from '../../../slack/phrases.js';
import type { Thread } from '../rules/thread.js';

const MAX_SHOWN = 15;

/** Only the asker sees this, so its mentions notify no one. */
export function snoozesMessage(threads: readonly Thread[]): Message {
  if (threads.length === 0) return notice('No alert that you can see here is snoozed.');
  const rows = threads.slice(0, MAX_SHOWN).map(({ id, title, snooze, message, channel }) => {
    const end = snooze?.until ? `until ${clockTime(snooze.until)}` : 'until resolved';
    const terms = `Snoozed ${end} by ${mention(snooze?.by ?? '')} in ${channelLink(message?.channel ?? channel)}`;
    return section(`${words(title)}\n${terms}`, button('Lift', ACTIONS.unsnooze, id));
  });
  const title = plural(threads.length, 'snoozed alert');
  const rest = threads.length - rows.length;
  return message(title, [section(`*${title}*`), ...rows], rest > 0 ? [context(`${rest} more end later.`)] : []);
}
