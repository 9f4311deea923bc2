import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect as dial } from 'node:net';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { connect } from '../../src/cluster/api/client.js';
import { loadCluster } from '../../src/cluster/live/load.js';
import { LiveLookup } from '../../src/cluster/live/lookup.js';
import { answerOnDemand } from '../../src/cluster/live/on-demand.js';
import { watchCluster } from '../../src/cluster/open.js';
import { PERMISSIONS } from '../../src/cluster/permissions.js';
import { PROTOBUF } from '../../src/cluster/wire/protobuf-list.js';
import { diagnose, readingOnce } from '../../src/engine/index.js';
import { slimPod } from '../../src/model/pod.js';
import { podRef, refOf } from '../../src/model/reference.js';
import { startControlPlane } from '../support/control-plane.js';
import { waitingStatus } from '../support/kubelet.js';
import { node, object, pod } from '../support/objects.js';
import { freePort, LOOPBACK, listenOnLoopback } from '../support/ports.js';
import { startProxy } from '../support/proxy.js';
import { refuse, startFront } from './fault-front.js';
import { RICH_PODS } from './rich-pods.js';
import { podPage } from './wire/encode.js';

const RBAC = 'rbac.authorization.k8s.io/v1';
const timing = {
  watchSeconds: 2,
  graceMs: 3000,
  settleMs: 100,
  firstRetryMs: 50,
  longestRetryMs: 400,
  recheckMs: 300,
  refusalGraceMs: 300,
};
let plane;

beforeAll(async () => {
  plane = await startControlPlane({ scheduler: false, controllers: false });
  await plane.admin.apply(node('n1'), RICH_PODS, pod('shop/api'));
  await plane.admin.delete(pod('rich/leaving'), { gracePeriodSeconds: 3600 });
});
afterAll(() => plane?.stop());

async function frontAndConfig() {
  const front = await startFront(plane);
  onTestFinished(front.stop);
  return { front, kubeconfig: plane.kubeconfigFor({ url: front.url }) };
}

function client(kubeconfig = plane.kubeconfig) {
  const api = connect({ kubeconfig });
  onTestFinished(() => api.close());
  return api;
}

function edited(kubeconfig, edit) {
  const config = JSON.parse(readFileSync(kubeconfig, 'utf8'));
  edit({ cluster: config.clusters[0].cluster, user: config.users[0] });
  writeFileSync(kubeconfig, JSON.stringify(config));
  return kubeconfig;
}

async function grant(name, rules) {
  const subjects = [{ kind: 'ServiceAccount', namespace: 'ops', name }];
  const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name };
  await plane.admin.apply(
    object(RBAC, 'ClusterRole', name, { rules }),
    object(RBAC, 'ClusterRoleBinding', name, { roleRef, subjects }),
  );
  return plane.serviceAccountToken('ops', name);
}
const BOT_RULES = PERMISSIONS.map(({ group, resources, verbs }) => ({ apiGroups: [group], resources, verbs }));

function watching(kubeconfig, slower = {}) {
  const cluster = watchCluster({ name: 'test', kubeconfig, timing: { ...timing, ...slower } });
  onTestFinished(() => cluster.stop());
  const read = (look) => () => {
    const { snapshot, release } = cluster.pin();
    const seen = look(snapshot);
    release();
    return seen;
  };
  const holds = (name) => expect.poll(read((snapshot) => Boolean(snapshot.pod('shop', name))));
  return {
    cluster,
    read,
    holds,
    gaps: read(({ gaps }) => gaps),
    staleBecause: (reason) =>
      expect.poll(() => cluster.health()).toMatchObject({ stale: true, reason: expect.stringMatching(reason) }),
    async recoversWith(name) {
      await holds(name).toBe(true);
      await expect
        .poll(() => [cluster.health().stale, cluster.health().reason, read(({ gaps }) => gaps)()])
        .toEqual([false, undefined, []]);
    },
  };
}

