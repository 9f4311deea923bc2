import { type Digest, selection } from './digest.js';
import { type Labels, matcherOf } from './labels.js';
import { OverlayTable } from './overlay-table.js';
import type { Pod } from './pod.js';
import type { Claim, LabelSelector, RawObject } from './raw.js';
import { identityOf, keyOf, type ObjectRef, type Owner, refOf } from './reference.js';
import { RUNS_OF_REPLICAS, type Run } from './replicas.js';
import { addTo, type Resources } from './requests.js';
import type { Table } from './table.js';
import { locate, recordOf, type TableName, type Tables } from './tables.js';
import type { KubeVersion } from './version.js';
import type { Workload } from './workload.js';

/** Something that could not be read, or not freshly. Conclusions that rest on it are not certain. */
export interface Gap {
  /** The kind affected, such as `Pod`. */
  readonly kind: string;
  /** Set when the gap is about one namespace, or one object in it. */
  readonly namespace?: string;
  readonly name?: string;
  readonly problem: 'forbidden' | 'stale' | 'unparsable' | 'unavailable' | 'not-saved';
  /** A short clause for people, such as "last heard from 4 minutes ago". It names no object. */
  readonly detail?: string;
}

export interface SnapshotChanges {
  readonly put?: readonly RawObject[];
  readonly remove?: readonly ObjectRef[];
}

const MAX_OWNER_DEPTH = 8;

/** The sum of the pods' requests, with their number under `pods`. */
export function totalRequests(pods: readonly Pod[]): Resources {
  const sum = { pods: BigInt(pods.length) };
  for (const pod of pods) addTo(sum, pod.footprint.requests);
  return sum;
}

const REQUESTED: Digest<Pod, Resources> = {
  id: 'requested',
  of: totalRequests,
  update(before, gone, come) {
    const sum: Record<string, bigint> = { ...before, pods: (before.pods ?? 0n) + BigInt(come.length - gone.length) };
    for (const pod of come) addTo(sum, pod.footprint.requests);
    for (const { footprint } of gone)
      for (const name in footprint.requests) sum[name] = (sum[name] ?? 0n) - (footprint.requests[name] ?? 0n);
    return sum;
  },
};

/** What the filters need of a cluster: synchronous, indexed, and unchanging. */
export class Snapshot {
  constructor(
    readonly tables: Tables,
    readonly version: KubeVersion,
    readonly gaps: readonly Gap[],
  ) {}

  get nodes() {
    return this.tables.nodes.all();
  }

  node(name: string) {
    return this.tables.nodes.get(name);
  }

  pod(namespace: string, name: string): Pod | undefined {
    return this.tables.pods.get(keyOf(namespace, name));
  }

  claim(namespace: string, name: string): Claim | undefined {
    return this.tables.claims.get(keyOf(namespace, name));
  }

  workload(ref: Omit<ObjectRef, 'apiVersion'>): Workload | undefined {
    return this.tables.workloads.get(identityOf(ref));
  }

  /** The pods that hold room on the node: terminating ones too, finished ones not. */
  podsOn(nodeName: string): readonly Pod[] {
    return this.tables.pods.by('node', nodeName);
  }

  requestedOn(nodeName: string): Resources {
    return this.tables.pods.digest('node', nodeName, REQUESTED);
  }

  podsIn(namespace: string): readonly Pod[] {
    return this.tables.pods.by('namespace', namespace);
  }

  /** Pods in any phase whose labels match. */
  podsMatching(namespace: string, selector: LabelSelector | undefined): readonly Pod[] {
    const matching = selection<Pod>(JSON.stringify(selector ?? null), (pods) =>
      filterByLabels(pods, matcherOf(selector)),
    );
    return this.tables.pods.digest('namespace', namespace, matching);
  }

  podsUsingClaim(namespace: string, name: string): readonly Pod[] {
    return this.tables.pods.by('claim', keyOf(namespace, name));
  }

  /** Pods in phase Pending that are not being deleted, with or without a node. */
  get pendingPods(): readonly Pod[] {
    return this.tables.pods.by('trait', 'pending');
  }

