import { setTimeout as sleep } from 'node:timers/promises';
import { startFront } from '../cluster/fault-front.js';
import { startBot } from '../support/bot.js';
import { startControlPlane } from '../support/control-plane.js';
import { deployment, node } from '../support/objects.js';
import { CHANNELS, startSlack } from '../support/slack/stand-in.js';
import { waitFor } from '../support/wait.js';
import { inParallel, metric, range } from './probes.js';

const WORKLOADS = 50;
const EVENTS = 2000;
const NAMESPACE = 'crowded';
/** The shortest `pendingFor` that leaves routine diagnoses at their usual pace. */
const ROUTINE_SECONDS = 30;
const SHAPES = [{ nodeSelector: { pool: 'absent' } }, { requests: { cpu: '64' } }];

const oldEvent = (index) => ({
  metadata: { name: `earlier-${index}` },
  involvedObject: { apiVersion: 'v1', kind: 'Pod', namespace: NAMESPACE, name: `earlier-${index}` },
  reason: 'Pulled',
  message: `Successfully pulled image "registry.example.test/app:${index}" in ${index} ms`,
  source: { component: 'kubelet' },
});

/** What the bot asks of the API server in one minute, once many workloads are stuck and have been alerted on. */
export async function measureApiLoad(note) {
  const [plane, slack] = await Promise.all([startControlPlane(), startSlack({ patienceMs: 30_000 })]);
  const front = await startFront(plane);
  let bot;
  try {
    const stuck = range(WORKLOADS, (index) => deployment(`${NAMESPACE}/app-${index}`, SHAPES[index % SHAPES.length]));
    await plane.admin.apply(
      node('n1'),
      node('n2'),
      stuck.map((each) => ({ ...each, status: undefined })),
    );
    await inParallel(EVENTS, (index) =>
      plane.admin.request('POST', `/api/v1/namespaces/${NAMESPACE}/events`, oldEvent(index)),
    );
    const config = { alerts: { channel: CHANNELS.alerts, pendingFor: `${ROUTINE_SECONDS}s` } };
    bot = await startBot({ slack, config, kubeconfig: plane.kubeconfigFor({ url: front.url }) });
    const opened = () => bot.logs().split('incident opened').length > WORKLOADS;
    await waitFor('every incident', opened, { timeout: 300_000, interval: 500, detail: bot.logs });
    note('all are alerted on; waiting for a first routine round');
    await sleep((ROUTINE_SECONDS + 15) * 1000);
    const diagnoses = async () => metric(await bot.metrics(), 'why_pending_diagnosis_duration_seconds_count');
    const before = { diagnoses: await diagnoses(), requests: front.seen.length, bytes: front.bytes };
    await sleep(60_000);
    const requests = front.seen.slice(before.requests);
    return {
      workloads: WORKLOADS,
      events: EVENTS,
      requests: requests.length,
      watches: requests.filter((line) => line.includes('watch=')).length,
      bytes: front.bytes - before.bytes,
      diagnoses: (await diagnoses()) - before.diagnoses,
    };
  } finally {
    await bot?.kill();
    await Promise.all([front.stop(), slack.stop(), plane.stop()]);
  }
}
