/** Choices that repeat for a seed. */
export class Random {
  constructor(private state: number) {}

  /** From 0 up to 1, by a Weyl sequence through a 32-bit mixer. */
  fraction(): number {
    this.state = (this.state + 0x9e3779b9) | 0;
    let bits = Math.imul(this.state ^ (this.state >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  }

  chance(probability: number): boolean {
    return this.fraction() < probability;
  }

  /** Both ends included. */
  between(least: number, most: number): number {
    return least + Math.floor(this.fraction() * (most - least + 1));
  }

  pick<T>(...items: T[]): T {
    return items[this.between(0, items.length - 1)] as T;
  }

  maybe<T>(probability: number, make: () => T): T | undefined {
    return this.chance(probability) ? make() : undefined;
  }

  several<T>(least: number, most: number, make: (index: number) => T): T[] {
    return Array.from({ length: this.between(least, most) }, (_, index) => make(index));
  }

  /** Distinct items, in random order. */
  sample<T>(least: number, most: number, items: readonly T[]): T[] {
    const left = [...items];
    return this.several(Math.min(least, left.length), Math.min(most, left.length), () =>
      left.splice(this.between(0, left.length - 1), 1),
    ).flat();
  }
}
