/** The few operations on text that a backend provides. Everything expires. `Records` is built on this. */
export interface Storage {
  get(collection: string, id: string): Promise<string | undefined>;
  /** Writes `next` if the present text is `expected`, and says whether it did. Undefined stands for no entry. */
  swap(
    collection: string,
    id: string,
    expected: string | undefined,
    next: string | undefined,
    ttlMs: number,
  ): Promise<boolean>;
  /** The ids of the entries that have at least `lifeMs` left, longest first, and how many entries there are in all. */
  ids(collection: string, lifeMs: number, most?: number): Promise<{ ids: string[]; total: number }>;
  getMany(collection: string, ids: readonly string[]): Promise<(string | undefined)[]>;
  /** Leases and counters need not outlive the processes that use them. */
  acquire(lease: string, holder: string, ttlMs: number): Promise<boolean>;
  /** Extends the lease if `holder` still has it; a time of 0 gives it up. */
  renew(lease: string, holder: string, ttlMs: number): Promise<boolean>;
  increment(counter: string, windowMs: number): Promise<WindowCount>;
  /** Rejects unless a write would succeed now. */
  checkWritable(): Promise<void>;
}

export interface WindowCount {
  /** Uses in the present window, this one included. */
  readonly count: number;
  readonly resetsInMs: number;
}
