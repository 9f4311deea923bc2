import type { Pod } from '../../../model/pod.js';
import type { Sandbox } from '../../simulation/sandbox.js';
import type { Budgets, Hold } from './budgets.js';

/** Evicts pods as `kubectl drain` does: each as soon as its budget allows, trying again for as long as it does not. */
export class Drain {
  /** Taken from the end. */
  #due: Pod[];
  #refused: Pod[] = [];

  constructor(
    pods: readonly Pod[],
    private readonly budgets: Budgets,
    private readonly sandbox: Sandbox,
    private readonly evict: (pod: Pod) => void,
  ) {
    this.#due = [...sandbox.options.ordering.arrange(pods)];
  }

  /** The pods that are still there, each with what holds it. */
  get held(): { pod: Pod; hold: Hold }[] {
    return this.#refused.flatMap((pod) => {
      const hold = this.sandbox.holds(pod) && this.budgets.holdOn(pod, this.sandbox.snapshot);
      return hold ? [{ pod, hold }] : [];
    });
  }

  step(): boolean {
    if (this.#evictOne()) return true;
    [this.#due, this.#refused] = [this.#refused.reverse(), []];
    return this.#evictOne();
  }

  #evictOne(): boolean {
    const { snapshot } = this.sandbox;
    for (let pod = this.#due.pop(); pod; pod = this.#due.pop()) {
      if (!this.sandbox.holds(pod)) continue;
      if (this.budgets.holdOn(pod, snapshot)) this.#refused.push(pod);
      else {
        this.evict(pod);
        return true;
      }
    }
    return false;
  }
}
