import type { Node } from '../../model/node.js';

/** Variants from this one on weigh the nodes and interleave the controllers at random. */
export const FIRST_SCORING_VARIANT = 8;
/** Like the scheduler on a large cluster, scoring looks at only some of the nodes that fit. */
const NODES_SCORED = 16;
/** The emptiest node, as the scheduler prefers by default; any node; an empty one, give or take; a full one. */
const SCORINGS = [
  { weight: 1, noise: 0.01 },
  { weight: 0, noise: 1 },
  { weight: 1, noise: 0.5 },
  { weight: -1, noise: 0.5 },
] as const;

/**
 * One of the ways in which the scheduler's scoring and the controllers' choices might fall out. We model neither, so a
 * change has to work under several: even ones spread pods over the nodes, odd ones pack them.
 */
export class Ordering {
  readonly #nodes: readonly Node[];
  #start = 0;
  #state: number;

  constructor(
    nodes: readonly Node[],
    private readonly variant: number,
  ) {
    this.#state = variant * 2654435761;
    this.#nodes = this.arrange(nodes);
  }

  arrange<T>(items: readonly T[]): readonly T[] {
    if (this.variant < 2) return this.variant === 0 ? items : items.toReversed();
    const result = [...items];
    for (let index = result.length - 1; index > 0; index--) {
      const other = this.#below(index + 1);
      [result[index], result[other]] = [result[other] as T, result[index] as T];
    }
    return result;
  }

  /** Settles a race between two parts of Kubernetes. The first two variants take one side each. */
  flip(): boolean {
    return this.variant < 2 ? this.variant === 1 : this.#below(2) === 1;
  }

  /** How many steps a controller takes before the next has its turn. */
  stride(): number {
    return this.variant % 3 === 2 ? 1 + this.#below(4) : Number.POSITIVE_INFINITY;
  }

  /** `load` says how full a node would be with the pod, from 0 to 1. */
  choose(fits: (node: Node) => boolean, load?: (node: Node) => number): Node | undefined {
    const first = this.#start;
    if (this.variant < FIRST_SCORING_VARIANT) return this.#at(this.#nextFit(fits, first, first));
    const candidates: Node[] = [];
    for (let from = first; candidates.length < NODES_SCORED; ) {
      const position = this.#nextFit(fits, from, first);
      const node = this.#at(position);
      if (!node) break;
      candidates.push(node);
      from = position + 1;
    }
    if (candidates.length < 2) return candidates[0];
    const { weight, noise } = SCORINGS[this.variant % SCORINGS.length] ?? SCORINGS[0];
    const cost = candidates.map((node) => weight * (load?.(node) ?? 0) + (noise * this.#below(1000)) / 1000);
    return candidates[cost.indexOf(Math.min(...cost))];
  }

  #at(position: number): Node | undefined {
    return position < 0 ? undefined : this.#nodes[position % this.#nodes.length];
  }

  /** Goes on with a round of the nodes that began at `first`. Gives -1 at its end. */
  #nextFit(fits: (node: Node) => boolean, from: number, first: number): number {
    const { length } = this.#nodes;
    for (let position = from; position < first + length; position++) {
      if (!fits(this.#nodes[position % length] as Node)) continue;
      this.#start = (position % length) + (this.variant % 2 === 0 ? 1 : 0);
      return position;
    }
    return -1;
  }

  /** A small seeded generator, so that the same cluster always gives the same answer. */
  #below(bound: number): number {
    this.#state = (Math.imul(this.#state, 1664525) + 1013904223) >>> 0;
    return Math.floor((this.#state / 2 ** 32) * bound);
  }
}
