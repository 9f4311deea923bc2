import { NONE } from '../../model/intern.js';
import type { Node } from '../../model/node.js';
import { OverlayTable } from '../../model/overlay-table.js';
import type { Pod } from '../../model/pod.js';
import type { RawObject, RawPod } from '../../model/raw.js';
import { keyOf, namespaceOf } from '../../model/reference.js';
import { newRecordOf, replicaOf } from '../../model/replicas.js';
import { Snapshot } from '../../model/snapshot.js';
import type { Text } from '../../model/text.js';
import { resourceClaimsReleasedBy } from '../filters/device-claims.js';
import type { PreparedFilters } from '../filters/index.js';
import { mayHaveLesser, mayPreempt } from '../filters/preemption.js';
import { Arrivals } from './arrivals.js';
import { type CompetingPods, hasRoomFor } from './competing-pods.js';
import { CreatedPods } from './created-pods.js';
import { hasVolumeOutOfReach, nodeChooser } from './node-choice.js';
import type { Ordering } from './node-order.js';
import { PastSearches } from './past-searches.js';
import type { QuotaUsage } from './quota-usage.js';
import { resourceClaimsBoundWith } from './sandbox-devices.js';
import { attachedElsewhere, type ClaimTemplate, claimsCreatedFor, claimsSettledOn } from './sandbox-storage.js';

/** Of all controllers together: more than the largest supported cluster holds. */
const MAX_PODS = 200_000;

export interface SandboxOptions {
  readonly ordering: Ordering;
  /** Starts the last part of each new pod's name. */
  readonly mark: string;
  readonly competitors?: CompetingPods;
  /** Whether a pod that finds no node may take one from pods of lower priority. */
  readonly preempts: boolean;
  /** Whether pods of an old revision that lack a node are placed before the new ones. */
  readonly oldPodsGoFirst: boolean;
  /** Whether a Deployment's old pod is gone before its successor is scheduled, where the strategy lets it go. */
  readonly oldPodsLeaveAtOnce?: boolean;
  /** Whether a pod lands where its volume is attached, if it fits there. Otherwise it lands elsewhere, if it can. */
  readonly followsVolumes?: boolean;
  quotasIn(namespace: string): QuotaUsage | undefined;
  /** The whole object of a pod like this one, for its rules and for what it counts against a quota. */
  specimenOf(pod: Pod): RawPod | undefined;
  /** Why the API server would refuse the pod, quotas and limits apart. */
  refusalOf?(pod: RawPod): Text | undefined;
  canStart?(pod: RawPod): boolean;
}

/** A cluster in which pods are created, placed and removed one at a time. */
export class Sandbox {
  /** The pod that last found no node, and the API server's last refusal. */
  unplaced: RawPod | undefined;
  refusal: Text | undefined;
  notEvaluated: readonly Text[] = [];
  wasRefused = false;
  assumesProvisioning = false;
  readonly preemptions: { readonly victim: Pod; readonly by: RawPod }[] = [];
  readonly competitorsPlaced: Pod[] = [];
  /** The pods that were created and got a node, as they were then. */
  readonly placed: Pod[] = [];
  readonly created: CreatedPods;

  readonly #tables;
  readonly #removed = new Set<string>();
  #suffixes = 0;
  #creates = true;
  #departures = 0;
  readonly #arrivals = new Arrivals();
  readonly #past = new PastSearches();

