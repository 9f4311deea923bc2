import { readFileSync, readlinkSync } from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { connect } from '../../src/cluster/api/client.js';
import { loadCluster } from '../../src/cluster/live/load.js';
import { diagnose } from '../../src/engine/index.js';
import { useRealCluster } from '../support/node/cluster.js';
import { BASE_IMAGE, REGISTRY } from '../support/node/registry.js';
import { deployment, HOSTNAME } from '../support/objects.js';
import { waitFor } from '../support/wait.js';
import { IMAGES, NODES, SITUATIONS, type Situation } from './situations.js';

const cluster = useRealCluster(NODES);

/** For each situation, the first answer that was right, or else the last one. */
const answers = new Map();

function create(namespace: string, { pod, node = 'main', objects = [], controller = deployment }: Partial<Situation>) {
  const shape = { image: BASE_IMAGE, terminationGracePeriodSeconds: 1, nodeSelector: { [HOSTNAME]: node }, ...pod };
  const others = objects.map((object) => ({ ...object, metadata: { ...object.metadata, namespace } }));
  return cluster.admin.apply(others, controller(`${namespace}/app`, shape));
}

/** The answer about the workload in each of these namespaces, from one read of the cluster. */
async function explainAll(namespaces: string[]) {
  const client = connect({ kubeconfig: cluster.plane.kubeconfig });
  try {
    const sources = { ...(await loadCluster(client, { namespace: 'default' })), now: Date.now() };
    for (const namespace of namespaces) {
      const [{ kind }] = sources.snapshot.tables.workloads.by('namespace', namespace).filter(({ owner }) => !owner);
      answers.set(namespace, await diagnose({ kind, namespace, name: 'app' }, sources));
    }
  } finally {
    client.close();
  }
}

function check(answer, { code, says, isPatient, fix }: Situation) {
  expect(answer, 'an answer').toBeDefined();
  expect(answer.causes[0]?.code, answer.summary).toBe(code);
  if (!isPatient) expect(answer.advice, answer.summary).toBe('act');
  expect(answer.summary.replaceAll('`', '')).toMatch(says);
  if (!fix) return;
  expect(answer.fixes[0].title.replaceAll('`', '')).toMatch(fix);
  expect(answer.fixes[0].proof, answer.fixes[0].outcome).toBe('modelled');
}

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
    await explainAll([...open.keys()]);
    for (const [name, situation] of open) {
      try {
        check(answers.get(name), situation);
        open.delete(name);
      } catch {
        // The kubelet may not have come this far. The situation's own test reports what is left.
      }
    }
    return open.size === 0;
  };
  await waitFor('every situation', settle, { timeout: 300_000, interval: 5000 }).catch(console.error);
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