describe('the client', () => {
  test('gets the same records from protobuf as from JSON', async () => {
    const { front, kubeconfig } = await frontAndConfig();
    const accepted = [];
    front.intercept = ({ url, headers }) =>
      void (url.startsWith('/api/v1/pods?resourceVersion') && accepted.push(headers.accept));
    const { snapshot } = await loadCluster(client(kubeconfig), { namespace: 'default' });
    expect(accepted).toEqual([expect.stringContaining('protobuf')]);
    expect(snapshot.gaps).toEqual([]);
    const expected = (await plane.admin.pods('rich')).map(slimPod);
    expect(expected).toHaveLength(10);
    for (const {
      footprint: { disks, ...footprint },
      ...record
    } of expected) {
      const decoded = snapshot.pod('rich', record.name);
      expect(decoded).toEqual({ ...record, footprint: { ...footprint, disks: expect.any(Array) } });
      expect(disks).toMatchObject(decoded.footprint.disks);
      for (const { name: _, ...source } of decoded.footprint.disks) expect(Object.values(source)[0]).not.toEqual({});
    }
  });

  test('follows the pages of an older server, and starts again when one has expired', async () => {
    await plane.admin.apply(pod('paged/a'), pod('paged/b'));
    const { front, kubeconfig } = await frontAndConfig();
    let expired = false;
    front.intercept = (incoming, response) => {
      if (incoming.url === '/version') return response.end('{"gitVersion":"v1.32.0"}');
      if (incoming.url.includes('continue=') && !expired) {
        expired = true;
        return refuse(response, 410);
      }
      incoming.url = incoming.url.replace(/(pods\?limit)=\d+/, '$1=2');
      return false;
    };
    const { snapshot } = await loadCluster(client(kubeconfig), { namespace: 'default' });
    expect(expired).toBe(true);
    expect(snapshot.tables.pods.all()).toHaveLength((await plane.admin.pods()).length);
  });

  test('lists in one request, and in compressed pages if that breaks off or the server is far', async () => {
    const { front, kubeconfig } = await frontAndConfig();
    const lists = [];
    front.intercept = ({ url, headers }, response) => {
      // Holding up the front makes every answer slow.
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 30);
      if (
        !url.startsWith('/api/v1/pods') ||
        url.endsWith('limit=1') ||
        lists.push([url, headers['accept-encoding']]) > 1
      )
        return false;
      return response.writeHead(200, { 'content-type': PROTOBUF }).end(podPage(['a', 'b']).subarray(0, -9));
    };
    const { snapshot } = await loadCluster(client(kubeconfig), { namespace: 'default' });
    expect(lists).toEqual([
      ['/api/v1/pods?resourceVersion=0', 'gzip'],
      ['/api/v1/pods?limit=2500', 'gzip'],
    ]);
    expect(snapshot.tables.pods.all()).toHaveLength((await plane.admin.pods()).length);
  });

  test('takes the pods from the watch cache, unless that lags', async () => {
    const { front, kubeconfig } = await frontAndConfig();
    const pagedLists = () => front.seen.filter((line) => line.includes('pods?limit=2500'));
    const names = (snapshot) =>
      snapshot.tables.pods
        .all()
        .map(({ name }) => name)
        .sort();
    const loaded = async () => names((await loadCluster(client(kubeconfig), { namespace: 'default' })).snapshot);
    // This moves storage on, and leaves the pods' version behind.
    await plane.admin.apply(object('v1', 'ConfigMap', 'shop/later'));
    const all = (await plane.admin.pods()).map(({ metadata }) => metadata.name).sort();
    expect(await loaded()).toEqual(all);
    expect(pagedLists()).toEqual([]);

    front.intercept = ({ url }, response) =>
      url === '/api/v1/pods?resourceVersion=0' &&
      response.writeHead(200, { 'content-type': PROTOBUF }).end(podPage(['gone']));
    expect(await loaded()).toEqual(all);
    const { cluster, read } = watching(kubeconfig);
    await cluster.start();
    await expect.poll(read(names)).toEqual(all);
    expect(pagedLists()).toHaveLength(2);
  });

  test('answers for a pod that has a node as from the whole cluster, without listing all pods or nodes', async () => {
    const waiting = (name, on, reason, message) => {
      const created = pod(`demand/${name}`, { on });
      return { ...created, status: waitingStatus(created, reason, message) };
    };
    const pods = [
      waiting('pulling', 'n1', 'ImagePullBackOff', 'Back-off pulling image'),
      waiting('unconfigured', 'n1', 'CreateContainerConfigError', 'configmap "settings" not found'),
      pod('demand/running', { on: 'n1' }),
    ];
    await plane.admin.apply(pods, waiting('stranded', 'n2', 'ContainerCreating'));
    const whole = await loadCluster(client(), { namespace: 'default' });
    const { front, kubeconfig } = await frontAndConfig();
    const api = client(kubeconfig);
    const now = Date.now();
    const ask = (ref) =>
      answerOnDemand(api, readingOnce(new LiveLookup(api)), ref, (source) => diagnose(ref, { ...source, now }));
    for (const ref of pods.map(refOf)) expect(await ask(ref)).toEqual(await diagnose(ref, { ...whole, now }));
    await expect(ask(refOf(pod('demand/runing')))).rejects.toThrow(/the nearest is `demand\/running`/);
    expect(await ask(refOf(pod('shop/api')))).toBeUndefined();
    expect(front.seen.filter((line) => /v1\/(pods|nodes)(\?limit.*)?$/.test(line))).toEqual([]);
    // Its fix puts it on another node, and only the whole cluster can show that it fits there.
    expect(await ask(refOf(pod('demand/stranded')))).toBeUndefined();
  });

  test('takes a list that is too long for unknown', async () => {
    const { front, kubeconfig } = await frontAndConfig();
    const page = JSON.stringify({
      metadata: { continue: 'more' },
      items: [{ metadata: { name: 'x'.repeat(2 ** 20) } }],
    });
    front.intercept = ({ url }, response) => url.includes('/services') && response.end(page);
    const read = await new LiveLookup(client(kubeconfig)).list({ apiVersion: 'v1', kind: 'Service' });
    expect(read.gap).toEqual({ kind: 'Service', problem: 'unavailable', detail: 'there are too many' });
  });

  test('writes by impersonation, with dry runs and preconditions', async () => {
    const api = client();
    const map = object('v1', 'ConfigMap', 'shop/written', { data: { a: '1' } });
    const ref = refOf(map);
    const { metadata } = await api.create(ref, { ...map, metadata: { name: 'written' } });
    const change = [{ op: 'replace', path: '/data/a', value: '2' }];
    expect((await api.patch(ref, change, { dryRun: true })).data.a).toBe('2');
    await api.delete(ref, { uid: metadata.uid, dryRun: true });
    expect((await api.get(ref)).data.a).toBe('1');
    await expect(api.patch(ref, [{ op: 'test', path: '/data/a', value: '9' }])).rejects.toMatchObject({ status: 422 });
    await expect(api.delete(ref, { uid: 'another' })).rejects.toMatchObject({ status: 409 });

    const identity = { user: 'someone', groups: ['g1', 'g2'], extra: { 'slack-user': ['U1'] } };
    const review = { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' };
    const { userInfo } = (await api.as(identity).create({ ...review, name: '' }, review)).status;
    expect(userInfo).toEqual({
      username: 'someone',
      groups: ['g1', 'g2', 'system:authenticated'],
      extra: identity.extra,
    });
    await expect(api.as(identity).patch(ref, change)).rejects.toMatchObject({
      status: 403,
      message: expect.stringContaining('someone'),
    });
    const access = { verb: 'patch', group: '', resource: 'configmaps' };
    expect([await api.can(access), await api.can(access, identity), await api.as(identity).can(access)]).toEqual([
      true,
      false,
      false,
    ]);
    await expect(api.get({ ...ref, name: '../secrets/x' })).rejects.toMatchObject({ status: 404 });
  });

  test('repeats a read after 5xx, and never a write', async () => {
    const { front, kubeconfig } = await frontAndConfig();
    const api = client(kubeconfig);
    const ref = podRef({ namespace: 'shop', name: 'api' });
    let failures = 2;
    front.intercept = ({ url }, response) => url.includes('/pods/') && failures-- > 0 && refuse(response, 503);
    expect((await api.get(ref)).metadata.name).toBe('api');
    failures = 1;
    await expect(api.patch(ref, [])).rejects.toMatchObject({ status: 503 });
    expect(front.seen.filter((line) => line.startsWith('PATCH'))).toHaveLength(1);
  });

  test('reads only the metadata of Secrets, and takes a refusal for unknown', async () => {
    const secret = object('v1', 'Secret', 'shop/db', {
      annotations: { copy: 'hunter2' },
      stringData: { key: 'hunter2' },
    });
    await plane.admin.apply(secret);
    const { lookup } = watching(plane.kubeconfig).cluster;
    const reads = [await lookup.get(refOf(secret)), await lookup.list({ ...refOf(secret) })];
    expect(reads.map(({ status }) => status)).toEqual(['found', 'found']);
    expect(JSON.stringify(reads)).not.toMatch(/hunter2|aHVudGVyMg/);
    const bot = watching(plane.kubeconfigFor({ token: await grant('bot', BOT_RULES) })).cluster;
    expect(await bot.lookup.get(refOf(secret))).toEqual({
      status: 'unknown',
      gap: { kind: 'Secret', namespace: 'shop', problem: 'forbidden' },
    });
  });

  test("goes through the kubeconfig's proxy", async () => {
    let tunnels = 0;
    const proxy = createServer().on('connect', (_, socket) => {
      tunnels++;
      const upstream = dial(plane.port, LOOPBACK, () => socket.write('HTTP/1.1 200 OK\r\n\r\n'));
      socket
        .on('error', () => upstream.destroy())
        .pipe(upstream.on('error', () => socket.destroy()))
        .pipe(socket);
    });
    const url = `http://${LOOPBACK}:${await listenOnLoopback(proxy)}`;
    const api = client(edited(plane.kubeconfigFor({}), ({ cluster }) => Object.assign(cluster, { 'proxy-url': url })));
    expect(await api.version()).toMatch(/^v1\./);
    expect(tunnels).toBe(1);
    api.close();
    await once(proxy.close(), 'close');
  });

  test('names what is wrong with a server in one sentence', async () => {
    const failure = (kubeconfig) =>
      client(kubeconfig)
        .get(podRef({ namespace: 'shop', name: 'api' }))
        .catch(({ message }) => message);
    expect(await failure(plane.kubeconfigFor({ url: `https://${LOOPBACK}:${await freePort()}` }))).toMatch(
      /^The API server at \S+ refused the connection\.$/,
    );
    expect(await failure(plane.kubeconfigFor({ token: 'wrong' }))).toMatch(/rejected the credentials/);
    const distrusting = edited(plane.kubeconfigFor({}), ({ cluster }) => delete cluster['certificate-authority-data']);
    expect(await failure(distrusting)).toMatch(/certificate that the kubeconfig does not trust/);
  });
});

