import type { Node } from '../../model/node.js';
import { claimsOf, type Pod, slimPod } from '../../model/pod.js';
import type { RawObject, RawPod, ResourceClaim } from '../../model/raw.js';
import { keyOf, namespaceOf } from '../../model/reference.js';
import { Snapshot } from '../../model/snapshot.js';
import { OverlayTable } from '../../model/table.js';
import type { Text } from '../../model/text.js';
import { resourceClaimsReleasedBy } from '../filters/device-claims.js';
import { type PreparedFilters, prepareFilters } from '../filters/index.js';
import { mayPreempt } from '../filters/preemption.js';
import { type CompetingPods, hasRoomFor } from './competing-pods.js';
import type { Ordering } from './node-order.js';
import type { QuotaUsage } from './quota-usage.js';
import { resourceClaimsBoundWith } from './sandbox-devices.js';
import { attachedElsewhere, type ClaimTemplate, claimsCreatedFor, claimsSettledOn } from './sandbox-storage.js';

export interface SandboxOptions {
  readonly ordering: Ordering;
  readonly quotas: QuotaUsage;
  readonly competitors: CompetingPods;
  /** Whether the fix is meant to work by preemption. No other fix may lean on it. */
  readonly preempts: boolean;
  /** Whether Pending pods of an old revision are placed before the new ones, on nodes that the fix opens to both. */
  readonly oldPodsGoFirst: boolean;
  /** The whole object of a pod like this one, for its rules and for what it counts against a quota. */
  specimenOf(pod: Pod): RawPod | undefined;
}

/** A cluster in which pods are created, placed and removed one at a time. */
export class Sandbox {
  /** The pod that last found no node, and the API server's last refusal. */
  unplaced: RawPod | undefined;
  refusal: Text | undefined;
  notEvaluated: readonly Text[] = [];
  wasRefused = false;
  assumesProvisioning = false;
  victims = 0;
  readonly competitorsPlaced: Pod[] = [];
  /** The pods that were created and got a node. */
  readonly placed: RawPod[] = [];

  readonly #pods;
  readonly #claims;
  readonly #volumes;
  readonly #resourceClaims;
  readonly #created = new Map<string, RawPod>();

  constructor(
    private readonly base: Snapshot,
    readonly options: SandboxOptions,
  ) {
    this.#pods = new OverlayTable(base.tables.pods);
    this.#claims = new OverlayTable(base.tables.claims);
    this.#volumes = new OverlayTable(base.tables.volumes);
    this.#resourceClaims = new OverlayTable(base.tables.resourceClaims);
  }

  /** As it is now; not to be kept across a change. */
  get snapshot(): Snapshot {
    const { tables, version, gaps } = this.base;
    const own = {
      pods: this.#pods,
      claims: this.#claims,
      volumes: this.#volumes,
      resourceClaims: this.#resourceClaims,
    };
    return new Snapshot({ ...tables, ...own }, version, gaps);
  }

  /** False when the API server would refuse the pod. */
  create(pod: RawPod, claimTemplates: readonly ClaimTemplate[] = []): boolean {
    this.refusal = this.options.quotas.refusal(pod);
    this.wasRefused ||= this.refusal !== undefined;
    if (this.refusal) return false;
    pod.metadata.uid = `simulated-${pod.metadata.name}`;
    this.options.quotas.book(pod, 1n);
    this.#created.set(pod.metadata.uid, pod);
    const { objects, assumed } = claimsCreatedFor(pod, claimTemplates, this.snapshot);
    this.#store(objects);
    this.assumesProvisioning ||= assumed;
    return true;
  }

