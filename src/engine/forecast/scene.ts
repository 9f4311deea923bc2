import { isSameData } from '../../model/intern.js';
import { found, type Lookup } from '../../model/lookup.js';
import type { Node } from '../../model/node.js';
import { isActive, type Pod } from '../../model/pod.js';
import type { DisruptionBudget, RawPod } from '../../model/raw.js';
import { controllerOf, identityOf, namespaceOf, type ObjectRef, refOf } from '../../model/reference.js';
import type { Snapshot } from '../../model/snapshot.js';
import { count, say, type Text } from '../../model/text.js';
import { groupBy } from '../../util/group.js';
import { getOrCompute, memoize } from '../../util/memo.js';
import { inParallel } from '../../util/parallel.js';
import type { Sources } from '../pipeline/context.js';
import { Budgets } from './disruption/budgets.js';
import { belongsToNode, nodesMatching, withNodesOut, withoutPodsOn } from './disruption/nodes.js';
import { admissionDoubts, schedulingDoubts } from './doubts.js';
import type { PlannedChange } from './forecast.js';
import { type NewPod, type Obstacles, obstaclesTo } from './obstacles.js';
import type { Doubt } from './participant.js';
import { doubtsOver, type Participant, participantRefOf } from './participant.js';
import { type Policies, policiesIn } from './policies.js';
import { type AppliedRelease, readRelease } from './release/index.js';
import { Replacements } from './replacements.js';
import { Specimens } from './specimens.js';

type Member = Pick<Pod, 'namespace' | 'name' | 'owner'>;

/** Past this many workloads, a displaced pod's successor is a copy of it, and what it refers to is not looked up. */
const MAX_READ_IN_FULL = 200;
const MAX_WAITING_WORKLOADS = 50;
/** No more than the connections that are kept open. */
export const READS_AT_ONCE = 12;

/** A record does not say which of a kubelet's features its pod needs. That is of no matter while all have the same. */
const declareAlike = memoize((nodes: readonly Node[]) =>
  nodes.every(({ declaredFeatures }) => isSameData(declaredFeatures, nodes[0]?.declaredFeatures)),
);

/** Pods of one controller, or one bare pod, meet the same obstacles. */
const obstacleKey = (pod: RawPod) => controllerOf(pod)?.uid ?? identityOf(refOf(pod));

const byController = (pods: readonly Pod[]) => [...groupBy(pods, (pod) => pod.owner?.uid ?? pod.uid).values()];

/** The cluster as a change finds it, with everything read that trying the change needs. */
export class Scene implements Sources {
  /** With the release applied, the drained nodes cordoned and the lost ones gone; no pod has moved yet. */
  readonly snapshot: Snapshot;
  /** The same without the lost nodes' pods. */
  readonly surviving: Snapshot;
  readonly lookup: Lookup;
  readonly now: number;
  readonly giveWay: Sources['giveWay'];
  readonly specimens: Specimens;
  readonly participants = new Map<string, Participant>();
  readonly policies = new Map<string, Policies>();
  readonly notChecked: Text[] = [];
  toEvict: readonly Pod[] = [];
  /** The lost nodes' pods, by their controller. */
  toLose: readonly [Pod, ...Pod[]][] = [];
  readsTemplates = true;
  budgets: Budgets;
  readonly #refs = new Map<string, { ref: ObjectRef; key: string }>();
  readonly #obstacles = new Map<string, Obstacles>();
  readonly #policyReads = new Map<string, Promise<Policies>>();
  readonly #drainedNames: ReadonlySet<string>;

  private constructor(
    readonly before: Sources,
    readonly release: AppliedRelease,
    readonly drained: readonly Node[],
    readonly lost: readonly Node[],
  ) {
    this.snapshot = withNodesOut(release.snapshot, drained, lost);
    this.surviving = withoutPodsOn(this.snapshot, lost);
    ({ now: this.now, giveWay: this.giveWay } = before);
    this.lookup = release.lookup;
    this.specimens = new Specimens(this.lookup);
    this.budgets = new Budgets([], this.snapshot);
    this.#drainedNames = new Set(drained.map(({ name }) => name));
  }

  /** Throws a TargetError for nodes that cannot be found. */
  static async of({ release = [], drain = [], lose = [] }: PlannedChange, sources: Sources): Promise<Scene> {
    const select = (texts: readonly string[]) =>
      new Set(texts.flatMap((text) => nodesMatching(text, sources.snapshot)));
    const lost = select(lose);
    const drained = [...select(drain)].filter((node) => !lost.has(node));
    const scene = new Scene(sources, await readRelease(release, sources), drained, [...lost]);
    await scene.#read();
    return scene;
  }

  isDrained(nodeName: string | undefined): boolean {
    return this.#drainedNames.has(nodeName ?? '');
  }

  keyOf(pod: Member): string {
    return this.#refOf(pod).key;
  }

  obstaclesTo(pod: RawPod): Obstacles | undefined {
    return this.#obstacles.size > 0 ? this.#obstacles.get(obstacleKey(pod)) : undefined;
  }

  /** The participant that these pods belong to, ready to lose them. */
  async expectToLose(pods: readonly [Pod, ...Pod[]]): Promise<Participant> {
    const participant = await this.#participantOf(pods[0]);
    await participant.expectToLose?.(pods);
    return participant;
  }

