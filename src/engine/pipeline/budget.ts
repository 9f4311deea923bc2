import type { Lookup, Read } from '../../model/lookup.js';
import { wrapLookup } from './cached-lookup.js';
import type { Sources } from './context.js';
import { TargetError } from './target.js';

/** What one diagnosis may use. Both are many times what one takes on a cluster of 5,000 nodes. */
const MAX_SECONDS = 60;
const MAX_READS = 1000;
/** The search for fixes ends at this share of both, which leaves enough to report the cause. */
const SHARE_FOR_FIXES = 0.5;

/** A timer may fire a moment early. */
const TIMER_SLACK_MS = 10;
const UNREAD = { status: 'unknown', gap: { kind: 'Other', problem: 'unavailable' } } as const;

/** Ends a diagnosis that overruns, at its next step or within a read, so that it holds up no other. */
export class Budget {
  readonly #startedAt = performance.now();
  #share = 1;
  #reads = 0;

  constructor(private readonly sources: Sources) {}

  giveWay = (): Promise<void> | undefined => {
    const overran = performance.now() - this.#startedAt > this.#share * MAX_SECONDS * 1000;
    if (!overran && this.#reads <= this.#share * MAX_READS) return this.sources.giveWay?.();
    const limit = overran ? `takes more than ${MAX_SECONDS} seconds` : `needs more than ${MAX_READS} reads`;
    throw new TargetError(`The diagnosis was stopped, because it ${limit}.`, 'over-budget');
  };

  /** Counts reads. Work that resumes after one waits for its turn, like any other step. */
  get lookup(): Lookup {
    return wrapLookup(this.sources.lookup, async (_, read) => {
      if (++this.#reads > MAX_READS) return UNREAD;
      const result = await this.#inTime(read());
      await this.sources.giveWay?.();
      return result;
    });
  }

  /** A server that trickles its answer is never silent for long enough to time out. */
  #inTime<T>(reading: Promise<Read<T>>): Promise<Read<T>> {
    return new Promise((resolve, reject) => {
      const left = this.#startedAt + MAX_SECONDS * 1000 - performance.now();
      const timer = setTimeout(resolve, Math.max(0, left) + TIMER_SLACK_MS, UNREAD);
      reading.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  }

  /** Undefined if the search overran. */
  async forFixes<T>(search: () => Promise<T>): Promise<T | undefined> {
    this.#share = SHARE_FOR_FIXES;
    try {
      const fixes = await search();
      // A search that was cut short within a cause may have ended as if it were whole.
      await this.giveWay();
      return fixes;
    } catch (error) {
      if (error instanceof TargetError && error.problem === 'over-budget') return undefined;
      throw error;
    } finally {
      this.#share = 1;
    }
  }
}
