import type { Pod } from '../../model/pod.js';
import { slimPod } from '../../model/pod.js';
import type { RawObject, RawPod } from '../../model/raw.js';
import type { ObjectRef } from '../../model/reference.js';
import { identityOf, podRef, refOf } from '../../model/reference.js';
import { groupBy } from '../../util/group.js';
import { getOrCompute } from '../../util/memo.js';
import type { QuotaShortfall } from '../admission/quota.js';
import { Ordering } from '../simulation/node-order.js';
import { playOut } from '../simulation/play-out.js';
import type { QuotaUsage } from '../simulation/quota-usage.js';
import type { ControllerRun, Rollout } from '../simulation/rollout.js';
import { Sandbox } from '../simulation/sandbox.js';
import type { Hold } from './disruption/budgets.js';
import { Drain } from './disruption/drain.js';
import { FORECAST_MARK, type Participant } from './participant.js';
import type { Scene } from './scene.js';

/** How one participant fared in one trial. */
export interface Result {
  readonly trial: ForecastTrial;
  readonly rollout: Rollout;
  readonly displaced: readonly Pod[];
  /** Its pods that the drain cannot evict. */
  readonly held: readonly { readonly pod: Pod; readonly hold: Hold }[];
}

/** One workload creates all the pods that it can before the others create any, or after. Random orders seldom do that. */
export interface Race {
  readonly participant: Participant;
  readonly wins: boolean;
}

/** The change played through once, under one ordering. */
export class ForecastTrial {
  readonly sandbox: Sandbox;
  readonly results = new Map<Participant, Result>();
  /** The release's new objects that a quota refuses, by identity. */
  readonly refused = new Map<string, { object: RawObject; shortfall: QuotaShortfall }>();
  readonly #usage = new Map<string, QuotaUsage>();
  readonly #runs = new Map<Participant, ControllerRun>();
  readonly #turns: Pick<ControllerRun, 'step'>[] = [];
  readonly #displaced = new Map<Participant, readonly Pod[]>();
  #preemptionsSeen = 0;
  #isRaceOver = false;
  #firstPlaced: Map<string, Pod> | undefined;
  #victims: Map<string, Sandbox['preemptions']> | undefined;

  constructor(
    private readonly scene: Scene,
    variant: number,
    private readonly race?: Race,
  ) {
    const ordering = new Ordering(scene.snapshot.nodes, variant);
    this.sandbox = new Sandbox(scene.surviving, {
      ordering,
      mark: FORECAST_MARK,
      preempts: true,
      oldPodsGoFirst: ordering.flip(),
      oldPodsLeaveAtOnce: ordering.flip(),
      followsVolumes: ordering.flip(),
      quotasIn: (namespace) => this.usageIn(namespace),
      specimenOf: (pod) => scene.specimens.of(pod),
      refusalOf: (pod) => scene.obstaclesTo(pod)?.refusal?.words,
      canStart: (pod) => !scene.obstaclesTo(pod)?.unresolved,
    });
  }

