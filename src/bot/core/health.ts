import type { Cluster } from '../../cluster/cluster.js';
import { failedWith, SlackFailure } from '../../slack/failure.js';
import { StateUnavailableError } from '../../state/errors.js';
import { checkChannel, checkClusters, checkStore, checkToken, type HealthProblem } from './health-checks.js';
import { HealthNotice } from './health-notice.js';
import { clusterStatus } from './heartbeat.js';
import type { Services } from './services.js';

const SLACK_EVERY_MS = 10_000;
const CALL_EVERY_MS = 60_000;
const CALL_TIMEOUT_MS = 10_000;

/** While the store or the token is down, every loop and job meets the same error, and the log needs it once. */
export class OutageLog {
  readonly #said = new Set<string>();

  readonly isRepeat = (error: unknown): boolean => {
    if (!(error instanceof StateUnavailableError || failedWith(error, 'bad-token'))) return false;
    return this.#said.has(error.message) || !this.#said.add(error.message);
  };

  get hasMetOne(): boolean {
    return this.#said.size > 0;
  }

  reset(): void {
    this.#said.clear();
  }
}

/** What the process that receives from Slack knows of its connection. */
export interface Receiver {
  connected(): boolean;
  /** Set while Slack refuses the app token. */
  problem(): HealthProblem | undefined;
}

/** Whether this process could send an alert now. Call `check` every few seconds. */
export class Health {
  readonly #notice: HealthNotice;
  #slack: HealthProblem[] = [];
  #slackCheckedAt = Number.NEGATIVE_INFINITY;
  #slackWasDown = false;
  #logged: string[] = [];
  #calledAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly services: Services,
    private readonly clusters: readonly Cluster[],
    private readonly receiver: Receiver | undefined,
    private readonly outages: OutageLog,
  ) {
    this.#notice = new HealthNotice(services, 'health');
  }

  /** For /readyz, a sentence each. Only the store is asked afresh, since a probe cannot wait for Slack. */
  async problems(): Promise<string[]> {
    return this.#sentences(await checkStore(this.services));
  }

  async check(): Promise<void> {
    const { metrics, config } = this.services;
    const isSuspect = this.outages.hasMetOne;
    const [store] = await Promise.all([checkStore(this.services), this.#checkSlack(isSuspect)]);
    const socket = this.receiver?.problem();
    const faults = [store, socket, ...this.#slack].filter((problem) => problem !== undefined);
    this.#log(faults);
    if (isSuspect && faults.length === 0) this.outages.reset();
    const isHealthy = this.#sentences(store).length === 0 && this.#slack.length === 0;
    metrics.healthy.set(Number(isHealthy));
    const news = store
      ? `No alert can be sent. ${store.sentence}`
      : socket && `Commands and clicks do not arrive. ${socket.sentence}`;
    if (this.#slack.length === 0) await this.#notice.show(news, config.alerts.blindFor);
    if (isHealthy) await this.#callHeartbeatUrl();
    else this.#calledAt = Number.NEGATIVE_INFINITY;
  }

  #sentences(store: HealthProblem | undefined): string[] {
    const { receiver, services } = this;
    const socket =
      receiver?.problem() ?? (receiver?.connected() === false ? { sentence: 'Not connected to Slack.' } : undefined);
    // In HTTP mode an unready pod gets no requests, which would leave nobody to say that the bot needs an invitation.
    const takesRequests = receiver && !services.env.SLACK_APP_TOKEN;
    const slack = this.#slack.filter(({ error }) => error || !takesRequests);
    return [
      ...[store, socket, ...slack].flatMap((problem) => problem?.sentence ?? []),
      ...checkClusters(this.clusters),
    ];
  }

  async #checkSlack(isSuspect: boolean): Promise<void> {
    const now = this.services.clock.now();
    if (!isSuspect && !this.#slackWasDown && now - this.#slackCheckedAt < SLACK_EVERY_MS) return;
    const token = await checkToken(this.services);
    // One lost call is no outage.
    const isBlip = token?.error instanceof SlackFailure && token.error.passing && !this.#slackWasDown;
    if (!isBlip)
      this.#slack = [token ?? (await checkChannel(this.services))].filter((problem) => problem !== undefined);
    [this.#slackCheckedAt, this.#slackWasDown] = [now, token !== undefined];
  }

  /** A cluster logs its own state. */
  #log(problems: readonly HealthProblem[]): void {
    const { log } = this.services;
    for (const { sentence, error } of problems) {
      if (!this.#logged.includes(sentence)) log.error({ err: error }, `The bot is not healthy. ${sentence}`);
    }
    if (problems.length === 0 && this.#logged.length > 0) log.info('The bot is healthy again.');
    this.#logged =
      problems.length === 0 ? [] : [...new Set([...this.#logged, ...problems.map(({ sentence }) => sentence)])];
  }

  /** Silence must mean trouble anywhere, so every configured cluster has to be in view, whichever process serves it. */
  async #callHeartbeatUrl(): Promise<void> {
    const { env, config, clock } = this.services;
    if (!env.WHY_PENDING_HEARTBEAT_URL || clock.now() - this.#calledAt < CALL_EVERY_MS) return;
    const statuses = await Promise.all(config.clusters.map(({ name }) => clusterStatus(this.services, name)));
    if (statuses.some(({ state }) => state !== 'watching')) return;
    this.#calledAt = clock.now();
    const response = await fetch(env.WHY_PENDING_HEARTBEAT_URL, { signal: AbortSignal.timeout(CALL_TIMEOUT_MS) }).catch(
      (cause) => {
        throw new Error('WHY_PENDING_HEARTBEAT_URL could not be reached', { cause });
      },
    );
    await response.body?.cancel();
    if (!response.ok) throw new Error(`WHY_PENDING_HEARTBEAT_URL answered with HTTP ${response.status}.`);
  }
}
