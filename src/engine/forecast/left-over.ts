import type { Path } from '../../model/difference.js';
import { valueAt } from '../../model/difference.js';
import type { ClusterEvent } from '../../model/event.js';
import type { Lookup, Read } from '../../model/lookup.js';
import type { RawObject, RawPod } from '../../model/raw.js';
import { identityOf, namespaceOf, type ObjectRef, refOf } from '../../model/reference.js';
import type { Snapshot } from '../../model/snapshot.js';
import { quotationsIn } from '../../model/text.js';
import type { Plugin } from '../filters/blocker.js';
import { prepareFilters } from '../filters/index.js';
import type { Sources } from '../pipeline/context.js';
import { investigate } from '../pipeline/diagnose.js';
import type { Report } from '../pipeline/render-for-viewer.js';
import type { Target } from '../pipeline/target.js';
import type { Replica } from '../simulation/replica.js';
import { withNodesOut } from './disruption/nodes.js';
import { lookupWith } from './overlay-lookup.js';
import type { Participant } from './participant.js';
import type { Scene } from './scene.js';
import type { Result } from './trial.js';

/** Enough of them for a cause to size its advice by. */
const MAX_SHOWN_PENDING = 200;

const FIELDS: Partial<Record<Plugin, Path[]>> = {
  NodeAffinity: [['nodeSelector'], ['affinity', 'nodeAffinity']],
  NodeResourcesFit: [['containers', 0, 'resources']],
  NodePorts: [['containers', 0, 'ports']],
  InterPodAffinity: [
    ['affinity', 'podAntiAffinity'],
    ['affinity', 'podAffinity'],
  ],
  PodTopologySpread: [['topologySpreadConstraints']],
  TaintToleration: [['tolerations']],
  VolumeBinding: [['volumes']],
};

/** The pod as the cluster would show it, with what the scheduler or the kubelet would have said. */
function asReported({ pod, stage, record }: Replica, scene: Scene): RawPod {
  const at = new Date(scene.now).toISOString();
  const unresolved = stage === 'starting' ? scene.obstaclesTo(pod)?.unresolved : undefined;
  const waiting = unresolved?.reference.volume
    ? { reason: 'ContainerCreating' }
    : { reason: 'CreateContainerConfigError', message: unresolved?.report };
  const statusOf = ({ name, image = '' }: { name: string; image?: string }) => ({
    name,
    image,
    imageID: '',
    ready: false,
    restartCount: 0,
    state: { waiting },
  });
  const scheduled = { type: 'PodScheduled', lastTransitionTime: at };
  return {
    ...pod,
    metadata: { ...pod.metadata, creationTimestamp: at },
    spec: { ...pod.spec, nodeName: record?.nodeName },
    status: {
      phase: 'Pending',
      conditions: [
        record ? { ...scheduled, status: 'True' } : { ...scheduled, status: 'False', reason: 'Unschedulable' },
      ],
      containerStatuses: unresolved && pod.spec.containers.map(statusOf),
    },
  };
}

function expectedEvents({ pod, stage }: Replica, scene: Scene): ClusterEvent[] {
  const { refusal, unresolved } = scene.obstaclesTo(pod) ?? {};
  const volume = unresolved?.reference.volume;
  const [reason, message] =
    stage === 'not-created'
      ? ['FailedCreate', refusal?.report]
      : [
          'FailedMount',
          stage === 'starting' && volume
            ? `MountVolume.SetUp failed for volume "${volume}" : ${unresolved.report}`
            : undefined,
        ];
  const about = { kind: 'Pod', namespace: namespaceOf(pod), name: pod.metadata.name };
  const { now } = scene;
  return message
    ? [{ about, reason, message, action: '', warning: true, source: 'kubelet', count: 1, firstAt: now, lastAt: now }]
    : [];
}

/** Nodes that are being drained are no way out, so they are hidden, unless they are what stops the pod elsewhere. */
function withoutDrained(snapshot: Snapshot, pod: RawPod, scene: Scene): Snapshot {
  const without = withNodesOut(snapshot, [], scene.drained);
  return without !== snapshot && without.nodes.some(prepareFilters(pod, without).fits) ? snapshot : without;
}

