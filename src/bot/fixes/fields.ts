import type { Step } from '../../engine/index.js';
import { EDITABLE_ANNOTATIONS } from '../../engine/index.js';
import { differences, isRecord, keysOfEither } from '../../model/difference.js';
import type { ObjectRef } from '../../model/reference.js';
import { groupOf } from '../../model/reference.js';

/* What a click may change. The chart's admission policy says the same to the API server, and a test holds both to it. */

const anyOf = (...patterns: string[]) => new RegExp(`^(${patterns.join('|')})(/|$)`);

const POD = '(/spec/jobTemplate)?/spec/template';
const CONTAINER = `${POD}/spec/(containers|initContainers)/\\d+`;

const IN_WORKLOADS = anyOf(
  `${POD}/spec/(nodeSelector|nodeName|affinity|tolerations|topologySpreadConstraints|resources|priorityClassName|schedulerName|imagePullSecrets)`,
  `${CONTAINER}/resources`,
  `${POD}/metadata/(labels|annotations)/(sidecar.istio.io~1inject|istio.io~1dataplane-mode|linkerd.io~1inject)`,
  ...EDITABLE_ANNOTATIONS.map((key) => `${POD}/metadata/annotations/${key.replaceAll('/', '~1')}`),
  '/spec/(strategy|updateStrategy)',
);

/** These may be pointed elsewhere, but not added or removed. */
const REFERENCES = anyOf(
  `${CONTAINER}/env/\\d+/valueFrom/(configMap|secret)KeyRef/(name|key)`,
  `${CONTAINER}/envFrom/\\d+/(configMap|secret)Ref/name`,
  `${POD}/spec/volumes/\\d+(/projected/sources/\\d+)?/(configMap|secret|persistentVolumeClaim)/(name|secretName|claimName|items/\\d+/key)`,
);

const IN_OTHER_KINDS: Record<string, RegExp> = {
  Pod: anyOf('/spec/tolerations', '/spec/(containers|initContainers)/\\d+/resources'),
  Node: anyOf('/spec/unschedulable', '/metadata/labels/(?!.*node-(restriction|role).kubernetes.io~1)[^/]+'),
  PersistentVolume: anyOf('/spec/claimRef'),
  PersistentVolumeClaim: anyOf('/spec/storageClassName', '/metadata/annotations/volume.kubernetes.io~1selected-node'),
  ResourceQuota: anyOf('/spec/hard'),
  StorageClass: anyOf('/metadata/annotations/storageclass.kubernetes.io~1is-default-class'),
  NodePool: anyOf('/spec/limits'),
};

/** At any depth in the spec of a custom resource. */
const IN_CUSTOM_RESOURCES =
  /^\/spec\/([^/]+\/){0,10}(nodeSelector|affinity|tolerations|topologySpreadConstraints|priorityClassName|schedulerName|cpu|memory|ephemeral-storage|coreRequest|containerPolicies)(\/|$)/;

const BUILT_IN_GROUP = /^([^.]*|(storage|scheduling|node|resource)\.k8s\.io)$/;

/** Whether a click on this object needs its kind in `remediation.customResources`. */
export function isCustomTarget({ apiVersion, kind }: ObjectRef): boolean {
  const group = groupOf(apiVersion);
  return !BUILT_IN_GROUP.test(group) && !(group === 'karpenter.sh' && kind === 'NodePool');
}

interface Leaf {
  readonly path: string;
  readonly before: unknown;
  readonly after: unknown;
}

/** A map that is added or removed whole counts as its keys. */
function leavesOf(path: string, before: unknown, after: unknown): Leaf[] {
  return differences(before, after).flatMap((change) => {
    const keys = change.path.map((key) => `/${String(key).replaceAll('~', '~0').replaceAll('/', '~1')}`);
    const leaf = { ...change, path: path + keys.join('') };
    const [from, to] = [change.before ?? {}, change.after ?? {}];
    return isRecord(from) && isRecord(to) && keysOfEither(from, to).length > 0 ? leavesOf(leaf.path, from, to) : [leaf];
  });
}

function isAllowed(target: ObjectRef, { path, before, after }: Leaf): boolean {
  if (isCustomTarget(target)) return IN_CUSTOM_RESOURCES.test(path);
  const { kind } = target;
  const own = IN_OTHER_KINDS[kind];
  if (own) return own.test(path);
  if (!['Deployment', 'ReplicaSet', 'StatefulSet', 'DaemonSet', 'CronJob'].includes(kind)) return false;
  if (path === '/spec/replicas') return kind !== 'ReplicaSet' && before === 0 && after === 1;
  return IN_WORKLOADS.test(path) || (REFERENCES.test(path) && before !== undefined && after !== undefined);
}

/** The name of a field, or kind, that the step touches and a click may not. */
export function offLimitsIn(step: Step): string | undefined {
  const { kind } = step.target;
  if (step.verb === 'delete') return kind === 'Pod' || kind === 'PersistentVolumeClaim' ? undefined : kind;
  if (step.verb === 'create') return kind === 'PersistentVolumeClaim' || kind === 'StorageClass' ? undefined : kind;
  const oldValues = new Map(
    step.body.filter(({ op }) => op === 'test').map(({ path, value }) => [path, value ?? undefined]),
  );
  const leaf = step.body
    .filter(({ op }) => op !== 'test')
    .flatMap(({ path, value }) => leavesOf(path, oldValues.get(path), value))
    .find((change) => !isAllowed(step.target, change));
  return leaf?.path
    .replace(new RegExp(`^(${CONTAINER}|${POD}(/spec)?)?/`), '')
    .replaceAll('/', '.')
    .replaceAll('~1', '/');
}
