import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { type GitPath, type PublishedChart, repositoryKey, withoutCredentials } from '../model/source.js';
import { list, say } from '../model/text.js';
import { listedChartSource, listedRepository } from './allowed.js';
import { GitOpsError } from './error.js';
import { yamlIn } from './helm/chart.js';
import type { Remotes } from './remotes.js';
import { type ClusterView, EditSession } from './session.js';
import { stringAt } from './values.js';
import { type Checkout, isFolder } from './workspace/checkout.js';
import { findProgram, runProgram } from './workspace/programs.js';

/** An edit in a clone that the user has. It needs no token, and reaches the network only for what a config lists. */
export class LocalSession extends EditSession {
  /** The revisions that the cluster takes from this repository. */
  readonly revisions = new Set<string>();
  /** The repositories that the checkout has stood for. */
  readonly #served = new Set<string>();
  #addresses: Promise<string[]> | undefined;

  constructor(
    cluster: ClusterView,
    private readonly allowed: Remotes,
    private readonly checkout: Checkout,
    /** Folders or archives of published charts. */
    private readonly charts: readonly string[] = [],
  ) {
    super(cluster, allowed);
  }

  /** A fork or a mirror keeps the repository's name. A clone without a remote is taken at the user's word. */
  override async checkoutOf(location: Omit<GitPath, 'path'>): Promise<Checkout> {
    const { repository, revision } = location;
    this.#addresses ??= this.#git('config', '--get-regexp', '^remote\\..*\\.url$').then(
      (lines) => lines.match(/(?<= )(\w+:\/\/[^/]|[\w.-]+@)\S+/g) ?? [],
    );
    const addresses = await this.#addresses;
    const nameOf = (address: string) => basename(repositoryKey(address));
    if (!repository || addresses.length === 0 || addresses.some((address) => nameOf(address) === nameOf(repository))) {
      if (repository) this.#served.add(repositoryKey(repository));
      if (revision) this.revisions.add(revision);
      return this.checkout;
    }
    if (listedRepository(this.allowed.config, repository)) return super.checkoutOf(location);
    throw new GitOpsError(
      say`The source is in ${withoutCredentials(repository)}, but the checkout is a clone of ${list(addresses.map(withoutCredentials))}.`,
    );
  }

  override isCloneOf(checkout: Checkout, repository = ''): boolean {
    return checkout === this.checkout
      ? this.#served.has(repositoryKey(repository))
      : super.isCloneOf(checkout, repository);
  }

  override async checkoutsToSearch(): Promise<Checkout[]> {
    return [this.checkout];
  }

  /** A copy that the user names, else one of that very version in the checkout, else the listed source's. */
  override async fetchChart(wanted: PublishedChart): Promise<string> {
    const { url, chart, version } = wanted;
    const field = (path: string, key: string) => stringAt(yamlIn(path, 'Chart.yaml'), key);
    const named = this.charts.find((path) =>
      isFolder(path) ? [field(path, 'name'), basename(path)].includes(chart) : basename(path).startsWith(chart),
    );
    if (named) return named;
    for (const listed of await this.checkout.filesIn()) {
      const isArchive = basename(listed) === `${chart}-${version}.tgz`;
      if (!isArchive && basename(listed) !== 'Chart.yaml') continue;
      const file = this.checkout.resolve(this.checkout.nameOf(listed));
      if (isArchive) return file;
      if (
        field(dirname(file), 'name') === chart &&
        field(dirname(file), 'version') === version &&
        existsSync(join(dirname(file), 'templates'))
      ) {
        return dirname(file);
      }
    }
    if (listedChartSource(this.allowed.config, url, chart)) return super.fetchChart(wanted);
    throw new GitOpsError(
      say`The chart ${chart} comes from ${withoutCredentials(url)}, which is not contacted unless ${'gitops.chartSources'} lists it. Or fetch it with ${'helm pull'}, and pass the file as ${'--chart'}.`,
    );
  }

  /** Empty if it is on no branch, or is no clone. */
  currentBranch(): Promise<string> {
    return this.#git('symbolic-ref', '--quiet', '--short', 'HEAD');
  }

  async #git(...args: string[]): Promise<string> {
    const folder = join(this.checkout.root, '.git');
    if (!existsSync(folder) || !findProgram('git')) return '';
    const { stdout } = await runProgram('git', [`--git-dir=${folder}`, ...args], {
      home: this.scratch.root,
      timeoutMs: 10_000,
    });
    return stdout.trim();
  }
}