  constructor(
    private readonly base: Snapshot,
    readonly options: SandboxOptions,
  ) {
    this.created = new CreatedPods(options.mark);
    const { pods, claims, volumes, resourceClaims } = base.tables;
    this.#tables = {
      ...base.tables,
      pods: new OverlayTable(pods),
      claims: new OverlayTable(claims),
      volumes: new OverlayTable(volumes),
      resourceClaims: new OverlayTable(resourceClaims),
    };
  }

  /** As it is now; not to be kept across a change. */
  get snapshot(): Snapshot {
    return new Snapshot(this.#tables, this.base.version, this.base.gaps);
  }

  get victims(): number {
    return this.preemptions.length;
  }

  get isExhausted(): boolean {
    return this.created.size >= MAX_PODS;
  }

  nextSuffix(): string {
    return `${this.options.mark}-${this.#suffixes++}`;
  }

  /** Moves on whenever something happens that could help the pod. */
  clockFor(pod: RawPod): number {
    return this.#departures + this.#arrivals.helping(pod);
  }

  /** Takes a step of a controller that is slow to create its pods. It tries again after `wake`. */
  withoutCreating(step: () => boolean): boolean {
    this.#creates = false;
    const moved = step();
    this.#creates = true;
    return moved;
  }

  wake(): void {
    this.#departures++;
  }

  /** False when the API server would refuse the pod, or one of its claims. */
  create(pod: RawPod, claimTemplates: readonly ClaimTemplate[] = []): boolean {
    if (!this.#creates) return false;
    const quotas = this.options.quotasIn(namespaceOf(pod));
    pod.metadata.uid = this.created.nextUid;
    const { objects, assumed } = claimsCreatedFor(pod, claimTemplates, this.snapshot);
    this.refusal = this.options.refusalOf?.(pod) ?? quotas?.refusal(pod, objects);
    this.wasRefused ||= this.refusal !== undefined;
    if (this.refusal) return false;
    quotas?.book(pod, 1n, objects);
    this.created.add(pod);
    this.#store(objects);
    this.assumesProvisioning ||= assumed;
    return true;
  }

  /** `only` saves the search for a pod that is tied to one node. `andStart` saves a step, where nothing is in its way. */
  place(pod: RawPod, only?: Node, andStart = false): Pod | undefined {
    const { snapshot } = this;
    if (this.#past.wouldFail(pod, this.clockFor(pod))) return undefined;
    if (!only && hasVolumeOutOfReach(pod, snapshot)) return this.#fail(pod);
    const changes = this.#changes;
    const { filters, twin } = this.#past.prepare(pod, snapshot, changes);
    if (filters.notEvaluated.length > 0) this.notEvaluated = filters.notEvaluated;
    const choose = nodeChooser(pod, only, filters, snapshot, this.options);
    const node = choose() ?? this.#preempt(pod, only, filters);
    if (!node) return this.#fail(pod);
    const { name, uid = '' } = pod.metadata;
    const model = twin ?? newRecordOf(pod);
    const ready = andStart && model.claims.length === 0 && this.options.canStart?.(pod) !== false;
    const record = replicaOf(model, name, uid, node.name, ready);
    const devices = twin ? NONE : resourceClaimsBoundWith(pod, node.name, filters.devicesChosenOn(node), snapshot);
    const { claims, footprint } = record;
    if (this.created.has(uid)) this.placed.push(record);
    if (claims.length > 0) this.#store(claimsSettledOn(node.name, pod, filters.volumesChosenOn(node), snapshot));
    this.#store(devices);
    this.#put(record);
    this.#arrivals.add(record);
    if (claims.length + footprint.disks.length + devices.length === 0)
      this.#past.noteSuccess({ pod, filters, choose, record, changes: changes + 1 }, node);
    return record;
  }

  /**
   * Creates, places and starts a pod that differs from `record` only in its name, which must be new. It is the quick way
   * for a run of replicas, and so does nothing unless `record` was the last change and nothing stands in the way.
   */
  addTwinOf(record: Pod, nameOf: () => string): Pod | undefined {
    const last = this.#past.last;
    if (last?.record !== record || last.changes !== this.#changes || !record.ready || !this.#creates) return undefined;
    const { pod } = last;
    const quotas = this.options.quotasIn(record.namespace);
    if (quotas?.hasQuotas && quotas.refusal(pod)) return undefined;
    const node = last.choose();
    if (!node) return undefined;
    const twin = replicaOf(record, nameOf(), this.created.nextUid, node.name, true);
    quotas?.book(pod, 1n);
    this.created.add(pod);
    this.placed.push(twin);
    this.#tables.pods.add(keyOf(twin.namespace, twin.name), twin);
    this.#arrivals.add(twin);
    last.record = twin;
    last.changes = this.#changes;
    this.#past.noteSuccess(last, node);
    return twin;
  }

  /** Lets a Pending pod of an old revision take a node that the change has opened, before the new pods do. */
  placeIfOldPodsGoFirst(pod: Pod): Pod {
    const specimen = this.options.oldPodsGoFirst && !pod.nodeName && this.options.specimenOf(pod);
    if (!specimen) return pod;
    const metadata = { ...specimen.metadata, name: pod.name, uid: pod.uid };
    const placed = this.place({ ...specimen, metadata, spec: { ...specimen.spec, nodeName: undefined } });
    this.unplaced = undefined;
    return placed ? { ...placed, ready: true } : pod;
  }

  /** Starts a placed pod, unless something that it needs is missing, or is attached to another node. */
  start(pod: RawPod, record: Pod): boolean {
    if (record.ready) return true;
    const attached = record.claims.length > 0 ? [...attachedElsewhere(record, this.snapshot)] : [];
    if (attached.some((node) => node !== record.nodeName) || this.options.canStart?.(pod) === false) return false;
    this.#put({ ...record, phase: 'Running', ready: true });
    return true;
  }

  /** Whether it has not been removed, nor replaced by a pod of its name. */
  holds(pod: Pod): boolean {
    return this.#tables.pods.get(keyOf(pod.namespace, pod.name))?.uid === pod.uid;
  }

  /** Gives back the pods' share of quotas and their devices. Enough for those that the base no longer has. */
  release(pods: readonly Pod[]): void {
    for (const pod of pods) {
      const quotas = this.options.quotasIn(pod.namespace);
      const specimen = quotas?.hasQuotas && (this.created.objectOf(pod) ?? this.options.specimenOf(pod));
      if (!specimen || this.#removed.has(pod.uid)) continue;
      this.#removed.add(pod.uid);
      quotas.book(specimen, -1n);
    }
    this.#departures += pods.length;
    this.#store(resourceClaimsReleasedBy(pods, this.snapshot));
  }

  remove(pod: Pod): void {
    const { competitors } = this.options;
    this.release([pod]);
    if (!this.holds(pod)) return;
    const node = competitors && pod.nodeName ? this.base.node(pod.nodeName) : undefined;
    const before = node && this.snapshot.requestedOn(node.name);
    this.#take(pod);
    if (node && before) this.placeCompetitors(node, (competitor) => !hasRoomFor(competitor, node, before));
  }

  /** Lets those waiting pods onto the node for which it has just become a possibility. */
  placeCompetitors(node: Node, wasShutOut: (competitor: Pod) => boolean): void {
    for (const competitor of this.options.competitors?.for(node) ?? []) {
      if (!wasShutOut(competitor) || this.snapshot.pod(competitor.namespace, competitor.name)?.nodeName) continue;
      if (!hasRoomFor(competitor, node, this.snapshot.requestedOn(node.name))) continue;
      this.#put({ ...competitor, nodeName: node.name });
      this.#arrivals.add(competitor);
      this.competitorsPlaced.push(competitor);
    }
  }

  /** How many pods have come or gone. */
  get #changes(): number {
    return this.#arrivals.total + this.#departures;
  }

  #take({ namespace, name }: Pod): void {
    this.#past.roomSeen.forget(this.snapshot.pod(namespace, name)?.nodeName ?? '');
    this.#tables.pods.set(keyOf(namespace, name), undefined);
  }

  #fail(pod: RawPod): undefined {
    this.unplaced = pod;
    this.#past.noteFailure(pod, this.clockFor(pod));
  }

  #preempt(pod: RawPod, only: Node | undefined, filters: PreparedFilters): Node | undefined {
    if (!this.options.preempts || !mayPreempt(pod) || pod.spec.nodeName) return undefined;
    const { priority = 0 } = pod.spec;
    if (this.#arrivals.lowestPriority >= priority && !mayHaveLesser(priority, this.base)) return undefined;
    const helps = (candidate: Node) => filters.victimsOn(candidate) !== undefined;
    const node = only ? [only].find(helps) : this.options.ordering.choose(helps);
    for (const victim of (node && filters.victimsOn(node)) ?? []) {
      this.#take(victim);
      this.#departures++;
      this.preemptions.push({ victim, by: pod });
    }
    return node;
  }

  #put(pod: Pod): void {
    this.#tables.pods.set(keyOf(pod.namespace, pod.name), pod);
  }

  #store(objects: readonly RawObject[]): void {
    const { claims, volumes, resourceClaims } = this.#tables;
    for (const object of objects) {
      const table = { PersistentVolume: volumes, ResourceClaim: resourceClaims }[object.kind] ?? claims;
      table.set(keyOf(object.metadata.namespace, object.metadata.name), object as never);
    }
  }
}