  /** A request for each of thousands of workloads would take longer than the rest, so their records have to do. */
  async readSpecimen(sample: Pod): Promise<void> {
    const mayDo =
      !this.readsTemplates &&
      declareAlike(this.before.snapshot.nodes) &&
      !(await this.#policiesIn(sample.namespace)).needsWholePods;
    if (!(mayDo && this.specimens.sketch(sample))) await this.specimens.read([sample]);
  }

  /** Reads what could stand in the way of one kind of new pod. */
  async expect(participant: Participant, pod: NewPod): Promise<void> {
    const { specimen } = pod;
    const aboutPods = (doubts: readonly Doubt[]) =>
      participant.doubts.push(...doubts.map((doubt) => ({ ...doubt, ofNewPods: true })));
    aboutPods([
      ...schedulingDoubts(specimen, this.snapshot),
      ...(await this.#policiesIn(namespaceOf(specimen))).doubts,
    ]);
    if (!this.readsTemplates && !pod.isWritten) return;
    const [obstacles, doubts] = await Promise.all([
      obstaclesTo(pod, this, this.release),
      admissionDoubts(pod, participant.ref, this),
    ]);
    this.#obstacles.set(obstacleKey(specimen), obstacles);
    aboutPods([...obstacles.doubts, ...doubts]);
  }

  /** The pods that have to leave these nodes. */
  async #displacedFrom(nodes: readonly Node[]): Promise<Pod[]> {
    const pods: Pod[] = [];
    for (const { name } of nodes) {
      for (const pod of this.snapshot.podsOn(name)) if (isActive(pod) && !belongsToNode(pod)) pods.push(pod);
      await this.giveWay?.();
    }
    return pods;
  }

  async #read(): Promise<void> {
    const { snapshot, release } = this;
    this.toEvict = await this.#displacedFrom(this.drained);
    const lost = await this.#displacedFrom(this.lost);
    this.toLose = byController(lost);
    const displaced = this.toEvict.length > 0 ? byController(this.toEvict.concat(lost)) : this.toLose;
    this.readsTemplates = displaced.length <= MAX_READ_IN_FULL;
    for (const workload of release.workloads) this.participants.set(identityOf(workload.ref), workload);
    await inParallel(release.workloads, READS_AT_ONCE, async (workload) => {
      await this.expect(workload, workload.newPod);
      const pods = snapshot.podsOf({ uid: snapshot.workload(workload.ref)?.uid ?? 'none' });
      const isCounted = this.policies.get(workload.ref.namespace ?? '')?.hasQuotas;
      await this.specimens.read(isCounted ? pods : pods.filter(({ nodeName }) => !nodeName));
    });
    await inParallel(release.untouchedPods, READS_AT_ONCE, (pod) => this.#participantOf(pod));
    await inParallel(displaced, READS_AT_ONCE, (pods) => this.expectToLose(pods).then(this.giveWay));
    await this.#readWaiting();
    await this.#readBudgets();
    const leaving = snapshot.terminatingPods.filter(({ namespace }) => this.policies.get(namespace)?.hasQuotas);
    await this.specimens.read(leaving);
    if (!this.readsTemplates)
      this.notChecked.push(
        say`With ${count(displaced.length, 'workload')} to move, each pod's successor was taken to be a copy of it.`,
      );
  }

  async #readWaiting(): Promise<void> {
    const refused = this.snapshot.pendingPods.filter((pod) => !pod.nodeName && pod.waitingReason === 'Unschedulable');
    const others = [...groupBy(refused, (pod) => this.keyOf(pod))]
      .filter(([key]) => !this.participants.has(key))
      .map(([, [pod]]) => pod)
      .sort((a, b) => b.footprint.priority - a.footprint.priority);
    await inParallel(others.slice(0, MAX_WAITING_WORKLOADS), READS_AT_ONCE, (pod) => this.#participantOf(pod));
    if (others.length > MAX_WAITING_WORKLOADS)
      this.notChecked.push(
        say`The Pending pods of ${count(others.length - MAX_WAITING_WORKLOADS, 'more workload')}, which may take room that comes free.`,
      );
  }

  async #readBudgets(): Promise<void> {
    const budgets: DisruptionBudget[] = [];
    await inParallel([...groupBy(this.toEvict, (pod) => pod.namespace)], READS_AT_ONCE, async ([namespace, pods]) => {
      const read = await this.lookup.list<DisruptionBudget>({
        apiVersion: 'policy/v1',
        kind: 'PodDisruptionBudget',
        namespace,
      });
      budgets.push(...(found(read) ?? []));
      const doubts = doubtsOver(read, "The namespace's disruption budgets");
      for (const pod of doubts.length > 0 ? pods : []) this.participants.get(this.keyOf(pod))?.doubts.push(...doubts);
    });
    this.budgets = new Budgets(budgets, this.snapshot);
    for (const pod of this.toEvict.filter((each) => !each.ready && this.budgets.covering(each).length > 0)) {
      const reason = say`One of its pods is not ready. If its replacement is not ready either, the budget may hold up the drain.`;
      this.participants.get(this.keyOf(pod))?.doubts.push({ reason, about: 'fits' });
    }
  }

  async #participantOf(pod: Pod): Promise<Participant> {
    const known = this.participants.get(this.keyOf(pod));
    if (known) return known;
    const replacements = new Replacements(this.#refOf(pod).ref, pod, this);
    this.participants.set(this.keyOf(pod), replacements);
    await replacements.readWaiting();
    return replacements;
  }

  #refOf(pod: Member): { ref: ObjectRef; key: string } {
    const compute = () => {
      const ref = participantRefOf(pod, this.snapshot);
      return { ref, key: identityOf(ref) };
    };
    return pod.owner ? getOrCompute(this.#refs, pod.owner.uid, compute) : compute();
  }

  #policiesIn(namespace: string): Promise<Policies> {
    return getOrCompute(this.#policyReads, namespace, async () => {
      const policies = await policiesIn(
        namespace,
        { lookup: this.lookup, snapshot: this.before.snapshot },
        this.specimens,
      );
      this.policies.set(namespace, policies);
      return policies;
    });
  }
}
