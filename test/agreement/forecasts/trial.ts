import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { readReleaseFiles } from '../../../src/cluster/saved/release.js';
import { sourceFromObjects } from '../../../src/cluster/saved/source.js';
import { forecast, renderForecast } from '../../../src/engine/index.js';
import { object } from '../../support/objects.js';
import { SCENARIO_LABEL } from '../fixes/scenario.js';
import { QUIET } from './observer.js';

/** A controller that a quota has refused backs off for longer each time. */
const QUIET_UNDER_QUOTA = 6000;
/** How long a workload that was said to fit may stand still. */
const GIVE_UP = 60_000;

const NAMESPACED = [
  ...['Pod', 'LimitRange', 'ResourceQuota', 'ServiceAccount', 'PersistentVolumeClaim'].map((kind) => ['v1', kind]),
  ...['Deployment', 'ReplicaSet', 'StatefulSet', 'DaemonSet', 'ControllerRevision'].map((kind) => ['apps/v1', kind]),
  ['batch/v1', 'Job'],
  ['policy/v1', 'PodDisruptionBudget'],
];

/** As its author would write it. */
function asManifest({ metadata: { uid, creationTimestamp, ...metadata }, ...rest }) {
  return JSON.parse(JSON.stringify({ ...rest, metadata }));
}

/** As `kubectl apply` would have left it, which saves starting that program. */
function asApplied(written) {
  const manifest = asManifest(written);
  const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(manifest) };
  return { ...manifest, metadata: { ...manifest.metadata, annotations } };
}

/** The engine is shown the real objects of this scenario alone. */
async function sourcesOf({ admin, version, common }, id) {
  const [nodes, namespaces, ...lists] = await Promise.all([
    admin.list('v1', 'Node', { labelSelector: `${SCENARIO_LABEL}=${id}` }),
    admin.list('v1', 'Namespace', { fieldSelector: `metadata.name=${id}` }),
    admin.list('v1', 'PersistentVolume', { labelSelector: `${SCENARIO_LABEL}=${id}` }),
    ...NAMESPACED.map(([apiVersion, kind]) => admin.list(apiVersion, kind, { namespace: id })),
  ]);
  const provisioned = lists
    .flat()
    .flatMap(({ spec }) => (spec?.volumeName?.startsWith('pvc-') ? [spec.volumeName] : []));
  const volumes = await Promise.all(
    provisioned.map((name) => admin.get({ apiVersion: 'v1', kind: 'PersistentVolume', name })),
  );
  const objects = [common, nodes, namespaces, volumes, ...lists].flat();
  return { ...sourceFromObjects(objects, { version }), now: Date.now() };
}

function kubectlApply({ kubectl, plane }, manifests) {
  const flags = ['--validate=false', '--openapi-patch=false', `--cache-dir=${join(plane.folder, 'kubectl')}`];
  const args = ['apply', '-f', '-', `--kubeconfig=${plane.kubeconfig}`, ...flags];
  // It fails where a bare pod is refused, which is one of the outcomes to foresee.
  return new Promise((resolve, reject) => {
    const child = execFile(kubectl, args, { env: {} }, (error, _, stderr) =>
      error && !/Error from server/.test(stderr) ? reject(error) : resolve(stderr),
    );
    child.stdin.end(manifests.map((manifest) => JSON.stringify(manifest)).join('\n'));
  });
}

async function build({ admin, observer }, { id, nodes, support, workloads }) {
  const annotations = { 'scheduler.alpha.kubernetes.io/node-selector': `${SCENARIO_LABEL}=${id}` };
  await admin.apply(object('v1', 'Namespace', id, { annotations }), nodes, support, workloads.map(asApplied));
  await observer.settle(id, { isDone: () => workloads.every((workload) => observer.isWhole(workload)) });
}

async function tearDown({ admin }, { id, nodes, workloads, release }) {
  await Promise.all([...workloads, ...(release?.workloads ?? [])].map((workload) => admin.delete(workload)));
  await admin.request('DELETE', `/api/v1/namespaces/${id}/pods?gracePeriodSeconds=0`);
  await Promise.all(nodes.map((node) => admin.delete(node)));
}

