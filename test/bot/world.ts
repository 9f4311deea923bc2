import { deepEqual } from 'node:assert/strict';
import { HANDLERS } from '../../commands/slack/handlers.js';
import { ApiError } from '../../src/cluster/api/error.js';
import { deployment, node, revision, waiting } from '../support/objects.js';
import { actionFor } from '../support/slack/payloads.js';
import { controlsOf, messageProblems, modalProblems, textOf } from '../support/slack/stand-in.js';
import { CHANNEL, SECOND, timeline } from './alerts/timeline.js';

export const ANN = 'U0ANN';
export const BOB = 'U0BOB';
export const VISITOR = 'U0VISITOR';
export const TEAM = 'C0TEAM';

/** The one node has `pool=high-mem`. */
export const mistyped = (id, options = {}) => deployment(id, { nodeSelector: { pool: 'highmem' }, ...options });

export async function alerted(options = {}, workload = mistyped('shop/api')) {
  const world = botWorld(options);
  world.put(workload);
  await world.pass(15 * SECOND);
  return { world, alert: world.alertOn('shop/api') };
}

export const actionsOf = (message) => controlsOf(message).map(({ action_id }) => action_id);

function patched(object, operations) {
  const result = structuredClone(object);
  for (const { op, path, value } of operations) {
    const keys = path
      .split('/')
      .slice(1)
      .map((key) => key.replaceAll('~1', '/'));
    const key = keys.pop();
    const parent = keys.reduce((inner, name) => inner?.[name], result);
    if (op === 'test') deepEqual(parent?.[key] ?? null, value ?? null);
    else if (op === 'remove') delete parent[key];
    else parent[key] = value;
  }
  return result;
}

/** Deployments behind an API, with a controller, scheduler and kubelet that are just enough for a node selector. */
function smallCluster(clock, startMs) {
  /** By name: the object, and its rollouts, the newest last. */
  const workloads = new Map();
  const fits = (template) => template.spec.nodeSelector?.pool === 'high-mem' || !template.spec.nodeSelector?.pool;
  const isReady = ({ template, at }) => fits(template) && clock.now() - at >= startMs;

  function put(object) {
    const { name } = object.metadata;
    const rollouts = workloads.get(name)?.rollouts ?? [];
    const next = { number: rollouts.length + 1, template: object.spec.template, at: clock.now() };
    workloads.set(name, { object: JSON.parse(JSON.stringify(object)), rollouts: [...rollouts, next] });
  }

  function objectsOf({ object, rollouts }) {
    const { replicas } = object.spec;
    const newest = rollouts.at(-1);
    // The pods of the last rollout that came up, or else of the first, stay until the newest are ready.
    const cameUp = (rollout, index) => fits(rollout.template) && rollouts[index + 1]?.at - rollout.at >= startMs;
    const old = isReady(newest) ? newest : (rollouts.findLast(cameUp) ?? rollouts[0]);
    const sets = [...new Set([old, newest])].map((rollout) => {
      const pod = isReady(rollout)
        ? 'big'
        : fits(rollout.template)
          ? { on: 'big', status: waiting('ContainerCreating') }
          : null;
      return revision(object, rollout.number, Array(rollout === old ? replicas : 1).fill(pod), rollout);
    });
    const status = {
      replicas: sets.flat().length - sets.length,
      updatedReplicas: sets.at(-1).length - 1,
      readyReplicas: isReady(old) ? replicas : 0,
    };
    return [{ ...object, status }, ...sets];
  }

  const api = {
    /** Every call fails while it is set. */
    away: false,
    /** Called after a patch is stored and before it is answered. */
    afterPatch() {},
    as: () => api,
    create: async () => ({}),
    async get({ name }) {
      if (api.away) throw new ApiError('The API server cannot be reached.', 0);
      if (!workloads.has(name)) throw new ApiError('Not found.', 404);
      return objectsOf(workloads.get(name))[0];
    },
    async patch(target, operations, { dryRun }) {
      const result = patched(await api.get(target), operations);
      if (dryRun) return result;
      put(result);
      api.afterPatch();
      return api.get(target);
    },
  };
  const objects = () => [node('big', { labels: { pool: 'high-mem' } }), [...workloads.values()].map(objectsOf)];
  return { api, workloads, put, objects };
}

