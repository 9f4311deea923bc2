import { setTimeout as sleep } from 'node:timers/promises';
import { startBot } from '../support/bot.js';
import { startControlPlane } from '../support/control-plane.js';
import { startKubelet } from '../support/kubelet.js';
import { deployment, node, pod } from '../support/objects.js';
import { startRedis } from '../support/redis.js';
import { CHANNELS, startSlack } from '../support/slack/stand-in.js';
import { metric, range, residentMiB } from './probes.js';
import { judged, median, mib, table, whole } from './report.js';

const WAVE_MS = 20_000;
/** How many waves a stuck pod or workload lasts. */
const LIFETIME = 3;
/** Growth from the middle third of the run to the last that still counts as flat. */
const TOLERANCE = 1.1;
const COUNT_LASTING_KEYS = `local count = 0
for _, key in ipairs(redis.call('KEYS', '*')) do if redis.call('TTL', key) < 0 then count = count + 1 end end
return count`;

const created = (object) => ({ ...object, status: undefined });
const namespaceOf = (wave) => `team-${Math.floor(wave / 6)}`;

/** Every name is new, namespaces too, so that anything kept by name would pile up. */
const stuckIn = (wave) =>
  [
    ...range(3, (index) => pod(`${namespaceOf(wave)}/pod-${wave}-${index}`, { nodeSelector: { pool: 'absent' } })),
    deployment(`${namespaceOf(wave)}/app-${wave}`, { replicas: 2, requests: { cpu: '64' } }),
  ].map(created);

async function churn({ admin }, slack, wave) {
  await admin.apply(
    stuckIn(wave),
    created(deployment('steady/web', { replicas: 5, image: `example.test/web:${wave}` })),
  );
  if (wave >= LIFETIME) for (const object of stuckIn(wave - LIFETIME)) await admin.delete(object);
  if (wave > 0) await slack.operator.command(`${namespaceOf(wave - 1)}/deploy/app-${wave - 1}`);
}

async function sampleOf(bot, redis) {
  return {
    resident: residentMiB(bot.pid),
    heap: metric(await bot.metrics(), 'nodejs_heap_size_used_bytes') / 2 ** 20,
    keys: Number(await redis.command('DBSIZE')),
    lasting: Number(await redis.command('EVAL', COUNT_LASTING_KEYS, '0')),
    stored: Number(/used_memory:(\d+)/.exec(await redis.command('INFO', 'memory'))[1]) / 2 ** 20,
  };
}

function soakReport(minutes, samples, incidents) {
  const thirds = range(3, (third) => samples.filter((_, index) => Math.floor((3 * index) / samples.length) === third));
  const row = (label, field, format, isJudged = true) => {
    const [first, middle, last] = thirds.map((third) => median(third.map((sample) => sample[field])));
    const verdict = isJudged ? judged(format(last), last <= middle * TOLERANCE) : format(last);
    return [label, isJudged ? 'flat' : '', format(first), format(middle), verdict];
  };
  const head = `Soak of ${minutes} minutes, ${whole(incidents)} incidents; medians`;
  return table(
    [head, 'Goal', 'First third', 'Second', 'Last'],
    [
      row('Resident memory', 'resident', mib),
      row('Heap in use', 'heap', mib),
      row('Redis keys that never expire', 'lasting', whole),
      row('All Redis keys', 'keys', whole, false),
      row('Redis memory', 'stored', (amount) => `${amount.toFixed(1)} MiB`, false),
    ],
  );
}

/** Runs the bot under steady churn, and reports whether its memory and its store level off. */
export async function soak(minutes, note) {
  const [plane, slack, redis] = await Promise.all([
    startControlPlane(),
    startSlack({ patienceMs: 30_000 }),
    startRedis(),
  ]);
  const kubelet = startKubelet(plane.admin);
  let bot;
  try {
    await plane.admin.apply(range(3, (index) => node(`n${index}`)));
    // Incidents are remembered for `reopenWithin`, which has to end well within the run.
    const alerts = { channel: CHANNELS.alerts, pendingFor: '10s', reopenWithin: '1m', digest: { within: '1m' } };
    bot = await startBot({ slack, config: { alerts }, kubeconfig: plane.kubeconfig, redisUrl: redis.url });
    const samples = [];
    const startedAt = Date.now();
    for (let wave = 0; wave * WAVE_MS < minutes * 60_000; wave++) {
      await churn(plane, slack, wave);
      await sleep(Math.max(0, startedAt + (wave + 1) * WAVE_MS - Date.now()));
      samples.push(await sampleOf(bot, redis));
      if (wave % 3 === 2)
        note(JSON.stringify(samples.at(-1), (_, value) => (typeof value === 'number' ? +value.toFixed(1) : value)));
    }
    const kinds = {};
    for (const key of await redis.command('KEYS', '*')) {
      const kind = key.split(':').slice(1, 3).join(':');
      kinds[kind] = (kinds[kind] ?? 0) + 1;
    }
    note(`keys by kind: ${JSON.stringify(kinds)}`);
    return soakReport(minutes, samples, bot.logs().split('incident opened').length - 1);
  } finally {
    kubelet.stop();
    await bot?.kill();
    await Promise.all([slack.stop(), redis.stop(), plane.stop()]);
  }
}