  /** `only` saves the search for a pod that is tied to one node. */
  place(pod: RawPod, only?: Node): Pod | undefined {
    const { snapshot } = this;
    const filters = prepareFilters(pod, snapshot);
    if (filters.notEvaluated.length > 0) this.notEvaluated = filters.notEvaluated;
    const fitting = only ? [only].find(filters.fits) : this.#choose(pod, filters, snapshot);
    const node = fitting ?? this.#preempt(pod, filters);
    if (!node) {
      this.unplaced = pod;
      return undefined;
    }
    const bound = { ...pod, spec: { ...pod.spec, nodeName: node.name }, status: { phase: 'Pending' } };
    const record = slimPod(bound);
    if (this.#created.has(record.uid)) this.placed.push(bound);
    if (record.claims.length > 0) this.#store(claimsSettledOn(node.name, pod, filters.volumesChosenOn(node), snapshot));
    this.#storeResourceClaims(resourceClaimsBoundWith(pod, node.name, filters.devicesChosenOn(node), snapshot));
    this.#put(record);
    return record;
  }

  /** Lets a Pending pod of an old revision take a node that the fix has opened, before the new pods do. */
  placeIfOldPodsGoFirst(pod: Pod): Pod {
    const specimen = this.options.oldPodsGoFirst && !pod.nodeName && this.options.specimenOf(pod);
    if (!specimen) return pod;
    const metadata = { ...specimen.metadata, name: pod.name, uid: pod.uid };
    const placed = this.place({ ...specimen, metadata, spec: { ...specimen.spec, nodeName: undefined } });
    this.unplaced = undefined;
    return placed ? { ...placed, ready: true } : pod;
  }

  /** Starts a placed pod, unless one of its volumes is attached to another node. */
  start(pod: Pod): boolean {
    if (pod.claims.length > 0 && [...attachedElsewhere(pod, this.snapshot)].some((node) => node !== pod.nodeName))
      return false;
    if (pod.claims.length > 0) this.#put({ ...pod, phase: 'Running', ready: true });
    return true;
  }

  remove(pod: Pod): void {
    const specimen = this.#created.get(pod.uid) ?? this.options.specimenOf(pod);
    if (specimen) this.options.quotas.book(specimen, -1n);
    const node = pod.nodeName ? this.base.node(pod.nodeName) : undefined;
    const before = node && this.snapshot.requestedOn(node.name);
    this.#pods.set(keyOf(pod.namespace, pod.name), undefined);
    this.#storeResourceClaims(resourceClaimsReleasedBy([pod], this.snapshot));
    if (node && before) this.placeCompetitors(node, (competitor) => !hasRoomFor(competitor, node, before));
  }

  /** Lets those waiting pods onto the node for which it has just become a possibility. */
  placeCompetitors(node: Node, wasShutOut: (competitor: Pod) => boolean): void {
    for (const competitor of this.options.competitors.for(node)) {
      if (!wasShutOut(competitor) || this.#pods.get(keyOf(competitor.namespace, competitor.name))?.nodeName) continue;
      if (!hasRoomFor(competitor, node, this.snapshot.requestedOn(node.name))) continue;
      this.#put({ ...competitor, nodeName: node.name });
      this.competitorsPlaced.push(competitor);
    }
  }

  /** Where a volume is attached elsewhere, the scheduler may well pick a node that cannot have it; so we do. */
  #choose(pod: RawPod, filters: PreparedFilters, snapshot: Snapshot): Node | undefined {
    const { ordering } = this.options;
    const attached = attachedElsewhere(
      { namespace: namespaceOf(pod), name: pod.metadata.name, claims: claimsOf(pod) },
      snapshot,
    );
    const elsewhere =
      attached.size > 0 ? ordering.choose((node) => !attached.has(node.name) && filters.fits(node)) : undefined;
    return elsewhere ?? ordering.choose(filters.fits);
  }

  #preempt(pod: RawPod, filters: PreparedFilters): Node | undefined {
    if (!this.options.preempts || !mayPreempt(pod)) return undefined;
    const node = this.options.ordering.choose((candidate) => filters.victimsOn(candidate) !== undefined);
    for (const victim of (node && filters.victimsOn(node)) ?? []) {
      this.#pods.set(keyOf(victim.namespace, victim.name), undefined);
      this.victims++;
    }
    return node;
  }

  #put(pod: Pod): void {
    this.#pods.set(keyOf(pod.namespace, pod.name), pod);
  }

  #storeResourceClaims(claims: readonly ResourceClaim[]): void {
    for (const claim of claims) this.#resourceClaims.set(keyOf(namespaceOf(claim), claim.metadata.name), claim);
  }

  #store(objects: readonly RawObject[]): void {
    for (const object of objects) {
      const table = object.kind === 'PersistentVolume' ? this.#volumes : this.#claims;
      table.set(keyOf(object.metadata.namespace, object.metadata.name), object);
    }
  }
}
