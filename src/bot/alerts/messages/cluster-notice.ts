import { type Message, message, section } from '../../../slack/blocks.js';
import { words } from '../../../slack/mrkdwn.js';
import { clockTime, timeSpan } from '../../../slack/phrases.js';
import type { ClusterStatus } from '../../core/heartbeat.js';

function announcement(icon: string, headline: string, ...details: string[]): Message {
  const text = [`${icon} *${words(headline)}*`, ...details.map(words)].join('\n');
  return message([headline, ...details].join(' '), [section(text)]);
}

export function clusterDownMessage({ name, state, reason }: ClusterStatus, since: number): Message {
  const consequence = 'Until it is back, no alert opens or resolves and no fix is applied there.';
  return state === 'silent'
    ? announcement(
        ':warning:',
        `No worker for the cluster \`${name}\` has been heard from since ${clockTime(since)}.`,
        consequence,
      )
    : announcement(
        ':warning:',
        `The cluster \`${name}\` has been unreadable since ${clockTime(since)}.`,
        ...(reason ? [reason] : []),
        consequence,
      );
}

export function clusterBackMessage(name: string, goneForMs: number): Message {
  return announcement(':white_check_mark:', `The cluster \`${name}\` is watched again, after ${timeSpan(goneForMs)}.`);
}
