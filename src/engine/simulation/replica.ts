import type { Node } from '../../model/node.js';
import type { Pod } from '../../model/pod.js';
import type { RawPod } from '../../model/raw.js';
import type { Text } from '../../model/text.js';
import type { Sandbox } from './sandbox.js';
import type { ClaimTemplate } from './sandbox-storage.js';

interface ReplicaOptions {
  readonly claimTemplates?: readonly ClaimTemplate[];
  /** The only node that it may have. */
  readonly node?: Node;
}

/** A new pod on its way through admission, the scheduler and the kubelet. Each step says whether it succeeded. */
export class Replica {
  stage: 'not-created' | 'unscheduled' | 'starting' | 'running' = 'not-created';
  /** Once it has a node. */
  record: Pod | undefined;
  refusal: Text | undefined;
  #failedAt = -1;

  constructor(
    readonly pod: RawPod,
    private readonly sandbox: Sandbox,
    private readonly options: ReplicaOptions = {},
  ) {}

  /** False after a failure, until something has happened that could help. */
  get mayAdvance(): boolean {
    return this.#failedAt < 0 || this.#failedAt !== this.sandbox.clockFor(this.pod);
  }

  /** Takes the next of its three steps. */
  advance(inOneGo = false): boolean {
    if (this.stage === 'running' || !this.mayAdvance) return false;
    const next = this.#attempt(inOneGo);
    this.#failedAt = next ? -1 : this.sandbox.clockFor(this.pod);
    this.stage = next ?? this.stage;
    return next !== undefined;
  }

  /** Takes as many steps as it can; true once it runs. */
  finish(): boolean {
    while (this.advance(true));
    return this.stage === 'running';
  }

  #attempt(inOneGo: boolean): Replica['stage'] | undefined {
    const { pod, sandbox, options } = this;
    if (this.stage === 'not-created') {
      const isCreated = sandbox.create(pod, options.claimTemplates);
      this.refusal = sandbox.refusal;
      return isCreated ? 'unscheduled' : undefined;
    }
    if (this.record) return sandbox.start(pod, this.record) ? 'running' : undefined;
    this.record = sandbox.place(pod, options.node, inOneGo);
    return this.record && 'starting';
  }
}

/** Each failure is a search of all nodes, so a pass ends after this many. */
const MAX_FAILED_SEARCHES = 100;

/** Replicas that do not wait for each other. They are tried in passes, one in each step. */
export class ReplicaQueue {
  readonly #waiting = new Set<Replica>();
  #pass: Replica[] = [];
  #failures = 0;
  #exhaustedBy: Replica | undefined;

  constructor(private readonly maxFailures = MAX_FAILED_SEARCHES) {}

  get waiting(): Replica[] {
    return [...this.#waiting];
  }

  get size(): number {
    return this.#waiting.size;
  }

  add(replica: Replica): void {
    this.#waiting.add(replica);
    this.#exhaustedBy = undefined;
  }

  delete(replica: Replica): void {
    this.#waiting.delete(replica);
  }

  /** The replica that was tried, if any was due. */
  step(): Replica | undefined {
    if (this.#pass.length === 0 && (this.#exhaustedBy?.mayAdvance ?? true)) {
      this.#pass = this.waiting.filter(({ mayAdvance }) => mayAdvance).reverse();
      [this.#failures, this.#exhaustedBy] = [0, undefined];
    }
    const replica = this.#pass.pop();
    if (!replica || !this.#waiting.has(replica)) return replica;
    if (replica.finish()) this.#waiting.delete(replica);
    else if (!replica.record && ++this.#failures >= this.maxFailures) [this.#pass, this.#exhaustedBy] = [[], replica];
    return replica;
  }
}

export const nodesOf = (replicas: readonly Replica[]) =>
  replicas.map(({ record }) => record?.nodeName).filter((name) => name !== undefined);
