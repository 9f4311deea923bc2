import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { plural } from '../../slack/phrases.js';
import { defineCollection } from '../../state/collection.js';
import { HealthNotice } from './health-notice.js';
import type { Services } from './services.js';

/** Each process of this installation that holds a socket, with how many more sockets than those Slack last counted. */
const GATEWAYS = defineCollection({
  name: 'gateways',
  version: 1,
  schema: z.object({ others: z.number() }),
  ttlMs: 30_000,
});

/** Slack allows an app ten sockets. */
const gatewaysOf = ({ records }: Services) =>
  records.of(GATEWAYS).recent({ withinMs: GATEWAYS.ttlMs, most: 10, where: () => true });

const RECOUNT_EVERY_MS = 5 * 60_000;

const describe = (others: number) =>
  `Another installation of the bot seems to use this Slack app: Slack counts ${plural(others, 'connection')} more than this one has. Commands and clicks go to either at random. Stop the other one, or give each its own Slack app.`;

/** The warning, if a gateway has seen another installation. */
export async function otherInstallation(services: Services): Promise<string | undefined> {
  const others = Math.max(0, ...(await gatewaysOf(services)).map(({ others }) => others));
  return others > 0 ? describe(others) : undefined;
}

/**
 * Notices a second installation on the same Slack app, which gets its share of the commands and knows nothing of our
 * records. Slack tells its count of sockets only to a new one, and a socket that has just ended may still be in it, so
 * a difference is counted again on a fresh socket before the channel is told.
 */
export class SocketCount {
  readonly #id = randomUUID();
  readonly #notice: HealthNotice;
  #others = 0;
  #confirmed = false;
  #recountAt = Number.POSITIVE_INFINITY;

  constructor(private readonly services: Services) {
    this.#notice = new HealthNotice(services, 'installations');
  }

  register(): Promise<void> {
    return this.services.records.of(GATEWAYS).put(this.#id, { others: this.#others });
  }

  leave(): Promise<void> {
    return this.services.records.of(GATEWAYS).delete(this.#id);
  }

  /** `sockets` is Slack's count, with this process in it once. */
  async counted(sockets: number): Promise<void> {
    const { clock, config, log } = this.services;
    await this.register();
    const { length: ours } = await gatewaysOf(this.services);
    const others = Math.max(0, sockets - ours);
    if (others > 0 && this.#others === 0) log.warn({ sockets, ours }, describe(others));
    this.#confirmed = others > 0 && this.#others > 0;
    this.#others = others;
    // Fewer sockets than records: that of a killed process, which could hide another installation until it expires.
    const waitMs = sockets < ours || this.#confirmed ? RECOUNT_EVERY_MS : config.alerts.blindFor;
    this.#recountAt = sockets === ours ? Number.POSITIVE_INFINITY : clock.now() + waitMs;
    await this.register();
  }

  /** Call it every few seconds. */
  async check(replaceSocket: () => void): Promise<void> {
    await this.register();
    if (this.services.clock.now() >= this.#recountAt) {
      this.#recountAt = Number.POSITIVE_INFINITY;
      replaceSocket();
    }
    await this.#notice.show(this.#confirmed ? describe(this.#others) : undefined, 0);
  }
}
