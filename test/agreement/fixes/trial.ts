import { setTimeout as sleep } from 'node:timers/promises';
import { sourceFromObjects } from '../../../src/cluster/saved/source.js';
import { diagnose } from '../../../src/engine/pipeline/diagnose.js';
import { object } from '../../support/objects.js';
import { waitFor } from '../../support/wait.js';
import { chooseFaults } from './faults.js';
import { randomScenario, SCENARIO_LABEL, specOf } from './scenario.js';

/** Longer than the scheduler's back-off, so that a cluster this quiet has nothing left to try. */
const QUIET = 2500;
/** A controller that a quota has refused backs off for long, and the quota is recounted every five minutes. */
const GIVE_UP = 330_000;
const GIVE_UP_WITHOUT_QUOTAS = 60_000;

const NAMESPACED = [
  ...['Pod', 'LimitRange', 'ResourceQuota', 'Event', 'PersistentVolumeClaim', 'ServiceAccount'].map((kind) => [
    'v1',
    kind,
  ]),
  ...['Deployment', 'ReplicaSet', 'StatefulSet', 'DaemonSet', 'ControllerRevision'].map((kind) => ['apps/v1', kind]),
];

/** Whether the workload has all its pods, of its present template, bound and running. */
function isWhole({ kind, metadata, spec, status }, pods) {
  if (!pods.every((pod) => pod.spec.nodeName && pod.status.phase === 'Running' && !pod.metadata.deletionTimestamp))
    return false;
  if (kind === 'Pod') return true;
  if (status.observedGeneration !== metadata.generation) return false;
  const wanted = spec.replicas ?? status.desiredNumberScheduled;
  const updated =
    spec.updateStrategy?.type === 'OnDelete' ? wanted : (status.updatedReplicas ?? status.updatedNumberScheduled);
  return pods.length === wanted && updated === wanted;
}

/** Resolves true once the workload is whole, or false once it has been stuck and unchanged for `patience`. */
async function becomesWhole(admin, workload, patience) {
  for (let last, since; ; await sleep(250)) {
    const [live, pods] = await Promise.all([admin.get(workload), admin.pods(workload.metadata.namespace, 'app=app')]);
    if (isWhole(live, pods)) return true;
    const state = JSON.stringify([
      live.metadata.generation,
      pods.map(({ metadata, spec }) => [metadata.uid, spec.nodeName]),
    ]);
    const isJudged = pods.every(({ spec, status }) => (spec.nodeName ? status.phase === 'Running' : status.conditions));
    if (state !== last || !isJudged) [last, since] = [state, Date.now()];
    if (Date.now() - since > patience) return false;
  }
}

/** The engine is shown the real objects of this scenario alone. */
async function sourcesOf(admin, id, version) {
  const lists = await Promise.all([
    admin.list('v1', 'Node', { labelSelector: `${SCENARIO_LABEL}=${id}` }),
    admin.list('v1', 'PersistentVolume', { labelSelector: `${SCENARIO_LABEL}=${id}` }),
    admin
      .list('v1', 'Event', { namespace: 'default' })
      .then((events) => events.filter(({ involvedObject }) => involvedObject.name.startsWith(`${id}-`))),
    admin.list('v1', 'Namespace', { fieldSelector: `metadata.name=${id}` }),
    admin.list('scheduling.k8s.io/v1', 'PriorityClass'),
    admin.list('coordination.k8s.io/v1', 'Lease', { namespace: 'kube-system' }),
    ...NAMESPACED.map(([apiVersion, kind]) => admin.list(apiVersion, kind, { namespace: id })),
  ]);
  return { ...sourceFromObjects(lists.flat(), { version }), now: Date.now() };
}

async function carryOut(admin, steps) {
  for (const step of steps) {
    const { target } = step;
    if (step.verb === 'create') await admin.apply(step.body);
    if (step.verb === 'delete') await admin.delete(target);
    // A claim outlives its deletion for as long as its finalizer stays.
    if (step.verb === 'delete' && target.kind !== 'Pod')
      await waitFor('the deletion', async () => !(await admin.get(target)));
    if (step.verb !== 'patch') continue;
    await admin.patch(target, step.body, { subresource: target.subresource });
    await admin.waitFor(
      target,
      ({ metadata, status }) => target.apiVersion !== 'apps/v1' || status.observedGeneration === metadata.generation,
    );
  }
}

/** Replaces the spec whole: a merge would keep the fields that are meant to go. */
async function setSpecs(admin, { nodes, workload }) {
  for (const { metadata, spec } of nodes) {
    await admin.patch(
      { apiVersion: 'v1', kind: 'Node', name: metadata.name },
      { spec: { taints: spec.taints, unschedulable: spec.unschedulable ?? false } },
    );
  }
  if (workload.kind !== 'Pod') return admin.patch(workload, [{ op: 'replace', path: '/spec', value: workload.spec }]);
  await admin.delete(workload, { gracePeriodSeconds: 0 });
  await admin.apply(workload);
}

/** A cure that is independent of the engine: undo the faults, keep the replicas, and let any old pod go first. */
async function undoFaults(admin, healthy, broken) {
  const { workload } = healthy;
  if (workload.spec.replicas) workload.spec.replicas = broken.workload.spec.replicas;
  if (workload.kind === 'Deployment') workload.spec.strategy = { type: 'Recreate' };
  if (workload.kind === 'StatefulSet')
    workload.spec.updateStrategy = { type: 'RollingUpdate', rollingUpdate: { partition: 0 } };
  if (workload.kind === 'DaemonSet') specOf(workload).priorityClassName = 'system-node-critical';
  await setSpecs(admin, healthy);
  if (workload.kind !== 'StatefulSet') return;
  await admin.waitFor(workload, ({ metadata, status }) => status.observedGeneration === metadata.generation);
  for (const pod of await admin.pods(healthy.id, 'app=app')) if (!pod.spec.nodeName) await admin.delete(pod);
}

