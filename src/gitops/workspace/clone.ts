import { join } from 'node:path';
import { quote, say } from '../../model/text.js';
import { GitOpsError } from '../error.js';
import { type GitHost, HostUnavailableError, refusedCredentials } from '../hosts/host.js';
import { Checkout } from './checkout.js';
import { type Completion, complaintOf, runProgram } from './programs.js';
import type { Scratch } from './scratch.js';

const GIT_TIMEOUT_MS = 120_000;
const AUTHOR = { name: 'why-pending', email: 'why-pending@noreply.invalid' };
const REVISION = /^\w[\w./+@-]*$/;

/** One commit of a repository, fetched into a scratch folder. Credentials go to git in its environment alone. */
export class Clone {
  /** Undefined where the revision is a tag or a commit. */
  branch: string | undefined;
  readonly checkout: Checkout;
  readonly #home: string;

  private constructor(
    readonly url: string,
    readonly revision: string | undefined,
    readonly host: GitHost,
    private readonly scratch: Scratch,
  ) {
    this.#home = scratch.folder();
    this.checkout = new Checkout(scratch.folder(), { repository: url, revision });
  }

  static async fetch(url: string, revision: string | undefined, host: GitHost, scratch: Scratch): Promise<Clone> {
    if (revision !== undefined && (!REVISION.test(revision) || revision.includes('..'))) {
      throw new GitOpsError(say`The cluster follows ${revision} of ${url}, which is no branch, tag or commit.`);
    }
    const clone = new Clone(url, revision, host, scratch);
    await clone.#fetch();
    return clone;
  }

  async #fetch(): Promise<void> {
    const name = this.revision?.replace(/^refs\/heads\//, '');
    await this.#git('init', '--quiet', '--template=');
    // Files are edited as they are stored, whatever the repository's attributes say.
    this.scratch.write(
      join(this.checkout.root, '.git/info/attributes'),
      '* -text -filter -ident -working-tree-encoding\n',
    );
    const refs = await this.#git('ls-remote', '--symref', 'origin', name ? `refs/heads/${name}` : 'HEAD');
    this.branch = name ? (refs ? name : undefined) : /^ref: refs\/heads\/(\S+)/.exec(refs)?.[1];
    await this.#git(
      'fetch',
      '--quiet',
      '--depth=1',
      '--no-tags',
      'origin',
      this.branch ? `refs/heads/${this.branch}` : (name ?? 'HEAD'),
    );
    await this.#git('checkout', '--quiet', '--detach', 'FETCH_HEAD');
  }

  /** The message of a branch's last commit; undefined if there is no such branch. */
  async messageOn(branch: string): Promise<string | undefined> {
    if (!(await this.#git('ls-remote', 'origin', `refs/heads/${branch}`))) return undefined;
    await this.#git('fetch', '--quiet', '--depth=1', '--no-tags', 'origin', `refs/heads/${branch}`);
    return this.#git('log', '-1', '--format=%B', 'FETCH_HEAD');
  }

  /** Never by force, so no commit of anyone else's can be lost. */
  async push(branch: string, files: readonly { path: string; text: string }[], message: string): Promise<void> {
    for (const { path, text } of files) this.scratch.write(this.checkout.resolve(path), text);
    this.scratch.write(join(this.#home, 'message'), message);
    await this.#git('add', '--force', '--', ...files.map(({ path }) => path));
    await this.#git('commit', '--quiet', '--file', join(this.#home, 'message'));
    await this.#git('push', '--quiet', 'origin', `HEAD:refs/heads/${branch}`);
  }

  async #git(verb: string, ...args: string[]): Promise<string> {
    const { username, password } = await this.host.credentials();
    const basic = Buffer.from(`${username}:${password}`).toString('base64');
    const settings = Object.entries({
      'remote.origin.url': `${this.url}.git`,
      'http.extraHeader': `Authorization: Basic ${basic}`,
      'http.followRedirects': 'false',
      'core.hooksPath': join(this.#home, 'none'),
      'gc.auto': '0',
      'maintenance.auto': 'false',
      'user.name': AUTHOR.name,
      'user.email': AUTHOR.email,
    });
    const env = {
      ...Object.fromEntries(
        settings.flatMap(([key, value], index) => [
          [`GIT_CONFIG_KEY_${index}`, key],
          [`GIT_CONFIG_VALUE_${index}`, value],
        ]),
      ),
      GIT_CONFIG_COUNT: String(settings.length),
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_TERMINAL_PROMPT: '0',
      GIT_LITERAL_PATHSPECS: '1',
      GIT_ALLOW_PROTOCOL: 'http:https',
    };
    const result = await runProgram('git', ['-C', this.checkout.root, verb, ...args], {
      home: this.#home,
      timeoutMs: GIT_TIMEOUT_MS,
      online: true,
      env,
    });
    if (result.ok) return result.stdout.trim();
    throw this.#failure(
      { ...result, stderr: result.stderr.replaceAll(password, '').replaceAll(basic, '') },
      args.at(-1) ?? '',
    );
  }

  #failure(result: Completion, ref: string): Error {
    const { url } = this;
    const { stderr } = result;
    const branch = ref.replace(/^(HEAD:)?refs\/heads\//, '');
    if (/remote rejected/.test(stderr) && /protect|rule|hook declined|not allowed/i.test(stderr)) {
      return new GitOpsError(
        say`A rule of ${url} protects the branch ${branch}; let the bot create branches that start with ${'why-pending/'}.`,
      );
    }
    if (/could not read Username|Authentication failed|error: 40[13]/.test(stderr)) return refusedCredentials(url);
    if (/couldn't find remote ref|not our ref/.test(stderr))
      return new GitOpsError(say`${url} has no branch, tag or commit ${branch}.`);
    if (/repository .* not found/.test(stderr))
      return new GitOpsError(say`${url} was not found: it does not exist, or the token may not see it.`);
    if (/error: 30\d/.test(stderr))
      return new GitOpsError(say`${url} has moved, and a redirect is not followed; put its new address in the config.`);
    if (
      /error: (5\d\d|429)|Failed to connect|Could not resolve|timed out|hung up|reset by peer|Empty reply/.test(stderr)
    ) {
      return new HostUnavailableError(`${new URL(url).host} did not answer.`);
    }
    return new GitOpsError(say`Git failed on ${url}: ${quote(complaintOf(result, this.scratch.root))}`);
  }
}
