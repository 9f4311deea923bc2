import { NONE } from './intern.js';
import { type Labels, NO_LABELS } from './labels.js';
import {
  type PodTemplate,
  type RawCronJob,
  type RawDaemonSet,
  type RawDeployment,
  type RawJob,
  type RawObject,
  type RawReplicaSet,
  type RawStatefulSet,
  timeOf,
} from './raw.js';
import { controllerOf, namespaceOf, type ObjectRef, type Owner } from './reference.js';

export type RawWorkload =
  | (RawDeployment & { kind: 'Deployment' })
  | (RawReplicaSet & { kind: 'ReplicaSet' })
  | (RawStatefulSet & { kind: 'StatefulSet' })
  | (RawDaemonSet & { kind: 'DaemonSet' })
  | (RawJob & { kind: 'Job' })
  | (RawCronJob & { kind: 'CronJob' });

export type WorkloadKind = RawWorkload['kind'];

export interface Workload extends ObjectRef {
  readonly kind: WorkloadKind;
  readonly namespace: string;
  readonly uid: string;
  readonly labels: Labels;
  /** Only ours and the Deployment revision. */
  readonly annotations: Labels;
  readonly owner: Owner | undefined;
  readonly createdAt: number;
  readonly terminating: boolean;
  /** How many pods it wants now: none for a CronJob, or for a Job that is suspended or over. */
  readonly desired: number;
  /** How many pods its controller has created, and how many are ready, by its status. */
  readonly existing: number;
  readonly ready: number;
  /** A suspended Job or CronJob, or a paused Deployment. */
  readonly suspended: boolean;
  /** Its status says that pods cannot be created. Only Deployments and ReplicaSets report this. */
  readonly failsToCreate: boolean;
  /** Its containers' images and executables, by which add-ons are recognised. Empty for a Deployment's ReplicaSet. */
  readonly programs: readonly string[];
}

export function templateOf(workload: RawWorkload): PodTemplate | undefined {
  const template = workload.kind === 'CronJob' ? workload.spec?.jobTemplate.spec?.template : workload.spec?.template;
  return template?.spec ? (template as PodTemplate) : undefined;
}

export function keptAnnotations({ metadata }: RawObject): Labels {
  const kept = Object.entries(metadata.annotations ?? {}).filter(
    ([key]) => key.startsWith('why-pending') || key === 'deployment.kubernetes.io/revision',
  );
  return kept.length > 0 ? Object.fromEntries(kept) : NO_LABELS;
}

function hasCondition(status: { conditions?: { type: string; status: string }[] } | undefined, ...types: string[]) {
  return status?.conditions?.some(({ type, status }) => status === 'True' && types.includes(type)) ?? false;
}

function podsWantedBy({ spec, status }: RawJob): number {
  if (spec?.suspend || hasCondition(status, 'Complete', 'Failed', 'SuccessCriteriaMet', 'FailureTarget')) return 0;
  const { parallelism = 1, completions } = spec ?? {};
  const succeeded = status?.succeeded ?? 0;
  if (completions === undefined) return succeeded > 0 ? (status?.active ?? 0) : parallelism;
  return Math.max(0, Math.min(parallelism, completions - succeeded));
}

function countsOf(workload: RawWorkload): Pick<Workload, 'desired' | 'existing' | 'ready'> {
  switch (workload.kind) {
    case 'CronJob':
      return { desired: 0, existing: 0, ready: 0 };
    case 'Job':
      return {
        desired: podsWantedBy(workload),
        existing: workload.status?.active ?? 0,
        ready: workload.status?.ready ?? 0,
      };
    case 'DaemonSet':
      return {
        desired: workload.status?.desiredNumberScheduled ?? 0,
        existing: workload.status?.currentNumberScheduled ?? 0,
        ready: workload.status?.numberReady ?? 0,
      };
    default:
      return {
        desired: workload.spec?.replicas ?? 1,
        existing: workload.status?.replicas ?? 0,
        ready: workload.status?.readyReplicas ?? 0,
      };
  }
}

function isSuspended(workload: RawWorkload): boolean {
  if (workload.kind === 'Deployment') return workload.spec?.paused === true;
  return (workload.kind === 'Job' || workload.kind === 'CronJob') && workload.spec?.suspend === true;
}

export function slimWorkload(workload: RawWorkload): Workload {
  const { apiVersion, kind, metadata } = workload;
  const owner = controllerOf(workload);
  const isRevision = kind === 'ReplicaSet' && owner?.kind === 'Deployment';
  const containers = isRevision ? undefined : templateOf(workload)?.spec.containers;
  return {
    apiVersion,
    kind,
    namespace: namespaceOf(workload),
    name: metadata.name,
    uid: metadata.uid ?? '',
    labels: (isRevision ? undefined : metadata.labels) ?? NO_LABELS,
    annotations: keptAnnotations(workload),
    owner,
    createdAt: timeOf(metadata.creationTimestamp) ?? 0,
    terminating: Boolean(metadata.deletionTimestamp),
    ...countsOf(workload),
    suspended: isSuspended(workload),
    failsToCreate: workload.kind !== 'CronJob' && hasCondition(workload.status, 'ReplicaFailure'),
    programs: containers?.flatMap(({ image, command }) => [image ?? '', command?.[0] ?? '']).filter(Boolean) ?? NONE,
  };
}