/** Applies the policies first, as Helm does. Gives the workloads, each with the generation that it has now. */
async function carryOutRelease(rig, { release: { support, workloads } }) {
  const { admin } = rig;
  for (const each of support) {
    await admin.apply(each);
    if (each.kind === 'ResourceQuota') await admin.waitFor(each, ({ status }) => status.used);
  }
  await kubectlApply(rig, workloads.map(asManifest));
  const generations = await Promise.all(workloads.map(async (each) => (await admin.get(each))?.metadata.generation));
  return { written: workloads.map((each, index) => ({ ...each, generation: generations[index] })) };
}

async function carryOutDisruption({ admin, observer }, { id, verb, targets }) {
  const avoiding = targets.map(({ metadata }) => metadata.name);
  const pods = observer.all(id, 'Pod').filter(({ spec }) => avoiding.includes(spec.nodeName));
  if (verb === 'lose') {
    await Promise.all(targets.map((node) => admin.delete(node)));
    // As the pod garbage collector does once their node is gone, which takes it a minute.
    await Promise.all(pods.map((pod) => admin.delete(pod, { gracePeriodSeconds: 0 })));
    return { avoiding };
  }
  for (const node of targets) await admin.patch(node, { spec: { unschedulable: true } });
  for (const node of targets)
    await admin.waitFor(node, ({ spec }) => spec.taints?.some(({ key }) => key.endsWith('/unschedulable')));
  const left = new Set(pods.filter(({ metadata }) => metadata.ownerReferences?.[0].kind !== 'DaemonSet'));
  const evict = async (pod) => {
    const { name, uid } = pod.metadata;
    const eviction = {
      apiVersion: 'policy/v1',
      kind: 'Eviction',
      metadata: { name },
      deleteOptions: { preconditions: { uid } },
    };
    const status = await admin.request('POST', `/api/v1/namespaces/${id}/pods/${name}/eviction`, eviction).then(
      () => 201,
      (error) => error.status,
    );
    if (status !== 429 && status !== 500) left.delete(pod);
  };
  return { avoiding, meanwhile: () => Promise.all([...left].map(evict)) };
}

async function changeOf({ release, verb, selector }) {
  if (!release) return { [verb]: [selector] };
  const text = [...release.support, ...release.workloads].map((each) => JSON.stringify(asManifest(each))).join('\n');
  return { release: (await readReleaseFiles(['-'], { stdin: [Buffer.from(text)] })).manifests };
}

/** Builds a scenario, asks, carries the change out, and gives each workload's verdict beside what became of it. */
export async function runTrial(rig, scenario) {
  const { observer } = rig;
  const { id, release } = scenario;
  try {
    await build(rig, scenario);
    const wereWhole = scenario.workloads.filter((workload) => observer.isWhole(workload));
    const said = renderForecast(await forecast(await changeOf(scenario), await sourcesOf(rig, id)));
    const { written = [], avoiding, meanwhile } = await (release ? carryOutRelease : carryOutDisruption)(rig, scenario);
    const entryOf = ({ metadata }) => said.workloads.find(({ workload }) => workload.name === metadata.name);
    const workloads = [
      ...new Map([...scenario.workloads, ...written].map((each) => [each.metadata.name, each])).values(),
    ].filter((each) => entryOf(each) || wereWhole.includes(each));
    const isWhole = (workload) => observer.isWhole(workload, avoiding);
    const hasQuota = release?.support.some(({ kind }) => kind === 'ResourceQuota');
    const promised = workloads.filter((each) => (entryOf(each)?.verdict ?? 'fits') === 'fits');
    await observer.settle(id, { isDone: () => false, patience: hasQuota ? QUIET_UNDER_QUOTA : QUIET, meanwhile });
    await observer.settle(id, { isDone: () => promised.every(isWhole), patience: GIVE_UP, meanwhile });
    return {
      id,
      change: release ? 'release' : scenario.verb,
      verdict: said.verdict,
      wentThrough: workloads.every(isWhole),
      workloads: workloads.map((each) => {
        const { verdict = 'untouched', reasons = [], diagnosis } = entryOf(each) ?? {};
        const words = [diagnosis?.causes[0]?.code, ...reasons].filter(Boolean).join('; ');
        return { name: `${each.kind}/${each.metadata.name}`, verdict, words, wentThrough: isWhole(each) };
      }),
      pods: observer
        .all(id, 'Pod')
        .map(({ metadata, spec, status }) => [metadata.name, spec.nodeName ?? status.conditions?.[0]?.message]),
    };
  } finally {
    await tearDown(rig, scenario);
  }
}
