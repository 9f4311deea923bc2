import { sharingOf } from '../../access/sharing.js';
import type { Message } from '../../slack/blocks.js';
import { failedWith, SlackFailure } from '../../slack/failure.js';
import type { Services } from '../core/services.js';

/** Whether outsiders could read it against the config's will. A failure that will pass is not taken for a no. */
export async function isForbiddenShare({ config, slack }: Services, channel: string): Promise<boolean> {
  await slack.channel(channel).catch((error: unknown) => {
    if (error instanceof SlackFailure && error.passing) throw error;
  });
  return (await sharingOf(config, channel, slack)) === 'refused';
}

/** If Slack refuses the blocks, the notification alone is sent: it says what is stuck and why. */
export async function orPlainly<T>(
  { log }: Services,
  content: Message,
  send: (content: Message) => Promise<T>,
): Promise<T> {
  try {
    return await send(content);
  } catch (error) {
    if (!failedWith(error, 'rejected')) throw error;
    log.error({ err: error }, 'Slack refused an alert, which is sent again as plain text.');
    return send({
      text: content.text,
      blocks: [{ type: 'section', text: { type: 'plain_text', text: content.text } }],
    });
  }
}
