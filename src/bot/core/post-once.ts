import type { Message } from '../../slack/blocks.js';
import { failedWith } from '../../slack/failure.js';
import type { MessageRef, PostOptions } from '../../slack/sender.js';
import type { Services } from './services.js';

/** What a caller records before it posts, so that whoever takes over after a crash can look for the message. */
export interface PostIntent {
  readonly marker: string;
  /** No try was made before this time. */
  readonly since: number;
  /** An earlier try may have landed. */
  readonly inDoubt: boolean;
}

const BAD_BLOCKS = ['invalid_blocks', 'invalid_blocks_format', 'msg_blocks_too_long', 'msg_too_long'];

/** If Slack refuses the blocks, the notification alone is sent: it says what is stuck and why. */
export async function withPlainFallback<T>(
  { log }: Services,
  content: Message,
  send: (content: Message) => Promise<T>,
) {
  try {
    return await send(content);
  } catch (error) {
    if (!failedWith(error, 'rejected') || !BAD_BLOCKS.includes(error.code)) throw error;
    log.error({ err: error }, 'Slack refused a message, which is sent again as plain text.');
    return send({
      text: content.text,
      blocks: [{ type: 'section', text: { type: 'plain_text', text: content.text } }],
    });
  }
}

/**
 * Every post to a channel. It is left out if an earlier try, or one that seemed to fail, has landed. Without the
 * history scopes that cannot be seen, so the message may then appear twice.
 */
export async function postOnce(
  services: Services,
  channel: string,
  content: Message,
  { since, inDoubt, ...options }: PostIntent & PostOptions,
): Promise<MessageRef> {
  const { slack } = services;
  const findPosted = async () => {
    const search = await slack.findMarker(channel, options.marker, { since, threadTs: options.threadTs });
    return search.status === 'found' ? search.ref : undefined;
  };
  const earlier = inDoubt && (await findPosted());
  if (earlier) return earlier;
  try {
    return await withPlainFallback(services, content, (sent) => slack.post(channel, sent, options));
  } catch (error) {
    const landed = failedWith(error, 'in-doubt') && (await findPosted());
    if (!landed) throw error;
    return landed;
  }
}
