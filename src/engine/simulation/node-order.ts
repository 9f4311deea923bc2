import type { Node } from '../../model/node.js';

/** A small seeded generator, so that the same cluster always gives the same answer. */
function shuffled<T>(items: readonly T[], seed: number): T[] {
  const result = [...items];
  let state = seed * 2654435761;
  for (let index = result.length - 1; index > 0; index--) {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    const other = Math.floor((state / 2 ** 32) * (index + 1));
    [result[index], result[other]] = [result[other] as T, result[index] as T];
  }
  return result;
}

/**
 * One of the ways in which the scheduler's scoring and the controllers' choices might fall out. We model neither, so a
 * fix has to work under several: even ones spread pods over the nodes, odd ones pack them.
 */
export class Ordering {
  readonly #nodes: readonly Node[];
  #start = 0;

  constructor(
    nodes: readonly Node[],
    private readonly variant: number,
  ) {
    this.#nodes = this.arrange(nodes);
  }

  arrange<T>(items: readonly T[]): readonly T[] {
    if (this.variant < 2) return this.variant === 0 ? items : items.toReversed();
    return shuffled(items, this.variant);
  }

  choose(fits: (node: Node) => boolean): Node | undefined {
    for (let step = 0; step < this.#nodes.length; step++) {
      const index = (this.#start + step) % this.#nodes.length;
      const node = this.#nodes[index];
      if (!node || !fits(node)) continue;
      this.#start = this.variant % 2 === 0 ? index + 1 : index;
      return node;
    }
    return undefined;
  }
}
