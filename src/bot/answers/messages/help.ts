import { type Message, message, section } from '../../../slack/blocks.js';
import { words } from '../../../slack/mrkdwn.js';
import { bullets } from '../../../slack/phrases.js';

const FORMS = [
  '`/why-pending shop/api-7d9f-x2k4q`: why a pod is stuck',
  '`/why-pending deploy/api -n shop`: the same for a workload',
  '`/why-pending shop` or `/why-pending all`: what is stuck, by cause',
];

const OPTIONS = ['`--private`: answer only you', '`--cluster NAME`: another cluster than this channel’s'];

/** `verbs` are lines of mrkdwn. */
export function helpMessage(verbs: readonly string[]): Message {
  return message('Usage: /why-pending namespace/pod says why a pod is stuck, and how to fix it.', [
    section(`*Usage*\n${bullets(FORMS)}`),
    section(
      'The start of a name works too, and so does a sentence, or a pasted `kubectl` line or table. In a thread, mention the bot in place of `/why-pending`. On another app’s alert, choose *Why is this pending?* in the message’s menu.',
    ),
    section(bullets(verbs)),
    section(bullets(OPTIONS)),
  ]);
}

export function usageMessage(problem: string): Message {
  return message(`${problem} Usage: /why-pending namespace/pod`, [
    section(words(problem)),
    section(`*Usage*\n${bullets([...FORMS, '`/why-pending help`: everything else'])}`),
  ]);
}