describe('the watch cache', () => {
  test('needs only the listed permissions, reports changes, and keeps a pinned snapshot still', async () => {
    const { cluster, gaps, holds } = watching(plane.kubeconfigFor({ token: await grant('bot', BOT_RULES) }));
    const changes = [];
    cluster.onChange(({ before, after }) => after?.terminating || changes.push([before?.name, after?.name]));
    expect(cluster.health()).toMatchObject({ ready: false, stale: true });
    await cluster.start();
    await expect.poll(gaps).toEqual([]);
    const pinned = cluster.pin();
    await plane.admin.apply({ ...pod('shop/new'), status: undefined });
    await plane.admin.patch(pod('shop/new'), { metadata: { annotations: { unread: 'x' } } });
    await holds('new').toBe(true);
    expect(pinned.snapshot.pod('shop', 'new')).toBeUndefined();
    expect(pinned.snapshot.version.reported).toMatch(/^v1\./);
    await plane.admin.delete(pod('shop/new'));
    await expect
      .poll(() => changes)
      .toEqual([
        [undefined, 'new'],
        ['new', undefined],
      ]);
  });

  test('relists in place after 410, and drops what was deleted meanwhile', async () => {
    await plane.admin.apply(pod('shop/doomed'));
    const { front, kubeconfig } = await frontAndConfig();
    const { cluster, read, holds, recoversWith, staleBecause } = watching(kubeconfig);
    await cluster.start();
    const unchanged = read((snapshot) => snapshot.pod('shop', 'api'));
    const before = unchanged();
    const isPodWatch = ({ url }) => url.startsWith('/api/v1/pods?watch');
    front.intercept = (incoming, response) => isPodWatch(incoming) && refuse(response, 500);
    await staleBecause(/HTTP 500/);
    await plane.admin.delete(pod('shop/doomed'));
    await plane.admin.apply(pod('shop/after-410'));
    front.seen.length = 0;
    front.intercept = (incoming, response) => {
      if (!isPodWatch(incoming)) return false;
      front.intercept = undefined;
      return response.end(`${JSON.stringify({ type: 'ERROR', object: { kind: 'Status', code: 410 } })}\n`);
    };
    await recoversWith('after-410');
    await holds('doomed').toBe(false);
    expect(front.seen).toContainEqual('GET /api/v1/pods?resourceVersion=0');
    expect(unchanged()).toBe(before);
  });

  test.each([
    [429, /overloaded/],
    [503, /HTTP 503/],
  ])('says that it is stale during %i, and recovers', async (status, reason) => {
    const { front, kubeconfig } = await frontAndConfig();
    const { cluster, gaps, recoversWith, staleBecause } = watching(kubeconfig);
    await cluster.start();
    front.intercept = (_, response) => refuse(response, status, { 'retry-after': '1' });
    front.cut();
    await staleBecause(reason);
    expect(gaps()).toContainEqual({ kind: 'Pod', problem: 'stale', detail: expect.stringMatching(/^last heard from/) });
    await plane.admin.apply(pod(`shop/after-${status}`));
    front.intercept = undefined;
    await recoversWith(`after-${status}`);
  });

  test('is not ready until the server answers, and notices a watch that has fallen silent', async () => {
    const proxy = await startProxy(plane.url);
    onTestFinished(proxy.stop);
    await proxy.refuse();
    const { cluster, gaps, recoversWith, staleBecause } = watching(plane.kubeconfigFor({ url: proxy.url }));
    const started = cluster.start();
    await staleBecause(/refused the connection/);
    expect(cluster.health().ready).toBe(false);
    await proxy.restore();
    await started;
    await recoversWith('api');
    proxy.hang();
    await plane.admin.apply(pod('shop/after-silence'));
    await staleBecause(/did not answer in time/);
    await expect.poll(gaps).toContainEqual(expect.objectContaining({ kind: 'Pod', problem: 'stale' }));
    await proxy.restore();
    await recoversWith('after-silence');
  });

  test('takes up a rotated token', async () => {
    const tokenFile = join(plane.folder, 'rotating');
    writeFileSync(tokenFile, await grant('rotating', BOT_RULES));
    const { front, kubeconfig } = await frontAndConfig();
    const { cluster, recoversWith, staleBecause } = watching(
      edited(kubeconfig, ({ user }) => Object.assign(user, { user: { tokenFile } })),
    );
    await cluster.start();
    // The server would go on trusting a revoked token from its cache for ten seconds.
    const revoked = `Bearer ${readFileSync(tokenFile)}`;
    front.intercept = ({ headers }, response) => headers.authorization === revoked && refuse(response, 401);
    front.cut();
    await staleBecause(/rejected the credentials/);
    await plane.admin.apply(pod('shop/after-rotation'));
    writeFileSync(tokenFile, await grant('bot', BOT_RULES));
    await recoversWith('after-rotation');
  });

  test('works without a forbidden kind, and takes it up once it is granted', async () => {
    const without = BOT_RULES.filter(({ resources }) => !resources.includes('priorityclasses'));
    const { cluster, gaps, read } = watching(plane.kubeconfigFor({ token: await grant('limited', without) }));
    await cluster.start();
    await expect.poll(gaps).toEqual([{ kind: 'PriorityClass', problem: 'forbidden' }]);
    expect(cluster.health().stale).toBe(false);
    await grant('limited', BOT_RULES);
    await expect.poll(read(({ gaps, tables }) => [gaps, tables.priorityClasses.get('low')?.value])).toEqual([[], -10]);
  });

  test('keeps its records while a starting server refuses everyone, and drops those of a right that is withdrawn', async () => {
    const { front, kubeconfig } = await frontAndConfig();
    const [patient, hasty] = [
      watching(kubeconfig, { refusalGraceMs: 600_000, recheckMs: 600_000 }),
      watching(kubeconfig),
    ];
    await Promise.all([patient.cluster.start(), hasty.cluster.start()]);
    const nodesOf = ({ read }) =>
      read(({ nodes, gaps }) => [nodes.length, gaps.find(({ kind }) => kind === 'Node')?.problem]);
    front.intercept = (_, response) => refuse(response, 403);
    front.cut();
    await expect.poll(nodesOf(hasty)).toEqual([0, 'forbidden']);
    await expect.poll(nodesOf(patient)).toEqual([1, 'stale']);
    await plane.admin.apply(pod('shop/after-403'));
    front.intercept = undefined;
    for (const each of [patient, hasty]) await each.recoversWith('after-403');
  });

  test.each([
    ['watched', BOT_RULES],
    [
      'unwatched',
      BOT_RULES.map((rule) => (rule.resources.includes('events') ? { ...rule, verbs: ['get', 'list'] } : rule)),
    ],
  ])('shares reads, and follows changes to a pod and its %s events', async (name, rules) => {
    const subject = pod(`shared/${name}`);
    await plane.admin.apply(subject);
    const { front } = await frontAndConfig();
    const { cluster } = watching(plane.kubeconfigFor({ url: front.url, token: await grant(name, rules) }));
    await cluster.start();
    const note = async () => (await cluster.sharedLookup.get(refOf(subject))).value.metadata.annotations?.note;
    const reasons = async () =>
      (await cluster.sharedLookup.events({ namespace: 'shared', name })).value.map(({ reason }) => reason);
    const readsOf = (part) => front.seen.filter((line) => line.includes(part)).length;
    for (let round = 0; round < 5; round++) expect([await note(), await reasons()]).toEqual([undefined, []]);
    expect(readsOf(`/pods/${name}`)).toBe(1);
    await plane.admin.patch(subject, { metadata: { annotations: { note: 'new' } } });
    const about = { reason: 'Seen', involvedObject: refOf(subject) };
    await plane.admin.apply(object('v1', 'Event', `shared/${name}`, about));
    await expect.poll(async () => [await note(), await reasons()]).toEqual(['new', ['Seen']]);
    expect(readsOf('involvedObject') > 0).toBe(name === 'unwatched');
  });

  test('finds a CRD that is installed after it started, and lists it from memory', async () => {
    const { front, kubeconfig } = await frontAndConfig();
    const { cluster } = watching(kubeconfig);
    await cluster.start();
    const pools = () => cluster.lookup.list({ apiVersion: 'karpenter.sh/*', kind: 'NodePool' });
    expect(await pools()).toEqual({ status: 'missing' });
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    const versions = [{ name: 'v1', served: true, storage: true, schema }];
    const spec = {
      group: 'karpenter.sh',
      scope: 'Cluster',
      names: { kind: 'NodePool', plural: 'nodepools' },
      versions,
    };
    await plane.admin.apply(
      object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'nodepools.karpenter.sh', { spec }),
    );
    await plane.admin.apply(object('karpenter.sh/v1', 'NodePool', 'general'));
    await expect
      .poll(pools)
      .toMatchObject({ status: 'found', value: [{ kind: 'NodePool', metadata: { name: 'general' } }] });
    await expect.poll(() => front.seen).toContainEqual(expect.stringContaining('nodepools?watch'));
    front.intercept = ({ url }, response) => url.endsWith('nodepools') && refuse(response, 500);
    await expect.poll(async () => (await pools()).status).toBe('found');
  });

  test('outlives a restart of the API server', async () => {
    const { cluster, recoversWith, staleBecause } = watching(plane.kubeconfig);
    await cluster.start();
    await plane.stopComponent('kube-apiserver');
    await staleBecause(/refused the connection/);
    expect((await cluster.lookup.get(podRef({ namespace: 'shop', name: 'api' }))).status).toBe('unknown');
    await plane.startApiServer();
    await plane.admin.apply(pod('shop/after-restart'));
    await recoversWith('after-restart');
  });
});
