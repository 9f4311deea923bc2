import { message, section } from '../../slack/blocks.js';
import type { SlackFailure } from '../../slack/failure.js';
import { words } from '../../slack/mrkdwn.js';
import { timeSpan } from '../../slack/phrases.js';
import type { MessageRef } from '../../slack/sender.js';
import { sharingOf } from './audience.js';
import { postOnce } from './post-once.js';
import type { Services } from './services.js';

const announcement = (icon: string, text: string) => message(text, [section(`${icon} ${words(text)}`)]);

/**
 * Tells the default channel of a fault of the bot's own, and edits that message once the fault is over. The store may
 * be the fault, so it remembers in memory; replicas find each other's message only with the history scopes.
 */
export class HealthNotice {
  #since: number | undefined;
  #posted: { ref: MessageRef; text: string } | undefined;

  constructor(
    private readonly services: Services,
    private readonly marker: string,
  ) {}

  /** `fault` is undefined while all is well, and is posted once it has lasted `afterMs`. */
  async show(fault: string | undefined, afterMs: number): Promise<void> {
    const { services, marker } = this;
    const { channel } = services.config.alerts;
    const now = services.clock.now();
    const since = this.#since ?? now;
    const posted = this.#posted;
    if (!fault) {
      const over =
        posted && announcement(':white_check_mark:', `Over, after ${timeSpan(now - since)}. It was: ${posted.text}`);
      await (over && services.slack.update(posted.ref, over, { priority: 'alert' }).catch(rethrowIfPassing));
      [this.#since, this.#posted] = [undefined, undefined];
      return;
    }
    this.#since = since;
    if (posted || !channel || now - since < afterMs || (await sharingOf(services, channel)) === 'refused') return;
    const options = { priority: 'alert', marker, since, inDoubt: true } as const;
    this.#posted = { text: fault, ref: await postOnce(services, channel, announcement(':warning:', fault), options) };
  }
}

function rethrowIfPassing(error: SlackFailure): void {
  if (error.passing) throw error;
}