async function build(admin, { id, nodes, policies, others, objects, workload }) {
  const annotations = { 'scheduler.alpha.kubernetes.io/node-selector': `${SCENARIO_LABEL}=${id}` };
  await admin.apply(object('v1', 'Namespace', id, { annotations }), nodes, others, objects);
  for (const other of others.filter(({ kind }) => kind === 'Deployment')) {
    await admin.waitFor(other, ({ status }) => status.readyReplicas);
  }
  for (const policy of policies) {
    await admin.apply(policy);
    if (policy.kind === 'ResourceQuota') await admin.waitFor(policy, ({ status }) => status.used);
  }
  // A quota may refuse a bare pod outright, which leaves nothing to diagnose.
  return admin.apply(workload).catch((error) => (error.status === 403 ? undefined : Promise.reject(error)));
}

/** As the pod garbage collector would, only sooner. */
async function removeNodes(admin, { id, lost = [] }) {
  await Promise.all(lost.map((node) => admin.delete(node)));
  const isLost = ({ spec }) => lost.some(({ metadata }) => metadata.name === spec.nodeName);
  for (const pod of (await admin.pods(id)).filter(isLost)) await admin.delete(pod, { gracePeriodSeconds: 0 });
}

async function tearDown(admin, { id, nodes, workload, others }) {
  await Promise.all([workload, ...others].map((owner) => admin.delete(owner)));
  await admin.request('DELETE', `/api/v1/namespaces/${id}/pods?gracePeriodSeconds=0`);
  await Promise.all(nodes.map((node) => admin.delete(node)));
}

async function judge(admin, healthy, broken, random, { version, quick }) {
  const { id, workload } = broken;
  const diagnosis = await diagnose(
    { kind: workload.kind, namespace: id, name: 'app' },
    await sourcesOf(admin, id, version),
  );
  const simulated = diagnosis.fixes.filter(({ proof }) => proof === 'simulated');
  const applicable = simulated.filter(({ steps }) => steps.length > 0);
  const facts = { causes: diagnosis.causes.map(({ code }) => code), summary: diagnosis.summary };
  if (broken.lost) {
    const editsTemplate = ({ verb, body }) =>
      verb === 'patch' && body.some(({ op, path }) => op !== 'test' && path.startsWith('/spec/template'));
    const change = diagnosis.fixes.find(({ steps }) => steps.some(editsTemplate));
    return { ...facts, fix: change?.title, detail: facts.summary, outcome: change ? 'moved' : 'kept' };
  }
  if (applicable.length === 0) {
    if (simulated.length > 0) return { ...facts, outcome: 'by hand' };
    if (diagnosis.fixes.some(({ proof }) => proof === 'modelled')) return { ...facts, outcome: 'modelled' };
    await undoFaults(admin, healthy, broken);
    return { ...facts, outcome: (await becomesWhole(admin, workload, 2 * QUIET)) ? 'missed' : 'incurable' };
  }
  const fix = random.pick(...applicable);
  const refusal = await carryOut(admin, fix.steps).catch((error) => error.message);
  if (!refusal && (await becomesWhole(admin, workload, quick ? GIVE_UP_WITHOUT_QUOTAS : GIVE_UP)))
    return { ...facts, fix: fix.title, outcome: 'cured' };
  const quotas = (await admin.list('v1', 'ResourceQuota', { namespace: id })).map(({ status }) => status);
  const pods = (await admin.pods(id)).map(({ metadata, spec, status }) => [
    metadata.name,
    spec.nodeName ?? status.conditions?.[0]?.message,
  ]);
  return {
    ...facts,
    fix: fix.title,
    outcome: 'failed',
    detail: { refusal, promised: fix.outcome, quotas, pods, workload: workload.spec },
  };
}

/** Builds one random scenario, breaks it, and applies any one of the fixes marked simulated. Undefined if it did not get stuck. */
export async function runTrial(admin, id, random, { version, quick }) {
  const healthy = randomScenario(id, random);
  const faults = chooseFaults(healthy, random);
  for (const fault of faults) fault.prepare?.(healthy, random);
  const broken = structuredClone(healthy);
  for (const fault of faults) fault.inject(broken, random);
  if (quick && broken.policies.some(({ kind }) => kind === 'ResourceQuota')) return undefined;
  const mayUpdate = healthy.workload.kind !== 'Pod' && !faults.some(({ atBirth }) => atBirth);
  const isUpdate = mayUpdate && (random.chance(0.5) || faults.some(({ later }) => later));
  try {
    if (!(await build(admin, isUpdate ? healthy : broken))) return undefined;
    if (isUpdate) {
      if (!(await becomesWhole(admin, healthy.workload, QUIET))) return undefined;
      await removeNodes(admin, broken);
      await setSpecs(admin, broken);
    }
    if (await becomesWhole(admin, broken.workload, QUIET)) return undefined;
    const result = await judge(admin, healthy, broken, random, { version, quick });
    return { id, kind: broken.workload.kind, faults: faults.map(({ name }) => name), isUpdate, ...result };
  } finally {
    await tearDown(admin, { ...broken, nodes: [...broken.nodes, ...(broken.lost ?? [])] });
  }
}
