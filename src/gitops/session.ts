import { type OriginSettings, originDeclaredBy, originOfObject, type ReportedFix } from '../engine/index.js';
import { found, type Lookup } from '../model/lookup.js';
import type { RawObject } from '../model/raw.js';
import { identityOf, refOf } from '../model/reference.js';
import type { GitPath, PublishedChart } from '../model/source.js';
import { kinded, plain, say } from '../model/text.js';
import type { KubeVersion } from '../model/version.js';
import { getOrCompute } from '../util/memo.js';
import { listedRepository } from './allowed.js';
import { GitOpsError } from './error.js';
import { findEdit, type SourceEdit } from './find-edit.js';
import { stepsAfterSync } from './pull-request.js';
import type { Remotes } from './remotes.js';
import type { Checkout } from './workspace/checkout.js';
import { Clone } from './workspace/clone.js';
import { Scratch } from './workspace/scratch.js';
import { type Providers, Workspace } from './workspace/workspace.js';

const MAX_SEARCHED_REPOSITORIES = 5;

export interface ClusterView {
  readonly lookup: Lookup;
  readonly version: KubeVersion;
  readonly origins?: OriginSettings;
}

/** Answers with the objects that are kept beside a deployer in Git, where they often name no namespace. */
function lookupAmong(objects: readonly RawObject[], cluster: Lookup): Lookup {
  return {
    list: (query) => cluster.list(query),
    events: (query) => cluster.events(query),
    allows: (query) => cluster.allows(query),
    logTail: (pod, container) => cluster.logTail(pod, container),
    async get<T extends RawObject>({ kind, name }: { kind: string; name: string }) {
      const value = objects.find((object) => object.kind === kind && object.metadata.name === name);
      return value ? { status: 'found', value: value as T } : { status: 'missing' };
    },
  };
}

/** The clones and charts that one edit needs, fetched once each into a folder that `close` removes. */
export class EditSession implements Providers {
  protected readonly scratch = new Scratch();
  readonly #clones = new Map<string, Promise<Clone>>();
  readonly #cloneOf = new Map<Checkout, Clone>();
  readonly #charts = new Map<string, Promise<string>>();

  constructor(
    private readonly cluster: ClusterView,
    private readonly remotes: Remotes,
  ) {}

  /** The edit that makes a fix at its source. Throws a GitOpsError if there is none. */
  async editFor(fix: ReportedFix): Promise<SourceEdit> {
    const changes = fix.atSource ?? [];
    const changed = new Set(changes.map(({ before }) => identityOf(refOf(before))));
    const created = fix.steps.find(({ verb, target }) => verb === 'create' && !changed.has(identityOf(target)));
    if (created)
      throw new GitOpsError(
        say`This fix creates ${kinded(created.target)}, and it cannot be told where in Git a new object belongs.`,
      );
    if (changes.length === 0)
      throw new GitOpsError(plain('This fix changes no field of an object, so there is nothing to edit.'));
    const { reported, minor } = this.cluster.version;
    const kubeVersion = /^v?(1\.\d+\.\d+)/.exec(reported ?? '')?.[1] ?? `1.${minor}.0`;
    const edit = await findEdit(changes, new Workspace(this, this.scratch, kubeVersion));
    return { ...edit, notes: [...edit.notes, ...stepsAfterSync(fix)] };
  }

  cloneOf(checkout: Checkout): Clone {
    const clone = this.#cloneOf.get(checkout);
    if (!clone) throw new Error('The checkout is not one of this session.');
    return clone;
  }

  close(): Promise<void> {
    return this.scratch.remove();
  }

  originOfObject(object: RawObject) {
    return originOfObject(object, { ...this.cluster.origins, lookup: this.cluster.lookup });
  }

  originDeclaredBy(deployer: RawObject, others: readonly RawObject[]) {
    return originDeclaredBy(deployer, lookupAmong(others, this.cluster.lookup));
  }

  async applications(): Promise<RawObject[]> {
    const { origins, lookup } = this.cluster;
    return (
      found(await (origins?.hub ?? lookup).list({ apiVersion: 'argoproj.io/v1alpha1', kind: 'Application' })) ?? []
    );
  }

  isCloneOf(checkout: Checkout, repository = ''): boolean {
    const url = listedRepository(this.remotes.config, repository)?.url;
    return url !== undefined && url === checkout.location.repository;
  }

  async checkoutOf({ repository, revision }: Omit<GitPath, 'path'>): Promise<Checkout> {
    if (!repository) throw new GitOpsError(plain('The cluster does not say which repository this is in.'));
    const { url, host } = await this.remotes.repository(repository);
    const clone = await getOrCompute(this.#clones, `${url} ${revision}`, () =>
      Clone.fetch(url, revision, host, this.scratch),
    );
    // The default branch may be asked for both by name and without one.
    const same =
      [...this.#cloneOf.values()].find((other) => other.url === url && other.branch && other.branch === clone.branch) ??
      clone;
    this.#cloneOf.set(same.checkout, same);
    return same.checkout;
  }

  fetchChart(chart: PublishedChart): Promise<string> {
    return getOrCompute(this.#charts, JSON.stringify(chart), () => this.remotes.pullChart(chart, this.scratch));
  }

  async checkoutsToSearch(): Promise<Checkout[]> {
    const named = this.remotes.config.repositories.filter(({ url }) => !url.endsWith('/*'));
    const checkouts: Checkout[] = [];
    if (named.length > MAX_SEARCHED_REPOSITORIES) return checkouts;
    for (const { url } of named) checkouts.push(await this.checkoutOf({ repository: url }));
    return checkouts;
  }
}
