import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { GitOpsConfig } from '../config/schema/gitops.js';
import { type PublishedChart, withoutCredentials } from '../model/source.js';
import { quote, say } from '../model/text.js';
import { getOrCompute } from '../util/memo.js';
import { chartUrlOf, listedChartSource, listedRepository } from './allowed.js';
import { GitOpsError } from './error.js';
import type { GitHost, HostSettings } from './hosts/host.js';
import { complaintOf, runProgram } from './workspace/programs.js';
import type { Scratch } from './workspace/scratch.js';

const PULL_TIMEOUT_MS = 120_000;

/** A host's library is loaded only once a repository on it is used. */
const HOSTS = {
  github: async (settings: HostSettings) => (await import('./hosts/github.js')).github(settings),
  gitlab: async (settings: HostSettings) => (await import('./hosts/gitlab.js')).gitlab(settings),
  gitea: async (settings: HostSettings) => (await import('./hosts/gitea.js')).gitea(settings),
};

/** The one way to the network, which leads only to what the config lists. */
export class Remotes {
  readonly #hosts = new Map<string, Promise<GitHost>>();

  constructor(
    readonly config: GitOpsConfig,
    /** By the name of their variable. */
    private readonly secrets: Readonly<Record<string, string>>,
  ) {}

  async repository(address: string): Promise<{ url: string; host: GitHost }> {
    const listed = listedRepository(this.config, address);
    if (!listed) {
      throw new GitOpsError(
        say`${withoutCredentials(address)} is not in ${'gitops.repositories'}, so it is not contacted.`,
      );
    }
    const { url, host, apiUrl, appId, tokenVariable } = listed;
    const secret = this.#secret(tokenVariable, url);
    return {
      url,
      host: await getOrCompute(this.#hosts, url, () =>
        HOSTS[host]({ url, apiUrl: apiUrl?.replace(/\/+$/, ''), appId, secret }),
      ),
    };
  }

  /** Gives the path of the archive. This is the only run of helm that has a network or a password. */
  async pullChart({ url: given, chart, version }: PublishedChart, scratch: Scratch): Promise<string> {
    const url = chartUrlOf(given);
    const listed = listedChartSource(this.config, url, chart);
    if (!listed) {
      throw new GitOpsError(
        say`The chart ${chart} comes from ${withoutCredentials(given)}, which is not in ${'gitops.chartSources'}, so it is not fetched.`,
      );
    }
    const { username, passwordVariable } = listed;
    const password = passwordVariable && this.#secret(passwordVariable, listed.url);
    const [home, destination] = [scratch.folder(), scratch.folder()];
    const env = {
      HELM_REPOSITORY_CONFIG: join(home, 'repositories.yaml'),
      HELM_REGISTRY_CONFIG: join(home, 'registries.json'),
    };
    const auths = password
      ? { [new URL(url).host]: { auth: Buffer.from(`${username}:${password}`).toString('base64') } }
      : {};
    const isRegistry = url.startsWith('oci://');
    scratch.write(env.HELM_REGISTRY_CONFIG, JSON.stringify({ auths }));
    scratch.write(
      env.HELM_REPOSITORY_CONFIG,
      JSON.stringify({ repositories: isRegistry ? [] : [{ name: 'source', url, username, password }] }),
    );
    const pull = [
      'pull',
      `--destination=${destination}`,
      `--version=${version ?? ''}`,
      '--',
      `${isRegistry ? url : 'source'}/${chart}`,
    ];
    for (const args of isRegistry ? [pull] : [['repo', 'update'], pull]) {
      const result = await runProgram('helm', args, { home, env, timeoutMs: PULL_TIMEOUT_MS, online: true });
      if (!result.ok)
        throw new GitOpsError(
          say`The chart ${chart} could not be fetched from ${url}: ${quote(complaintOf(result, home))}`,
        );
    }
    return join(destination, readdirSync(destination)[0] ?? '');
  }

  #secret(variable: string, url: string): string {
    const secret = this.secrets[variable];
    if (!secret) throw new GitOpsError(say`${variable} is not set, and ${url} needs it.`);
    return secret;
  }
}