  /** Assigned pods with required anti-affinity: within this namespace alone, or without one, beyond their own. */
  runsWithAntiAffinity(namespace?: string): readonly Run[] {
    const trait = namespace ? `anti-affinity/${namespace}` : 'anti-affinity';
    return this.tables.pods.digest('trait', trait, RUNS_OF_REPLICAS);
  }

  /** Assigned pods that are being deleted. */
  get terminatingPods(): readonly Pod[] {
    return this.tables.pods.by('trait', 'terminating');
  }

  /** Assigned pods that a pod of the default priority, zero, could preempt. */
  get podsOfNegativePriority(): readonly Pod[] {
    return this.tables.pods.by('trait', 'negative-priority');
  }

  /** Unassigned pods for which the scheduler has a node in mind. */
  get nominatedPods(): readonly Pod[] {
    return this.tables.pods.by('trait', 'nominated');
  }

  /** The workloads that this one controls: a Deployment's ReplicaSets, a CronJob's Jobs. */
  childrenOf(owner: { uid: string }): readonly Workload[] {
    return this.tables.workloads.by('owner', owner.uid);
  }

  /** A controller's pods in any phase, through its ReplicaSets or Jobs too. */
  podsOf(owner: { uid: string }): readonly Pod[] {
    const own = this.tables.pods.by('owner', owner.uid);
    return own.concat(...this.childrenOf(owner).map((child) => this.tables.pods.by('owner', child.uid)));
  }

  /** The controllers above an object, nearest first. The last may be a custom resource, which is not held here. */
  ownersOf(object: { namespace: string; owner: Owner | undefined }): (Owner & ObjectRef)[] {
    const owners: (Owner & ObjectRef)[] = [];
    for (let owner = object.owner; owner && owners.length < MAX_OWNER_DEPTH; ) {
      const { apiVersion, kind, name, uid }: Owner = owner;
      const ref: Owner & ObjectRef = { apiVersion, kind, name, uid, namespace: object.namespace };
      owners.push(ref);
      owner = this.#held(ref)?.owner;
    }
    return owners;
  }

  /** The topmost built-in workload above a pod. */
  workloadOf(pod: { namespace: string; owner: Owner | undefined }): Workload | undefined {
    let top: Workload | undefined;
    for (let depth = 0, { owner } = pod; owner && depth < MAX_OWNER_DEPTH; depth++) {
      const { apiVersion, kind, name } = owner;
      const workload = this.#held({ apiVersion, kind, name, namespace: pod.namespace });
      top = workload ?? top;
      owner = workload?.owner;
    }
    return top;
  }

  /** A custom resource may have the kind and name of a built-in workload. */
  #held(ref: ObjectRef): Workload | undefined {
    const place = locate(ref);
    return place?.table === 'workloads' ? this.tables.workloads.get(place.key) : undefined;
  }

  /** Whether objects of this kind may be missing here, so that an absence proves nothing. */
  lacks(kind: string): boolean {
    return this.gaps.some((gap) => gap.kind === kind);
  }

  /** The cluster as it would be after some changes. Kinds that a snapshot does not hold are passed over. */
  with({ put = [], remove = [] }: SnapshotChanges): Snapshot {
    const changes = new Map<TableName, Map<string, unknown>>();
    const note = (ref: ObjectRef, object?: RawObject) => {
      const place = locate(ref);
      if (!place) return;
      const records = changes.get(place.table) ?? new Map();
      changes.set(place.table, records.set(place.key, object && recordOf(place.table, object)));
    };
    for (const ref of remove) note(ref);
    for (const object of put) note(refOf(object), object);
    const tables: Record<string, unknown> = { ...this.tables };
    for (const [name, records] of changes) {
      tables[name] = new OverlayTable(this.tables[name] as Table<unknown, string>, records);
    }
    return new Snapshot(tables as unknown as Tables, this.version, this.gaps);
  }
}

function filterByLabels(pods: readonly Pod[], matches: (labels: Labels) => boolean): Pod[] {
  const matching: Pod[] = [];
  let last: Labels | undefined;
  let isMatch = false;
  for (const pod of pods) {
    // Replicas are filed together, and share their labels.
    if (pod.labels !== last) isMatch = matches(pod.labels);
    if (isMatch) matching.push(pod);
    last = pod.labels;
  }
  return matching;
}
