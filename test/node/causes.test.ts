import { readFileSync, readlinkSync } from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { useRealCluster } from '../support/node/cluster.js';
import { run } from '../support/node/programs.js';
import { BASE_IMAGE, REGISTRY } from '../support/node/registry.js';
import { deployment, HOSTNAME } from '../support/objects.js';
import { bundledBin } from '../support/program.js';
import { waitFor } from '../support/wait.js';
import { IMAGES, NODES, SITUATIONS, type Situation } from './situations.js';

const cluster = useRealCluster(NODES);

function create(namespace: string, { pod, node = 'main', objects = [] }: Partial<Situation>) {
  const shape = { image: BASE_IMAGE, terminationGracePeriodSeconds: 1, nodeSelector: { [HOSTNAME]: node }, ...pod };
  const others = objects.map((object) => ({ ...object, metadata: { ...object.metadata, namespace } }));
  return cluster.admin.apply(others, deployment(`${namespace}/app`, shape));
}

/** What the CLI says of every stuck pod, by namespace. */
async function explainAll() {
  const args = [bundledBin(), 'explain', '-A', '-o', 'json', '--kubeconfig', cluster.plane.kubeconfig];
  const { items } = JSON.parse((await run(process.execPath, args, { maxBuffer: 2 ** 26 })).stdout);
  return new Map(items.map((answer) => [(answer.pod ?? answer.workload).namespace, answer]));
}

function check(answer, { code, says, advice = 'act', fix }: Situation) {
  expect(answer, 'an answer').toBeDefined();
  expect({ code: answer.causes[0]?.code, advice: answer.advice }, answer.summary).toEqual({ code, advice });
  expect(answer.summary.replaceAll('`', '')).toMatch(says);
  if (fix) expect(answer.fixes[0].title.replaceAll('`', '')).toMatch(fix);
}

/** For each situation, the first answer that was right, or else the last one. */
const answers = new Map();

beforeAll(async () => {
  const { admin, registry, nodes } = cluster;
  for (const [name, options] of Object.entries(IMAGES)) registry.publish(name, ...options);
  await nodes['switched-off'].stop();
  await create('ahead', { pod: { image: `${REGISTRY}/stalled/model:2` }, node: 'one-pull-at-a-time' });
  await waitFor('the first pull', async () => {
    const events = await admin.list('v1', 'Event', { namespace: 'ahead', fieldSelector: 'reason=Pulling' });
    // Events are dated to the second, and the queued pull has to be dated later.
    return events.some(({ lastTimestamp }) => Date.now() - Date.parse(lastTimestamp) > 2000);
  });
  for (const [name, situation] of Object.entries(SITUATIONS)) await create(name, situation);

  const open = new Map(Object.entries(SITUATIONS));
  const settle = async () => {
    const latest = await explainAll();
    for (const [name, situation] of open) {
      answers.set(name, latest.get(name));
      try {
        check(latest.get(name), situation);
        open.delete(name);
      } catch {
        // The kubelet may not have come this far. The situation's own test reports what is left.
      }
    }
    return open.size === 0;
  };
  await waitFor('every situation', settle, { timeout: 180_000, interval: 5000 }).catch(console.error);
});

test.each(Object.entries(SITUATIONS))('%s', (name, situation) => check(answers.get(name), situation));

test('a node runs as an unprivileged user, in namespaces of its own', () => {
  const childrenOf = (pid) => readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').trim().split(' ');
  const [first] = childrenOf(cluster.nodes.main.pid);
  const kubelet = childrenOf(first).find((pid) => readFileSync(`/proc/${pid}/comm`, 'utf8') === 'kubelet\n');
  expect(readFileSync(`/proc/${kubelet}/uid_map`, 'utf8')).toMatch(/^\s*0\s+[1-9]/);
  for (const kind of ['mnt', 'pid', 'ipc', 'uts']) {
    expect(readlinkSync(`/proc/${kubelet}/ns/${kind}`)).not.toBe(readlinkSync(`/proc/self/ns/${kind}`));
  }
  const defaultRoute = /^\S+\s+00000000\s/m;
  expect(readFileSync(`/proc/${kubelet}/net/route`, 'utf8')).not.toMatch(defaultRoute);
});
