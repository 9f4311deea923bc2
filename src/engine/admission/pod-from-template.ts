import type { V1RuntimeClass } from '@kubernetes/client-node';
import { labelOf } from '../../model/labels.js';
import { found, type Lookup } from '../../model/lookup.js';
import { NODE_NAME_FIELD } from '../../model/node-affinity.js';
import {
  type Container,
  containersOf,
  type LabelSelector,
  type LimitRange,
  type PodSpec,
  type PodTemplate,
  type RawPod,
  type Stored,
} from '../../model/raw.js';
import type { Snapshot } from '../../model/snapshot.js';
import { daemonTolerations } from '../../model/taints.js';
import type { PodIdentity } from './identity.js';

/** What the API server's built-in admission draws on when a pod is created. */
export interface Admission {
  readonly snapshot: Snapshot;
  readonly limitRanges: readonly LimitRange[];
  readonly runtimeClass?: Stored<V1RuntimeClass>;
  /** False when any of it could not be read. */
  readonly complete: boolean;
}

const FIRST_TO_MERGE_SPREAD_KEYS = 34;

export async function admissionIn(
  namespace: string,
  { spec }: PodTemplate,
  snapshot: Snapshot,
  lookup: Lookup,
): Promise<Admission> {
  const name = spec.runtimeClassName;
  const [limitRanges, runtimeClass] = await Promise.all([
    lookup.list<LimitRange>({ apiVersion: 'v1', kind: 'LimitRange', namespace }),
    name ? lookup.get<Stored<V1RuntimeClass>>({ apiVersion: 'node.k8s.io/v1', kind: 'RuntimeClass', name }) : undefined,
  ]);
  return {
    snapshot,
    limitRanges: found(limitRanges) ?? [],
    runtimeClass: runtimeClass && found(runtimeClass),
    complete: limitRanges.status !== 'unknown' && runtimeClass?.status !== 'unknown',
  };
}

/** A missing request takes the container's own limit; only then do a LimitRange's defaults fill what is left. */
function defaultResources(container: Container, limitRanges: readonly LimitRange[]): void {
  let { limits, requests } = container.resources ?? {};
  requests = { ...limits, ...requests };
  for (const item of limitRanges.flatMap((range) => range.spec?.limits ?? [])) {
    if (item.type !== 'Container') continue;
    limits = { ...item.max, ...item.default, ...limits };
    requests = { ...item.min, ...item.max, ...item.default, ...item.defaultRequest, ...requests };
  }
  container.resources = { ...container.resources };
  if (Object.keys(requests).length > 0) container.resources.requests = requests;
  if (Object.keys(limits ?? {}).length > 0) container.resources.limits = limits;
}

function mergeLabelKeys(pod: RawPod, minor: number): void {
  const { affinity, topologySpreadConstraints = [] } = pod.spec;
  const rules: { labelSelector?: LabelSelector; matchLabelKeys?: string[]; mismatchLabelKeys?: string[] }[] = [
    ...(affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
    ...(affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
    ...(minor >= FIRST_TO_MERGE_SPREAD_KEYS ? topologySpreadConstraints : []),
  ];
  const ownValues = (operator: string, keys: string[] = []) =>
    keys.flatMap((key) => {
      const value = labelOf(pod.metadata.labels, key);
      return value === undefined ? [] : [{ key, operator, values: [value] }];
    });
  for (const { labelSelector, matchLabelKeys, mismatchLabelKeys } of rules) {
    const added = [...ownValues('In', matchLabelKeys), ...ownValues('NotIn', mismatchLabelKeys)];
    if (labelSelector && added.length > 0) {
      labelSelector.matchExpressions = [...(labelSelector.matchExpressions ?? []), ...added];
    }
  }
}

function applyIdentity(pod: RawPod, { claimTemplates = [], daemonNode, name, owner }: PodIdentity): void {
  const { spec } = pod;
  if (claimTemplates.length > 0) {
    spec.volumes = [
      ...claimTemplates.map((claim) => ({ name: claim, persistentVolumeClaim: { claimName: `${claim}-${name}` } })),
      ...(spec.volumes ?? []).filter((volume) => !claimTemplates.includes(volume.name)),
    ];
  }
  if (owner?.kind === 'DaemonSet') {
    spec.tolerations = [...(spec.tolerations ?? []), ...daemonTolerations(spec.hostNetwork)];
  }
  if (daemonNode) {
    const nodeSelectorTerms = [{ matchFields: [{ key: NODE_NAME_FIELD, operator: 'In', values: [daemonNode] }] }];
    const nodeAffinity = {
      ...spec.affinity?.nodeAffinity,
      requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms },
    };
    spec.affinity = { ...spec.affinity, nodeAffinity };
  }
}

function applyClasses(spec: PodSpec, { snapshot, runtimeClass }: Admission): void {
  const classes = snapshot.tables.priorityClasses;
  const priorityClass = spec.priorityClassName
    ? classes.get(spec.priorityClassName)
    : classes.all().find((candidate) => candidate.globalDefault);
  spec.priority = priorityClass?.value ?? 0;
  spec.preemptionPolicy = priorityClass?.preemptionPolicy ?? 'PreemptLowerPriority';
  if (priorityClass) spec.priorityClassName = priorityClass.metadata.name;
  const { overhead, scheduling } = runtimeClass ?? {};
  if (overhead?.podFixed) spec.overhead = overhead.podFixed;
  if (scheduling?.nodeSelector) spec.nodeSelector = { ...scheduling.nodeSelector, ...spec.nodeSelector };
  if (scheduling?.tolerations) spec.tolerations = [...(spec.tolerations ?? []), ...scheduling.tolerations];
}

/** The pod that a controller would get from the API server, before any webhook has changed it. */
export function podFromTemplate(template: PodTemplate, identity: PodIdentity, admission: Admission): RawPod {
  const { namespace, name, owner } = identity;
  const pod: RawPod = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      namespace,
      name,
      labels: { ...template.metadata?.labels, ...identity.labels },
      annotations: template.metadata?.annotations,
      ownerReferences: owner && [{ ...owner, controller: true }],
    },
    spec: structuredClone(template.spec),
    status: { phase: 'Pending' },
  };
  applyIdentity(pod, identity);
  applyClasses(pod.spec, admission);
  mergeLabelKeys(pod, admission.snapshot.version.minor);
  for (const container of containersOf(pod.spec)) {
    defaultResources(container, admission.limitRanges);
    if (pod.spec.hostNetwork) for (const port of container.ports ?? []) port.hostPort ||= port.containerPort;
  }
  return pod;
}