/** The rest of Slack's API on top of the timeline's, and people who type and click through the real listeners. */
function people({ services, messages }) {
  const listeners = new Map();
  const listen = (name, listener) => listeners.set(name instanceof RegExp ? 'command' : name, listener);
  for (const register of HANDLERS)
    register({ action: listen, view: listen, command: listen, event: listen, shortcut: listen }, services);
  const modals = new Map();
  const add = (channel, content, more) => {
    deepEqual(messageProblems(content), []);
    messages.push({ ...content, channel, ts: String(messages.length), ...more });
  };
  const show = (user, view) => {
    deepEqual(modalProblems(view), []);
    modals.set(user, { ...view, id: user });
    return user;
  };
  Object.assign(services.slack, {
    channel: async (id) => ({ shared: false, direct: id.startsWith('D') }),
    identity: async () => ({ teamId: 'T0HOME' }),
    person: async (id) => ({ id, name: id.slice(2).toLowerCase() }),
    permalink: async ({ ts }) => `https://slack.example.test/${ts}`,
    ephemeral: async (channel, visibleTo, content, { threadTs }) => add(channel, content, { visibleTo, threadTs }),
    async respond(url, content, { replace, inChannel } = {}) {
      const [channel, user, ts] = url.split('/');
      if (replace) Object.assign(messages[ts], content);
      else add(channel, content, { visibleTo: inChannel ? undefined : user });
    },
    openModal: async (user, view) => show(user, view),
    updateModal: async (user, view) => void show(user, view),
  });
  const who = (id) => ({ id, username: id.slice(2).toLowerCase(), team_id: 'T0HOME' });
  const ack = async () => {};
  return {
    modals,
    /** Submits the person's modal, with `value` in its one field. */
    submit(user, value?) {
      const view = { ...modals.get(user), state: { values: { entry: { value: { value } } } } };
      const follow = async (response) => (response ? show(user, response.view) : modals.delete(user));
      return listeners.get(view.callback_id)({ ack: follow, body: { user: who(user) }, view });
    },
    command(user, text, channel = TEAM) {
      const command = { text, user_id: user, user_name: who(user).username, channel_id: channel };
      return listeners.get('command')({ ack, command: { ...command, response_url: `${channel}/${user}` } });
    },
    click(user, clicked, control, choice?) {
      const { channel, ts, threadTs: thread_ts, visibleTo, text, blocks } = clicked;
      const action = actionFor(clicked, control, choice);
      const body = {
        user: who(user),
        container: { channel_id: channel, message_ts: ts, thread_ts, is_ephemeral: Boolean(visibleTo) },
        message: visibleTo ? undefined : { ts, thread_ts, text, blocks },
        response_url: `${channel}/${user}/${ts}`,
        trigger_id: user,
      };
      return listeners.get(action.action_id)({ ack, body, action, payload: action });
    },
  };
}

/** The whole bot in one process, on the timeline's clock. Ann and Bob are operators. Pods take `startMs` to start. */
export function botWorld({ startMs = 0, alerts = {}, ...config } = {}) {
  const operators = [{ slackUsers: [ANN, BOB], kubernetesGroups: ['why-pending:platform'] }];
  const settings = { remediation: { operators }, limits: { commandsPerMinute: 1000 }, ...config };
  const base = timeline({ pendingFor: '10s', ...alerts }, settings);
  const { api, workloads, put, objects } = smallCluster(base.services.clock, startMs);
  base.services.cluster.api = api;
  let shown = '';

  async function pass(ms) {
    const step = ms > 120 * SECOND ? 20 * SECOND : SECOND;
    for (let passed = 0; passed < ms; passed += step) {
      const present = JSON.stringify(objects());
      if (present !== shown) base.set(objects());
      shown = present;
      await base.pass(step);
    }
  }

  /** Lets the jobs that an action started run, and gives the messages that are new. */
  async function after(action) {
    const before = base.messages.length;
    await action();
    await pass(2 * SECOND);
    return base.messages.slice(before);
  }

  const { command, click, submit, modals } = people(base);
  return {
    ...base,
    api,
    workloads,
    modals,
    put,
    pass,
    /** These two only hand the work to the queue. */
    send: { command, click },
    ask: (user, text, channel?) => after(() => command(user, text, channel)),
    click: (user, message, control, choice?) => after(() => click(user, message, control, choice)),
    submit: (user, value?) => after(() => submit(user, value)),
    /** As after a restart: only the jobs of commands and fixes are kept. */
    restart() {
      const kept = base.queue.filter(({ name }) => /fix|answer/.test(name));
      base.restart();
      base.queue.push(...kept);
    },
    pendingPods: () => base.services.cluster.pin().snapshot.pendingPods,
    poolOf: (name) => workloads.get(name).object.spec.template.spec.nodeSelector?.pool,
    /** The newest message that matches. */
    find: (pattern) => base.messages.findLast((message) => pattern.test(textOf(message))),
    alertOn: (name) => base.top(CHANNEL).findLast(({ text }) => text.includes(name)),
  };
}
