import { randomUUID } from 'node:crypto';
import { waitingStatus } from '../support/kubelet.js';
import { object } from '../support/objects.js';
import { inParallel } from './probes.js';
import {
  appName,
  appsAmong,
  benchDeployment,
  benchNode,
  boundVolume,
  CASE_NAMESPACE,
  CASES,
  claiming,
  namespaceName,
  namespaceOfApp,
  namespacesAmong,
  nodeName,
  podSuffix,
  REPLICAS,
  runningStatus,
  SHAPES,
  shapeOf,
  ZONES,
} from './shapes.js';

/*
 * Creating 150,000 pods and their statuses through the API takes many minutes. So one workload of each shape is made
 * that way, with the defaults and managedFields that the server adds, and its stored bytes are copied within etcd.
 */

const MODEL = { namespace: namespaceName(9999), node: nodeName(99_999), suffix: podSuffix(9999), zone: 'zone-z' };
const OPERATIONS_PER_TRANSACTION = 128;
const WRITERS = 8;
const HASH = '7d9f8c6b54';
const STORM_REPLICAS = 100;

const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }) => [{ apiVersion, kind, name, uid, controller: true }];

/** A Deployment and its ReplicaSet as their controllers would leave them. Returns them, and how to add a pod. */
async function createWorkload(admin, wanted, readyReplicas) {
  const { replicas, selector } = wanted.spec;
  const status = { replicas, readyReplicas, availableReplicas: readyReplicas };
  const parent = await admin.apply({ ...wanted, status: { ...status, updatedReplicas: replicas } });
  const { namespace, name } = parent.metadata;
  const { spec, metadata } = parent.spec.template;
  const template = { spec, metadata: { ...metadata, labels: { ...metadata.labels, 'pod-template-hash': HASH } } };
  const annotations = { 'deployment.kubernetes.io/revision': '1' };
  const set = await admin.apply({
    apiVersion: 'apps/v1',
    kind: 'ReplicaSet',
    metadata: { namespace, name: `${name}-${HASH}`, annotations, ownerReferences: ownedBy(parent) },
    spec: { replicas, selector, template },
    status,
  });
  const addPod = (suffix, own = {}, podStatus = own.nodeName && runningStatus(template)) =>
    admin.apply({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: {
        ...template.metadata,
        namespace,
        name: `${set.metadata.name}-${suffix}`,
        ownerReferences: ownedBy(set),
      },
      spec: { ...spec, ...own },
      status: podStatus,
    });
  return { parent, set, addPod };
}

