import { afterAll, beforeAll, expect } from 'vitest';
import { startBot } from '../support/bot.js';
import { installChart } from '../support/chart.js';
import { startControlPlane } from '../support/control-plane.js';
import { startKubelet } from '../support/kubelet.js';
import { deployment, node } from '../support/objects.js';
import { startRedis } from '../support/redis.js';
import { CHANNELS, startSlack, textOf } from '../support/slack/stand-in.js';
import { waitFor } from '../support/wait.js';

/** Its nodes have `pool=high-mem`. */
export const MISTYPED = { nodeSelector: { pool: 'highmem' } };

export const poolOf = (workload) => workload.spec.template.spec.nodeSelector?.pool;

/** For a whole file: a control plane with one node, the chart with these values, and Redis. */
export function useCluster(values, kubeletOptions = {}) {
  const cluster = { plane: undefined, admin: undefined, redis: undefined, kubeconfig: '', token: '' };
  let kubelet;
  beforeAll(async () => {
    [cluster.plane, cluster.redis] = await Promise.all([startControlPlane(), startRedis()]);
    cluster.admin = cluster.plane.admin;
    Object.assign(cluster, await installChart(cluster.plane, values));
    await cluster.admin.apply(node('n1', { cpu: 32, labels: { pool: 'high-mem' } }));
    kubelet = startKubelet(cluster.admin, kubeletOptions);
  });
  afterAll(async () => {
    kubelet?.stop();
    await Promise.all([cluster.plane?.stop(), cluster.redis?.stop()]);
  });
  return cluster;
}

/** The Slack stand-in, a way to start bots that run with the chart's ServiceAccount, and what people do with them. */
export async function startWorkspace(cluster, config, mode = 'socket') {
  const slack = await startSlack({ history: true, patienceMs: 15_000 });
  const { admin, redis, kubeconfig } = cluster;
  const bots = [];
  const detail = () => [slack.transcript(), ...bots.map((bot) => bot.logs().slice(-3000))].join('\n');
  const untilUnschedulable = (namespace, name) =>
    waitFor(`${name} to be unschedulable`, async () =>
      (await admin.pods(namespace, `app=${name}`)).some(
        ({ status }) => status.conditions?.[0]?.reason === 'Unschedulable',
      ),
    );

  /** The first message that matches, among those that come after the action. */
  async function after(action, pattern, accept = (_message) => true) {
    const before = new Set(slack.workspace.messages);
    await action();
    const isIt = (message) => !before.has(message) && accept(message) && pattern.test(textOf(message));
    return waitFor(`a message with ${pattern}`, () => slack.workspace.messages.find(isIt), { interval: 25, detail });
  }

  return {
    slack,
    after,
    async addBot(options = {}) {
      const settings = { ...config, limits: { commandsPerMinute: 1000 } };
      const bot = await startBot({ slack, mode, kubeconfig, redisUrl: redis.url, config: settings, ...options });
      bots.push(bot);
      return bot;
    },
    /** Creates a workload, a mistyped Deployment unless it is given, and waits until the scheduler has refused its pod. */
    async stick(id, workload = deployment(id, MISTYPED)) {
      const created = await admin.apply(workload);
      await untilUnschedulable(...id.split('/'));
      return created;
    },
    /** Asks about a workload, and gives the answer once it is the one with the button. */
    ask({ kind, metadata: { namespace, name } }, { channel = CHANNELS.team, flags = '' } = {}) {
      const hasButton = ({ blocks = [], text }) =>
        text.includes(name) && JSON.stringify(blocks).includes('"apply_fix"');
      return after(() => slack.developer.command(`${namespace}/${kind}/${name} ${flags}`, channel), /Fix/, hasButton);
    },
    /** Clicks, and gives what that person alone is told. */
    async refused(person, message, control = 'apply') {
      const isTheirs = ({ visibleTo }) => visibleTo === person.id;
      return after(() => person.click(message, control), /^Nothing was/, isTheirs);
    },
    /** The reply in a message's thread that matches. */
    reply: (parent, pattern) =>
      waitFor(`a reply with ${pattern}`, () => slack.thread(parent).find((message) => pattern.test(textOf(message))), {
        interval: 25,
        detail,
      }),
    replies: (parent, pattern) => slack.thread(parent).filter((message) => pattern.test(textOf(message))),
    events: ({ metadata: { namespace, name } }) =>
      admin.list('v1', 'Event', { namespace, fieldSelector: `involvedObject.name=${name},source=why-pending` }),
    async stop() {
      await Promise.all(bots.map((bot) => bot.kill()));
      await slack.stop();
      expect(slack.violations).toEqual([]);
    },
  };
}
