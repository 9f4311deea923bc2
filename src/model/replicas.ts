import { type Digest, updated } from './digest.js';
import { isSameData } from './intern.js';
import { NO_LABELS } from './labels.js';
import { claimsOf, footprintOf, type Pod, podRecord, slimPod } from './pod.js';
import { type PodSpec, type PodVolume, type RawPod, timeOf } from './raw.js';
import { controllerOf, namespaceOf } from './reference.js';
import { requestsOf } from './requests.js';

/** Every pod mounts its token under a name of its own. Decoded for a record, such a volume has nothing else. */
const isBare = (volume: PodVolume | undefined) => volume !== undefined && Object.keys(volume).length === 1;

function differOnlyInNode({ spec: a, status: was }: RawPod, { spec: b, status: is }: RawPod): boolean {
  let unmatched = 0;
  for (const field in a) {
    const [one, other] = [a[field as keyof PodSpec], b[field as keyof PodSpec]];
    unmatched++;
    if (one === other || (field === 'nodeName' && one && other) || isSameData(one, other)) continue;
    const hasSame = (volume: PodVolume, at: number) =>
      isBare(volume) ? isBare(b.volumes?.[at]) : isSameData(volume, b.volumes?.[at]);
    if (field !== 'volumes' || a.volumes?.length !== b.volumes?.length || !a.volumes?.every(hasSame)) return false;
  }
  for (const _ in b) unmatched--;
  return unmatched === 0 && isSameData(was, is);
}

/** `slimPod` for the pods of a list, which come replica after replica and are never edited. */
export function listedPodSlimmer(): (pod: RawPod) => Pod {
  let last: { pod: RawPod; record: Pod } | undefined;
  return (pod) => {
    if (last && differOnlyInNode(last.pod, pod)) return podRecord(pod, last.record.footprint, last.record.rules);
    last = { pod, record: slimPod(pod) };
    return last.record;
  };
}

export type Run = readonly [Pod, ...Pod[]];

function runsOf(pods: readonly Pod[]): Run[] {
  const runs: [Pod, ...Pod[]][] = [];
  let run: [Pod, ...Pod[]] | undefined;
  for (const pod of pods) {
    const first = run?.[0];
    if (first?.labels === pod.labels && first.footprint === pod.footprint && first.namespace === pod.namespace)
      run?.push(pod);
    else {
      run = [pod];
      runs.push(run);
    }
  }
  return runs;
}

/** A list, cut wherever a pod may differ from the last in what rules look at. Replicas are filed together, so runs are long. */
export const RUNS_OF_REPLICAS: Digest<Pod, readonly Run[]> = {
  id: 'runs',
  of: runsOf,
  update(runs, gone, come) {
    if (gone.length === 0) return runs.concat(runsOf(come));
    const pods: Pod[] = [];
    for (const run of runs) for (const pod of run) pods.push(pod);
    return runsOf(updated(pods, gone, come));
  },
};

/** The record of a pod that a simulation makes. It shares nothing with the cluster's records, since that takes time. */
export function newRecordOf(pod: RawPod): Pod {
  const { name, uid = '', labels = NO_LABELS, creationTimestamp, deletionTimestamp } = pod.metadata;
  return {
    namespace: namespaceOf(pod),
    name,
    uid,
    labels,
    owner: controllerOf(pod),
    createdAt: timeOf(creationTimestamp) ?? 0,
    terminating: Boolean(deletionTimestamp),
    nodeName: undefined,
    nominatedNodeName: undefined,
    phase: 'Pending',
    ready: false,
    waitingReason: undefined,
    claims: claimsOf(pod),
    footprint: footprintOf(pod, requestsOf(pod)),
    rules: undefined,
  };
}

/** A new replica of the pod. The fields are spelt out, because a copy made by spreading is many times slower. */
export function replicaOf(model: Pod, name: string, uid: string, nodeName: string, ready: boolean): Pod {
  const { namespace, labels, owner, createdAt, terminating, claims, footprint, rules } = model;
  return {
    namespace,
    name,
    uid,
    labels,
    owner,
    createdAt,
    terminating,
    nodeName,
    nominatedNodeName: undefined,
    phase: ready ? 'Running' : 'Pending',
    ready,
    waitingReason: undefined,
    claims,
    footprint,
    rules,
  };
}
