import type { RawObject } from '../../model/raw.js';
import type { GitPath, Origin, PublishedChart } from '../../model/source.js';
import { duration, say } from '../../model/text.js';
import type { Checkout } from './checkout.js';
import { type Completion, LimitError, type Program, runProgram } from './programs.js';
import type { Scratch } from './scratch.js';

/** How the search for an edit reaches what it needs. A method throws a GitOpsError for what may not be contacted. */
export interface Providers {
  originOfObject(object: RawObject): Promise<Origin>;
  /** What a deploying object, such as an Application found in Git, deploys. */
  originDeclaredBy(deployer: RawObject, others: readonly RawObject[]): Promise<Origin>;
  /** Those in the cluster. */
  applications(): Promise<RawObject[]>;
  isCloneOf(checkout: Checkout, repository: string | undefined): boolean;
  checkoutOf(location: Omit<GitPath, 'path'>): Promise<Checkout>;
  /** The path of the chart's archive or folder. */
  fetchChart(chart: PublishedChart): Promise<string>;
  /** Where to look for an object whose source the cluster does not name. */
  checkoutsToSearch(): Promise<Checkout[]>;
}

export interface Limits {
  readonly renderMs: number;
  readonly searchMs: number;
}

const LIMITS: Limits = { renderMs: 30_000, searchMs: 180_000 };

/** All that one search for an edit works with. */
export class Workspace {
  readonly #deadline: number;

  constructor(
    readonly providers: Providers,
    readonly scratch: Scratch,
    /** Such as `1.34.0`, for charts that ask. */
    readonly kubeVersion: string,
    private readonly limits = LIMITS,
  ) {
    this.#deadline = Date.now() + limits.searchMs;
  }

  async render(program: Program, args: readonly string[], home: string): Promise<Completion> {
    if (Date.now() > this.#deadline) {
      throw new LimitError(say`No edit was found within ${duration(this.limits.searchMs)}.`);
    }
    return runProgram(program, args, { home, timeoutMs: this.limits.renderMs });
  }
}
