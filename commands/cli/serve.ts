import { once, setMaxListeners } from 'node:events';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { collectDefaultMetrics } from 'prom-client';
import { ClusterDownNotice } from '../../src/bot/alerts/cluster-down-notice.js';
import { Health, OutageLog } from '../../src/bot/core/health.js';
import { HEARTBEAT_EVERY_MS } from '../../src/bot/core/heartbeat.js';
import type { Services } from '../../src/bot/core/services.js';
import { repeat, runWorker } from '../../src/bot/core/worker.js';
import { DUTIES, FEATURES } from '../../src/bot/features.js';
import { InputError } from '../../src/cluster/api/error.js';
import type { Cluster } from '../../src/cluster/cluster.js';
import { savedCluster, watchCluster } from '../../src/cluster/open.js';
import { missingCredentials, secretsOf } from '../../src/config/credentials.js';
import { ConfigError } from '../../src/config/error.js';
import { loadSettings, type Settings } from '../../src/config/load.js';
import { clustersServed } from '../../src/config/role.js';
import { useProxy } from '../../src/slack/client/connection.js';
import { SlackStartError, startError } from '../../src/slack/client/credentials.js';
import { libraryLogger } from '../../src/slack/client/logger.js';
import { createSender } from '../../src/slack/client/web-sender.js';
import { StateUnavailableError } from '../../src/state/errors.js';
import { openState, type State } from '../../src/state/state.js';
import { createLog, type Log } from '../../src/telemetry/log.js';
import { createMetrics } from '../../src/telemetry/metrics.js';
import { ListenError, listen } from '../../src/telemetry/server.js';
import { createGateway } from '../slack/app.js';
import { relaxHeapLimitDuring } from './heap.js';

/** Within the 30 seconds that Kubernetes allows by default. */
const DRAIN_MS = 25_000;
const EXPLAINED = [ConfigError, InputError, StateUnavailableError, SlackStartError, ListenError];

function servicesOf({ env, config }: Settings, { records, jobs }: State, log: Log): Services {
  const metrics = createMetrics();
  collectDefaultMetrics({ register: metrics.registry });
  const slack = createSender({
    botToken: env.SLACK_BOT_TOKEN ?? '',
    apiUrl: env.SLACK_API_URL,
    logger: libraryLogger((line) => log.warn(line)),
    onFailure: ({ code }, method) => metrics.slackErrors.inc({ method, error: code }),
  });
  return { env, config, log, metrics, records, jobs, slack, features: FEATURES, clock: { now: Date.now } };
}

function openClusters(settings: Settings, log: Log): Promise<Cluster[]> {
  const kubeconfig = settings.env.KUBECONFIG;
  return Promise.all(
    clustersServed(settings).map(({ name, context, files }) =>
      files ? savedCluster(name, files) : watchCluster({ name, context, kubeconfig, log }),
    ),
  );
}

async function run(
  services: Services,
  clusters: readonly Cluster[],
  outages: OutageLog,
  signal: AbortSignal,
): Promise<void> {
  const { env, config, log, jobs, metrics, slack } = services;
  const gateway = env.WHY_PENDING_ROLE === 'worker' ? undefined : createGateway(services);
  const health = new Health(services, clusters, gateway, outages);
  const server = await listen(env.HOST, env.PORT, {
    registry: metrics.registry,
    slackEvents: gateway?.requestListener,
    problems: async () => (signal.aborted ? ['Shutting down.'] : health.problems()),
  });
  const stopped = once(signal, 'abort');
  log.info({ port: (server.address() as AddressInfo).port }, 'listening');
  await slack.identity().catch((error) => Promise.reject(startError('SLACK_BOT_TOKEN', error)));

  const { channel } = config.alerts;
  if (!channel) log.warn('`alerts.channel` is not set, so only routed workloads alert. Commands work.');
  const notices = channel ? config.clusters.map(({ name }) => new ClusterDownNotice(services, name, channel)) : [];
  const loops = [
    ...clusters.map((cluster) => runWorker(DUTIES, { ...services, cluster }, signal)),
    ...notices.map((notice) => repeat('cluster-down notice', HEARTBEAT_EVERY_MS, () => notice.check(), log, signal)),
    repeat('health check', HEARTBEAT_EVERY_MS, () => health.check(), log, signal),
    gateway && repeat('count of sockets', HEARTBEAT_EVERY_MS, () => gateway.check(), log, signal),
  ];
  void relaxHeapLimitDuring(Promise.all(clusters.map((cluster) => cluster.start())));
  await Promise.race([gateway?.start(), stopped]);
  log.info({ role: env.WHY_PENDING_ROLE, clusters: clusters.map(({ name }) => name) }, 'started');
  if (!signal.aborted) await stopped;

  log.info('draining');
  // A request that is still being read has not reached the gateway yet.
  const received = once(server.close(), 'close').then(() => gateway?.stop());
  const drained = Promise.all([received, ...loops]).then(() => jobs.drain());
  await Promise.race([drained, sleep(DRAIN_MS, undefined, { ref: false })]);
}

async function start(signal: AbortSignal): Promise<void> {
  const settings = loadSettings();
  const { env } = settings;
  const missing = missingCredentials(env);
  if (missing) throw new ConfigError(missing);
  useProxy();
  const outages = new OutageLog();
  const log = createLog({ level: env.LOG_LEVEL, secrets: secretsOf(env), isRepeat: outages.isRepeat });
  process.on('unhandledRejection', (error) => log.error({ err: error }, 'A promise was rejected and not handled.'));
  const clusters = await openClusters(settings, log);
  const state = await openState({
    redisUrl: env.REDIS_URL,
    dataDir: env.WHY_PENDING_DATA_DIR,
    warn: (message) => log.warn(message),
  });
  try {
    if (!signal.aborted) await run(servicesOf(settings, state, log), clusters, outages, signal);
    log.info('stopped');
  } finally {
    await Promise.all([state.close(), ...clusters.map((cluster) => cluster.stop())]);
  }
}

/** Runs the bot until SIGTERM or SIGINT, then drains and ends the process. A second signal ends it at once. */
export async function serve(): Promise<void> {
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  for (const signal of ['SIGTERM', 'SIGINT']) process.once(signal, () => stop.abort());
  try {
    await start(stop.signal);
  } catch (error) {
    if (!EXPLAINED.some((kind) => error instanceof kind)) throw error;
    process.exitCode = 1;
    await new Promise((written) => process.stderr.write(`${(error as Error).message}\n`, written));
  }
  // Slack's socket client keeps retry timers that nothing can cancel.
  process.exit();
}
