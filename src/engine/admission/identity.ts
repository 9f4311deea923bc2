import type { Labels } from '../../model/labels.js';
import type { RawPod } from '../../model/raw.js';
import { namespaceOf, type Owner } from '../../model/reference.js';
import type { Snapshot } from '../../model/snapshot.js';
import type { RawWorkload } from '../../model/workload.js';

/** What a controller adds to the template to make one particular pod. */
export interface PodIdentity {
  readonly namespace: string;
  readonly name: string;
  readonly owner: Owner | undefined;
  readonly labels: Labels;
  /** A StatefulSet's volumeClaimTemplates, by name. */
  readonly claimTemplates?: readonly string[];
  /** The node that a DaemonSet's pod is for. */
  readonly daemonNode?: string;
}

export const REVISION_LABELS = ['pod-template-hash', 'controller-revision-hash', 'pod-template-generation'];
const ORDINAL_LABELS = ['statefulset.kubernetes.io/pod-name', 'apps.kubernetes.io/pod-index'];

export function ownerOf({ apiVersion, kind, metadata }: RawWorkload): Owner {
  return { apiVersion, kind, name: metadata.name, uid: metadata.uid ?? '' };
}

/** The most pods of one workload that the engine makes up. Anyone who can scale a workload can ask for billions. */
export const MAX_REPLICAS = 5000;

/** The first `MAX_REPLICAS` of them. */
export function ordinalsOf(set: RawWorkload & { kind: 'StatefulSet' }): number[] {
  const length = Math.min(set.spec?.replicas ?? 1, MAX_REPLICAS);
  return Array.from({ length }, (_, index) => (set.spec?.ordinals?.start ?? 0) + index);
}

function claimTemplatesOf(workload: RawWorkload): string[] | undefined {
  if (workload.kind !== 'StatefulSet') return undefined;
  return workload.spec?.volumeClaimTemplates?.map((claim) => claim.metadata?.name ?? '');
}

/** `suffix` ends the pod's name; for a StatefulSet it is the ordinal. */
export function identityFor(workload: RawWorkload, suffix: string | number): PodIdentity {
  const name = `${workload.metadata.name}-${suffix}`;
  const labels: Labels =
    workload.kind === 'StatefulSet'
      ? { 'statefulset.kubernetes.io/pod-name': name, 'apps.kubernetes.io/pod-index': String(suffix) }
      : {};
  return {
    namespace: namespaceOf(workload),
    name,
    owner: ownerOf(workload),
    labels,
    claimTemplates: claimTemplatesOf(workload),
  };
}

/** The identity of the next pod that the controller would create. */
export function identityIn(workload: RawWorkload, snapshot: Snapshot): PodIdentity {
  if (workload.kind !== 'StatefulSet') return identityFor(workload, 'new');
  const isAbsent = (ordinal: number) => !snapshot.pod(namespaceOf(workload), `${workload.metadata.name}-${ordinal}`);
  return identityFor(workload, ordinalsOf(workload).find(isAbsent) ?? 0);
}

/** The node that a DaemonSet's pod is tied to. */
export function daemonNodeOf(pod: RawPod): string | undefined {
  const terms = pod.spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  return pod.spec.nodeName ?? terms?.[0]?.matchFields?.[0]?.values?.[0];
}

/** The identity that an existing pod was made with. */
export function identityOfPod(pod: RawPod, workload: RawWorkload): PodIdentity {
  const labels = Object.entries(pod.metadata.labels ?? {});
  return {
    ...identityFor(workload, ''),
    name: pod.metadata.name,
    labels: Object.fromEntries(labels.filter(([key]) => REVISION_LABELS.includes(key) || ORDINAL_LABELS.includes(key))),
    daemonNode: workload.kind === 'DaemonSet' ? daemonNodeOf(pod) : undefined,
  };
}
