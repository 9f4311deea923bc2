import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { binary } from '../support/binaries.js';
import { launchBot } from '../support/bot.js';
import { SCHEDULER_LEASE, startControlPlane } from '../support/control-plane.js';
import { ZONE } from '../support/objects.js';
import { bundledBin } from '../support/program.js';
import { startRedis } from '../support/redis.js';
import { CHANNELS, startSlack, textOf } from '../support/slack/stand-in.js';
import { waitFor } from '../support/wait.js';
import { createCases, limitNamespaces, populate } from './populate.js';
import { metric, peakMiB, runAlone } from './probes.js';
import { CASE_NAMESPACE, PODS_PER_NODE, ZONES } from './shapes.js';

const PATIENT = { timeout: 900_000 };
/** On a small machine, kubectl's one list of every pod outlasts the API server's usual minute. */
const LONG_REQUESTS = '--request-timeout=10m';
const COLD_RUNS = 3;
const QUESTIONS = 20;
const SCHEDULER_ROUNDS = 3;
const ACK_EVERY_MS = 50;
const STORM_PODS_PER_NODE = 2;

async function timed(task) {
  const start = performance.now();
  await task();
  return performance.now() - start;
}

async function repeated(times, task) {
  const samples = [];
  for (let run = 0; run < times; run++) samples.push(await task(run));
  return samples;
}

function timedCommand(plane, [program, ...args]) {
  return timed(async () => {
    const env = { HOME: plane.folder, KUBECONFIG: plane.kubeconfig };
    const [code] = await once(spawn(program, args, { env, stdio: ['ignore', 'ignore', 'inherit'] }), 'close');
    if (code !== 0) throw new Error(`${program} ${args.join(' ')} exited with ${code}.`);
  });
}

const diagnosedPods = (text) =>
  metric(text, 'why_pending_stuck_pods') - metric(text, 'why_pending_stuck_pods', 'cause="undiagnosed"');

/** Sends a command at a steady pace, whether or not the last was acknowledged, until `phase` is over. */
async function acksDuring(slack, phase) {
  const acks = [];
  const ask = () => acks.push(slack.developer.command('help').then(({ ackMs }) => ackMs));
  const timer = setInterval(ask, ACK_EVERY_MS);
  ask();
  await phase.finally(() => clearInterval(timer));
  return Promise.all(acks);
}

/** Posts are paced in each channel, so each question has its own. */
async function timeToAnswer(slack, pod, run) {
  const channel = slack.workspace.addChannel(`C0BENCH${1000 + run}`);
  const took = await timed(async () => {
    await slack.operator.command(`${CASE_NAMESPACE}/${pod}`, channel);
    await waitFor('the answer', () => slack.messages(channel).length > 0, { interval: 1, detail: slack.transcript });
  });
  // The detail follows in the thread, and is no part of the next question.
  await sleep(300);
  return took;
}

function timeToForecastLoss(slack, zone) {
  const channel = slack.workspace.addChannel(`C0BENCHLOSS${zone}`);
  return timed(async () => {
    await slack.operator.command(`lose ${ZONE}=${ZONES[zone]}`, channel);
    const isPosted = () => slack.messages(channel).some((message) => /Would move, and fit/.test(textOf(message)));
    await waitFor('the forecast', isPosted, { ...PATIENT, interval: 10, detail: slack.transcript });
  });
}

/** The scheduler's first attempts take seconds, while it builds its own snapshot, so they are left out. */
async function warmAttempt(plane, tryEachAgain) {
  async function totals() {
    const text = await plane.schedulerMetrics();
    return ['sum', 'count'].map((part) => metric(text, `scheduler_scheduling_algorithm_duration_seconds_${part}`));
  }
  const [coldSum, coldCount] = await totals();
  await repeated(SCHEDULER_ROUNDS, tryEachAgain);
  const [sum, count] = await totals();
  return ((sum - coldSum) / (count - coldCount)) * 1000;
}

/** Its 4 GiB are needed for what follows. Its Lease is made to last, so that the diagnoses do not find it down. */
async function retireScheduler(plane) {
  await plane.stopComponent('kube-scheduler');
  await plane.admin.patch(SCHEDULER_LEASE, { spec: { leaseDurationSeconds: 86_400 } });
}

/** A restarted API server has forgotten its history, so the bot gets 410 and must list everything again. */
async function acksDuringRelist(plane, slack, bot) {
  const recoveries = () => bot.logs().split('The cache is current').length;
  const before = recoveries();
  await plane.stopComponent('kube-apiserver');
  const moveOn = { method: 'POST', body: JSON.stringify({ key: btoa('/bench'), value: btoa('relist') }) };
  await fetch(`${plane.etcdUrl}/v3/kv/put`, moveOn);
  const relisted = plane.startApiServer().then(() => waitFor('the relist', () => recoveries() > before, PATIENT));
  const acks = await acksDuring(slack, relisted);
  const served = await plane.admin.request('GET', '/metrics');
  if (!metric(served, 'apiserver_request_total', 'verb="LIST"', 'resource="pods"', 'code="200"')) {
    throw new Error('The bot did not list the pods again.');
  }
  return acks;
}