  usageIn(namespace: string): QuotaUsage | undefined {
    const policies = this.scene.policies.get(namespace);
    return policies && getOrCompute(this.#usage, namespace, policies.usage);
  }

  /** The first of the workload's new pods that got a node, as it was before that. */
  firstPlacedOf(ref: ObjectRef): RawPod | undefined {
    if (!this.#firstPlaced) {
      this.#firstPlaced = new Map();
      let previous: Pod | undefined;
      for (const pod of this.sandbox.placed) {
        if (!pod.owner || pod.owner !== previous?.owner) getOrCompute(this.#firstPlaced, this.#keyOf(pod), () => pod);
        previous = pod;
      }
    }
    const first = this.#firstPlaced.get(identityOf(ref));
    return first && this.sandbox.created.objectOf(first);
  }

  victimsOf(ref: ObjectRef): Pod[] {
    this.#victims ??= groupBy(this.sandbox.preemptions, ({ by }) => this.#keyOf(slimPod(by)));
    return this.#victims.get(identityOf(ref))?.map(({ victim }) => victim) ?? [];
  }

  async play(): Promise<this> {
    const { scene, sandbox } = this;
    const participants = [...scene.participants.values()].filter(({ rejection }) => !rejection);
    this.#createObjects();
    for (const pod of scene.snapshot.terminatingPods)
      if (scene.snapshot.node(pod.nodeName ?? '')?.ready) sandbox.remove(pod);
    await this.#loseNodes();
    for (const participant of participants.filter(({ alone }) => alone === 'before')) await this.#runAlone(participant);
    for (const participant of participants.filter(({ alone }) => !alone)) {
      this.#runOf(participant);
      await scene.giveWay?.();
    }
    const drain = new Drain(scene.toEvict, scene.budgets, sandbox, (pod) => this.#displace(pod));
    this.#turns.push(drain);
    if (this.race) {
      await playOut(this.#turns, sandbox, this.#afterStep);
      this.#isRaceOver = true;
      sandbox.wake();
    }
    await playOut(this.#turns, sandbox, this.#afterStep);
    for (const participant of participants.filter(({ alone }) => alone === 'after')) await this.#runAlone(participant);
    const held = groupBy(drain.held, ({ pod }) => this.#ownerOf(pod));
    for (const [participant, run] of this.#runs) {
      this.results.set(participant, {
        trial: this,
        rollout: run.outcome(),
        displaced: this.#displaced.get(participant) ?? [],
        held: held.get(participant) ?? [],
      });
      await scene.giveWay?.();
    }
    // What the controllers keep of each pod is most of a large trial's memory.
    this.#runs.clear();
    this.#turns.length = 0;
    return this;
  }

  #createObjects(): void {
    for (const object of this.scene.release.created) {
      const usage = this.usageIn(object.metadata.namespace ?? '');
      const [shortfall] = usage?.shortfallsOf([object]) ?? [];
      if (shortfall) this.refused.set(identityOf(refOf(object)), { object, shortfall });
      else usage?.bookObjects([object]);
    }
  }

  async #loseNodes(): Promise<void> {
    const { scene } = this;
    for (const { name } of scene.lost) {
      this.sandbox.release(scene.snapshot.podsOn(name));
      const pause = scene.giveWay?.();
      if (pause) await pause;
    }
    for (const pods of scene.toLose) {
      this.#replace(pods);
      const pause = scene.giveWay?.();
      if (pause) await pause;
    }
  }

  async #runAlone(participant: Participant): Promise<void> {
    const { sandbox } = this;
    const placedBefore = sandbox.placed.length;
    const run = participant.start(sandbox);
    await playOut([run], sandbox, this.#afterStep);
    const rollout = run.outcome();
    this.results.set(participant, { trial: this, rollout, displaced: [], held: [] });
    // One that is stuck stays, for its diagnosis to see.
    for (const { namespace, name } of rollout.complete ? sandbox.placed.slice(placedBefore) : []) {
      const pod = sandbox.snapshot.pod(namespace, name);
      if (pod) sandbox.remove(pod);
    }
  }

  /** A CronJob's next run takes part under the CronJob. */
  #keyOf(pod: Pod): string {
    const key = this.scene.keyOf(pod);
    return this.scene.participants.has(key) ? key : identityOf(this.scene.snapshot.workloadOf(pod) ?? podRef(pod));
  }

  #ownerOf(pod: Pod): Participant | undefined {
    return this.scene.participants.get(this.scene.keyOf(pod));
  }

  #runOf(participant: Participant): ControllerRun {
    return getOrCompute(this.#runs, participant, () => {
      const run = participant.start(this.sandbox);
      const lags = this.race && (participant === this.race.participant) !== this.race.wins;
      const stepWithoutCreating = () =>
        this.#isRaceOver ? run.step() : this.sandbox.withoutCreating(() => run.step());
      this.#turns.push(lags ? { step: stepWithoutCreating } : run);
      return run;
    });
  }

  #displace(pod: Pod): void {
    this.#replace([pod]);
    this.sandbox.remove(pod);
  }

  /** Pods of one controller. */
  #replace(pods: readonly [Pod, ...Pod[]]): void {
    const participant = this.#ownerOf(pods[0]);
    if (!participant) return;
    const run = participant.alone || participant.rejection ? undefined : this.#runOf(participant);
    for (const pod of pods) run?.lose(pod);
    this.#displaced.set(participant, this.#displaced.get(participant)?.concat(pods) ?? pods);
  }

  /** The controllers of preempted pods replace them, and so join in. */
  readonly #afterStep = (): Promise<void> | undefined => {
    const { preemptions } = this.sandbox;
    if (preemptions.length === this.#preemptionsSeen) return this.scene.giveWay?.();
    const victims = preemptions.slice(this.#preemptionsSeen).map(({ victim }) => victim);
    this.#preemptionsSeen = preemptions.length;
    return Promise.all(victims.map((victim) => this.scene.expectToLose([victim]))).then(() => {
      for (const victim of victims) this.#displace(victim);
    });
  };
}