async function etcd(plane, method, body) {
  const response = await fetch(`${plane.etcdUrl}/v3/kv/${method}`, { method: 'POST', body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`etcd refused a ${method}: ${await response.text()}`);
  return response.json();
}

const base64 = (text) => Buffer.from(text, 'latin1').toString('base64');

/** Takes an object out of etcd, as a key, bytes and uid to copy from. */
async function takeModel(plane, { kind, metadata: { namespace, name, uid } }) {
  const key = ['/registry', `${kind.toLowerCase()}s`, namespace, name].filter(Boolean).join('/');
  const { prev_kvs } = await etcd(plane, 'deleterange', { key: base64(key), prev_kv: true });
  return { key, uid, bytes: Buffer.from(prev_kvs[0].value, 'base64').toString('latin1') };
}

async function modelOf(plane, shape, index, replicas) {
  const { admin } = plane;
  const app = appName(999_000 + index);
  const stuck = shape === 'oversized';
  const wanted = benchDeployment(MODEL.namespace, app, replicas, SHAPES[shape](app));
  const { parent, set, addPod } = await createWorkload(admin, wanted, stuck ? 0 : replicas);
  const claim = `${app}-${MODEL.suffix}`;
  const refused = { conditions: [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable' }] };
  const perPod = [
    stuck
      ? await addPod(MODEL.suffix, {}, refused)
      : await addPod(MODEL.suffix, { nodeName: MODEL.node, ...(shape === 'volume' && claiming(claim)) }),
  ];
  for (const object of shape === 'volume' ? boundVolume(MODEL.namespace, claim, MODEL.zone) : []) {
    perPod.push(await admin.apply(object));
  }
  const take = (objects) => Promise.all(objects.map((object) => takeModel(plane, object)));
  return { app, replicas, controllers: await take([parent, set]), perPod: await take(perPod) };
}

function* copiesOf(model, app, namespace, nodeOf) {
  const swaps = [
    [model.app, app],
    [MODEL.namespace, namespace],
    ...model.controllers.map(({ uid }) => [uid, randomUUID()]),
  ];
  const swapped = (text, pairs) => pairs.reduce((result, [from, to]) => result.replaceAll(from, to), text);
  const copy = ({ key, bytes, uid }, pairs) => ({ key: swapped(key, pairs), bytes: swapped(bytes, pairs), uid });
  for (const controller of model.controllers) yield copy(controller, swaps);
  const perPod = model.perPod.map((object) => copy(object, swaps));
  for (let replica = 0; replica < model.replicas; replica++) {
    const node = nodeOf(replica);
    const own = [
      [MODEL.suffix, podSuffix(replica)],
      [MODEL.node, nodeName(node)],
      [MODEL.zone, ZONES[node % ZONES.length]],
    ];
    for (const object of perPod) yield copy(object, [...own, [object.uid, randomUUID()]]);
  }
}

async function store(plane, copies, perTransaction) {
  let success = [];
  const flush = async () => {
    await etcd(plane, 'txn', { success });
    success = [];
  };
  for (const { key, bytes } of copies) {
    success.push({ requestPut: { key: base64(key), value: base64(bytes) } });
    if (success.length === perTransaction) await flush();
  }
  await flush();
}

/** Fills a control plane that has no scheduler yet with running pods. Returns how to unleash stuck ones later. */
export async function populate(plane, nodes) {
  const apps = appsAmong(nodes);
  const namespaces = namespacesAmong(nodes);
  const create = (path, body) => plane.admin.request('POST', path, body);
  await inParallel(nodes, (index) => create('/api/v1/nodes', benchNode(index)));
  await inParallel(namespaces, (index) => create('/api/v1/namespaces', { metadata: { name: namespaceName(index) } }));
  await create('/apis/storage.k8s.io/v1/storageclasses', {
    metadata: { name: 'zonal' },
    provisioner: 'disk.csi.example.test',
  });
  const models = {};
  for (const [index, shape] of Object.keys(SHAPES).entries()) {
    models[shape] = await modelOf(plane, shape, index, shape === 'oversized' ? STORM_REPLICAS : REPLICAS);
  }
  function* workloads(first, count, modelFor) {
    for (let app = first; app < first + count; app++) {
      const nodeOf = (replica) => (app * REPLICAS + replica) % nodes;
      yield* copiesOf(modelFor(app), appName(app), namespaceOfApp(app, nodes), nodeOf);
    }
  }
  await plane.stopComponent('kube-apiserver');
  await store(
    plane,
    workloads(0, apps, (app) => models[shapeOf(app)]),
    OPERATIONS_PER_TRANSACTION,
  );
  await plane.startApiServer();
  return (pods) => {
    const stuck = workloads(apps, Math.ceil(pods / STORM_REPLICAS), () => models.oversized);
    // One object to a revision, as the API server writes them: a watch that resumes within a revision misses its rest.
    return inParallel(WRITERS, () => store(plane, stuck, 1));
  };
}

/** Gives each team a quota with room to spare, as its controller would have counted it, and a LimitRange. */
export function limitNamespaces({ admin }, nodes) {
  const share = (pods) => ({
    pods: `${pods}`,
    'requests.cpu': `${pods * 250}m`,
    'requests.memory': `${pods * 512}Mi`,
    'limits.memory': `${pods * 2}Gi`,
  });
  const pods = Math.ceil(appsAmong(nodes) / namespacesAmong(nodes)) * REPLICAS;
  const [hard, used] = [share(2 * pods), share(pods)];
  return inParallel(namespacesAmong(nodes), (index) => {
    const id = `${namespaceName(index)}/team`;
    return admin.apply(
      object('v1', 'ResourceQuota', id, { spec: { hard }, status: { hard, used } }),
      object('v1', 'LimitRange', id, { spec: { limits: [{ type: 'Container', max: { memory: '8Gi' } }] } }),
    );
  });
}

/**
 * Creates the cases through the API, for the real scheduler to refuse. Returns a stuck pod's name for each, that of a
 * pod that is starting on its node, and how to have one more pod of each refused and removed.
 */
export async function createCases({ admin }) {
  await admin.apply(boundVolume(CASE_NAMESPACE, 'stranded', 'zone-x'));
  const isRefused = ({ status }) => status.conditions?.some(({ reason }) => reason === 'Unschedulable');
  const pods = {};
  const makers = [];
  for (const [name, { shape, running, stuck }] of Object.entries(CASES)) {
    const wanted = benchDeployment(CASE_NAMESPACE, name, running + stuck, shape);
    const { addPod } = await createWorkload(admin, wanted, running);
    const addStuck = async (index) => admin.waitFor(await addPod(podSuffix(index)), isRefused, { timeout: 600_000 });
    for (let index = 0; index < running; index++) await addPod(podSuffix(index), { nodeName: nodeName(index) });
    for (let index = running; index < running + stuck; index++) pods[name] = (await addStuck(index)).metadata.name;
    makers.push(addStuck);
  }
  const starting = await createWorkload(admin, benchDeployment(CASE_NAMESPACE, 'starting', 1), 0);
  const creating = waitingStatus(starting.set.spec.template, 'ContainerCreating');
  const assigned = (await starting.addPod(podSuffix(0), { nodeName: nodeName(0) }, creating)).metadata.name;
  async function tryEachAgain(round) {
    for (const addStuck of makers) await admin.delete(await addStuck(1000 + round));
  }
  return { cases: pods, assigned, tryEachAgain };
}