async function measureBot(plane, { nodes, pods, storm, stormPods, timeRawList }, note) {
  const [slack, redis] = await Promise.all([startSlack({ patienceMs: 30_000 }), startRedis()]);
  const config = { alerts: { channel: CHANNELS.team, pendingFor: '1s' }, limits: { commandsPerMinute: 10_000 } };
  const start = performance.now();
  const bot = await launchBot({ slack, config, kubeconfig: plane.kubeconfig, redisUrl: redis.url });
  try {
    const isReady = async () => (await fetch(`${bot.url}/readyz`)).ok;
    const ready = waitFor('the bot', isReady, { ...PATIENT, interval: 25, detail: bot.logs }).then(
      () => performance.now() - start,
    );
    await Promise.race([ready, waitFor('the socket', () => slack.delivery.socketCount, { interval: 5 })]);
    const acks = { 'start-up': await acksDuring(slack, ready) };
    await waitFor('the first alerts', () => slack.messages(config.alerts.channel).length > 0, PATIENT);
    await sleep(3000);
    note(`ready, at a peak of ${Math.round(peakMiB(bot.pid))} MiB; asking`);
    const answer = await repeated(QUESTIONS, (run) => timeToAnswer(slack, pods[run % pods.length], run));
    note(`at a peak of ${Math.round(peakMiB(bot.pid))} MiB; kubectl's list, then relisting`);
    // It leaves the API server gigabytes of garbage, which would slow whatever came next but for the restart.
    const raw = await timeRawList();
    acks.relist = await acksDuringRelist(plane, slack, bot);
    const peak = peakMiB(bot.pid);
    note('the loss of a zone');
    const loss = timeToForecastLoss(slack, 0);
    acks.loss = await acksDuring(slack, loss);
    await limitNamespaces(plane, nodes);
    const limitedLoss = timeToForecastLoss(slack, 1);
    acks.loss.push(...(await acksDuring(slack, limitedLoss)));
    note(`a storm of ${stormPods} stuck pods`);
    const counted = () =>
      waitFor('the storm to be diagnosed', async () => diagnosedPods(await bot.metrics()) >= stormPods, {
        ...PATIENT,
        interval: 1000,
      });
    acks.storm = await acksDuring(slack, storm(stormPods).then(counted));
    return {
      raw,
      ready: await ready,
      answer,
      loss: await loss,
      limitedLoss: await limitedLoss,
      acks,
      peak,
      peakInStorm: peakMiB(bot.pid),
    };
  } finally {
    await bot.kill();
    await Promise.all([slack.stop(), redis.stop()]);
  }
}

/** Every figure for one size of cluster, in milliseconds and MiB. Nothing is timed until `otherWork` is over. */
export async function measureSpeed(nodes, note, otherWork) {
  bundledBin();
  const kubectl = await binary('kubectl');
  const plane = await startControlPlane({ scheduler: false, controllers: false, apiserverFlags: [LONG_REQUESTS] });
  try {
    note('loading');
    const storm = await populate(plane, nodes);
    await plane.startScheduler();
    const { cases, assigned, tryEachAgain } = await createCases(plane);
    const pods = Object.values(cases);
    await otherWork;
    const schedulerAttempt = await warmAttempt(plane, tryEachAgain);
    await retireScheduler(plane);
    note('kubectl and the CLI');
    const explain = (pod) =>
      timedCommand(plane, [process.execPath, bundledBin(), 'explain', `${CASE_NAMESPACE}/${pod}`]);
    const cli = await repeated(COLD_RUNS, () => explain(pods[0]));
    const cliAssigned = await repeated(COLD_RUNS, () => explain(assigned));
    const describe = await repeated(QUESTIONS, (run) =>
      timedCommand(plane, [kubectl, 'describe', 'pod', '-n', CASE_NAMESPACE, pods[run % pods.length]]),
    );
    note('warm diagnoses');
    const diagnoses = await runAlone('warm-diagnosis.ts', plane.kubeconfig, JSON.stringify(cases));
    const release = await runAlone('warm-release.ts', plane.kubeconfig, String(nodes));
    note('the bot');
    const timeRawList = () =>
      repeated(nodes > 1000 ? 1 : COLD_RUNS, () => timedCommand(plane, [kubectl, 'get', '--raw', '/api/v1/pods']));
    const stormPods = nodes * STORM_PODS_PER_NODE;
    return {
      nodes,
      pods: nodes * PODS_PER_NODE,
      stormPods,
      version: (await plane.admin.request('GET', '/version')).gitVersion,
      schedulerAttempt,
      cli,
      cliAssigned,
      describe,
      diagnoses,
      release,
      ...(await measureBot(plane, { nodes, pods, storm, stormPods, timeRawList }, note)),
    };
  } finally {
    await plane.stop();
  }
}