/** The cluster as a trial leaves it, with the participant's pods left over in it. */
async function aftermathOf(participant: Participant, { trial, rollout }: Result, scene: Scene): Promise<Sources> {
  const { sandbox } = trial;
  const [first] = rollout.leftOver;
  const pods = rollout.leftOver.filter(({ stage }) => stage !== 'not-created').slice(0, MAX_SHOWN_PENDING);
  const { creator } = participant;
  const isRefused = first?.stage === 'not-created';
  const status = {
    desiredNumberScheduled: rollout.desired,
    conditions: isRefused ? [{ type: 'ReplicaFailure', status: 'True' }] : [],
  };
  const objects: (RawObject & { status?: object })[] = [
    ...(await Promise.all(pods.map((replica) => scene.specimens.inFull(asReported(replica, scene))))),
    ...(creator ? [{ ...creator, status: { ...(creator as { status?: object }).status, ...status } }] : []),
    ...(trial.usageIn(participant.ref.namespace ?? '')?.current ?? []),
  ];
  const whole = sandbox.snapshot.with({ put: objects });
  const snapshot = first?.stage === 'unscheduled' ? withoutDrained(whole, first.pod, scene) : whole;
  const base = lookupWith(objects, scene.lookup);
  const own = new Set(objects.map((object) => identityOf(refOf(object))));
  const lookup: Lookup = {
    ...base,
    async get<T extends RawObject>(ref: ObjectRef): Promise<Read<T>> {
      if (ref.kind !== 'Pod' || own.has(identityOf(ref))) return base.get<T>(ref);
      const record = snapshot.pod(ref.namespace ?? '', ref.name);
      const created = record && sandbox.created.objectOf(record);
      if (!created) return record ? base.get<T>(ref) : { status: 'missing' };
      const made = await scene.specimens.inFull(created);
      const conditions = [{ type: 'Ready', status: record.ready ? 'True' : 'False' }];
      const value = {
        ...made,
        spec: { ...made.spec, nodeName: record.nodeName },
        status: { phase: record.phase, conditions },
      };
      return { status: 'found', value: value as RawObject as T };
    },
    async events(query) {
      const isOwn = own.has(identityOf({ kind: query.kind ?? '', namespace: query.namespace, name: query.name ?? '' }));
      if (!isOwn || !first) return base.events(query);
      return { status: 'found', value: (query.kind === 'Pod') === isRefused ? [] : expectedEvents(first, scene) };
    },
  };
  return { ...scene.before, snapshot, lookup };
}

/** Where in the workload's manifest the diagnosis points: at what its fix changes, or at the rule that most nodes fail. */
export function fieldBlamed({ fixes, nodeGroups }: Report, ref: ObjectRef, pod: RawPod | undefined): Path | undefined {
  const [written] = fixes
    .flatMap(({ steps }) => steps)
    .flatMap((step) => (step.verb === 'patch' && identityOf(step.target) === identityOf(ref) ? step.body : []))
    .filter(({ op }) => op !== 'test');
  if (written) {
    const keys = written.path.split('/').slice(1);
    return keys.map((key) => (/^\d+$/.test(key) ? Number(key) : key.replaceAll('~1', '/').replaceAll('~0', '~')));
  }
  const plugins = nodeGroups.toSorted((a, b) => Number(b.intended) - Number(a.intended))[0]?.plugins ?? [];
  const field = plugins
    .flatMap((plugin) => FIELDS[plugin] ?? [])
    .find((path) => valueAt(pod?.spec, path) !== undefined);
  const holder =
    ref.kind === 'Pod' ? [] : [...(ref.kind === 'CronJob' ? ['spec', 'jobTemplate'] : []), 'spec', 'template'];
  return field && [...holder, 'spec', ...field];
}

/** The usual diagnosis, of the first pod left over. Undefined where there is none that a cause could speak of. */
export async function diagnoseLeftOver(
  participant: Participant,
  result: Result,
  scene: Scene,
): Promise<Report | undefined> {
  const { leftOver, waitsFor } = result.rollout;
  const [first] = leftOver;
  const { kind, namespace = '', name } = participant.ref;
  const podName = first ? first.pod.metadata.name : waitsFor?.name;
  const isRefused = first?.stage === 'not-created';
  if (podName === undefined || (isRefused && !scene.snapshot.workload(participant.ref))) return undefined;
  const target = (isRefused ? { kind, namespace, name } : { kind: 'Pod', namespace, name: podName }) as Target;
  const report = await investigate(target, await aftermathOf(participant, result, scene));
  // Kubernetes has not said these things yet.
  const expected = first
    ? [...expectedEvents(first, scene).map(({ message }) => message), scene.obstaclesTo(first.pod)?.unresolved?.report]
    : [];
  const isReal = (line: Report['summary']) =>
    !quotationsIn(line).some((words) => expected.some((text) => text?.includes(words)));
  const causes = report.causes.map((cause) => ({ ...cause, evidence: cause.evidence.filter(isReal) }));
  return { ...report, causes, stuckSince: first ? null : report.stuckSince };
}

/** A fix was tried on a cluster that does not exist yet, so there is nothing to patch: its diff is for the manifest. */
export function asAdvice(report: Report): Report {
  const fixes = report.fixes
    .filter(({ platform }) => !platform.includes('nodes'))
    .map((fix) => ({ ...fix, steps: [], commands: [], reversible: false, managedBy: undefined }));
  return { ...report, fixes };
}
