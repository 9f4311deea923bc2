import { expect, onTestFinished } from 'vitest';
import { createGateway } from '../../../commands/slack/app.js';
import { answer } from '../../../src/bot/answers/answer.js';
import { beat } from '../../../src/bot/core/heartbeat.js';
import { runJob } from '../../../src/bot/core/job.js';
import { FEATURES } from '../../../src/bot/features.js';
import { clusterFromSource } from '../../../src/cluster/open.js';
import { Config } from '../../../src/config/schema/config.js';
import { Environment } from '../../../src/config/schema/environment.js';
import { createSender } from '../../../src/slack/client/web-sender.js';
import { openState } from '../../../src/state/state.js';
import { createLog } from '../../../src/telemetry/log.js';
import { createMetrics } from '../../../src/telemetry/metrics.js';
import { sourcesOf } from '../../support/explain.js';
import { deployment, NOW, node, object, pod, withPods } from '../../support/objects.js';
import { CHANNELS, startSlack, textOf } from '../../support/slack/stand-in.js';
import { waitFor } from '../../support/wait.js';

export const namespaces = (...names) => names.map((name) => object('v1', 'Namespace', name));

export const SHOP = [
  namespaces('shop', 'billing', 'quiet'),
  ['n1', 'n2'].map((name) => node(name, { labels: { pool: 'high-mem' } })),
  withPods(deployment('shop/checkout', { replicas: 3, nodeSelector: { pool: 'highmem' } }), [null, null, null]),
  withPods(deployment('shop/cart'), ['n1']),
  withPods(deployment('billing/checkout-ledger', { requests: { cpu: '64' } }), [null]),
  pod('quiet/idle', { on: 'n2' }),
];

/**
 * The gateway and the answer job in this process, on clusters made of plain objects, with the Slack stand-in. It stops
 * when the test ends, which fails if the bot broke one of Slack's rules.
 */
export async function startRig({ clusters = { default: SHOP }, config = {}, history = true, app } = {}) {
  const slack = await startSlack({ app, history, patienceMs: 15_000 });
  const state = await openState();
  const clock = { time: NOW, now: () => clock.time };
  const services = {
    config: Config.parse(config),
    env: Environment.parse({ ...slack.env('socket'), WHY_PENDING_ROLE: 'gateway' }),
    log: createLog({ level: 'silent' }),
    metrics: createMetrics(),
    clock,
    features: FEATURES,
    records: state.records,
    jobs: state.jobs,
    slack: createSender({ botToken: slack.botToken, apiUrl: slack.apiUrl }),
  };
  const finished = [];
  const workers = {};
  for (const [name, objects] of Object.entries(clusters)) {
    const worker = { ...services, cluster: { ...clusterFromSource(name, sourcesOf(objects)) } };
    workers[name] = worker;
    await beat(worker);
    state.jobs.work({ cluster: name, lane: 'commands' }, 4, async (delivery) => {
      if (delivery.name === answer.name) await runJob([answer], worker, delivery);
      // Most verbs name nothing, and a test of one need not wait for the worker to find that out.
      const isSilent = delivery.payload.question?.verb === 'also' && !slack.transcript().includes('also a name here');
      if (!isSilent) finished.push(delivery);
    });
  }
  const gateway = createGateway(services);
  await gateway.start();
  onTestFinished(async () => {
    await gateway.stop();
    await state.jobs.drain();
    await state.close();
    await slack.stop();
    expect(slack.violations).toEqual([]);
  });

  /** Does something in Slack, and gives the messages that the bot sent once a job has run, or else its first. */
  async function after(action, { job = true } = {}) {
    const [before, jobs] = [new Set(slack.workspace.messages), finished.length];
    const sent = () => slack.workspace.messages.filter((message) => !before.has(message) && message.bot_id);
    await action();
    const over = () => (job ? finished.length > jobs : sent().length > 0);
    await waitFor('the answer', over, { interval: 10, timeout: 30_000, detail: slack.transcript });
    return sent();
  }

  return {
    slack,
    services,
    workers,
    clock,
    finished,
    after,
    ask: (text, channel = CHANNELS.alerts, person = slack.developer) => after(() => person.command(text, channel)),
    /** For what the gateway answers by itself: the text of its one private message. */
    async reply(text, channel = CHANNELS.alerts, person = slack.developer) {
      const [message] = await after(() => person.command(text, channel), { job: false });
      expect(message.visibleTo).toBe(person.id);
      return textOf(message);
    },
  };
}
