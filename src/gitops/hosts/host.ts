import { plain, quote, say, type Text } from '../../model/text.js';
import { GitOpsError } from '../error.js';

export interface PullRequest {
  readonly number: number;
  readonly url: string;
  readonly state: 'open' | 'merged' | 'closed';
}

export interface NewPullRequest {
  readonly branch: string;
  readonly base: string;
  readonly title: string;
  readonly body: string;
}

/** One repository on a Git host. There is no way to merge. A failed call throws what `hostFailure` makes of it. */
export interface GitHost {
  /** For Git over HTTPS. */
  credentials(): Promise<{ username: string; password: string }>;
  /** The newest from that branch, in any state. */
  find(branch: string): Promise<PullRequest | undefined>;
  open(request: NewPullRequest): Promise<PullRequest>;
  get(number: number): Promise<PullRequest>;
  mayPush(): Promise<boolean>;
}

export interface HostSettings {
  /** Without `.git`. */
  readonly url: string;
  readonly apiUrl?: string;
  /** A token, or a GitHub App's private key. */
  readonly secret: string;
  readonly appId?: string | number;
}

export const HOST_TIMEOUT_MS = 30_000;

/** The host did not answer, or is busy. Unlike a GitOpsError, this is worth another try. */
export class HostUnavailableError extends Error {}

export function refusedCredentials(url: string): GitOpsError {
  return new GitOpsError(
    say`The credentials for ${url} were refused: the token is wrong, has expired, or lacks the rights.`,
  );
}

/** A library's own error holds the request and its headers, so only the status and the host's message are kept. */
export function hostFailure({ url, secret }: HostSettings, status: number | undefined, message: string): Error {
  if (!status || status >= 500 || status === 429 || (status === 403 && /rate limit/i.test(message))) {
    return new HostUnavailableError(
      `${new URL(url).host} ${status ? `answered with HTTP ${status}` : 'did not answer'}.`,
    );
  }
  if (status === 401 || status === 403) return refusedCredentials(url);
  if (status === 404)
    return new GitOpsError(say`${url} was not found: it does not exist, or the token may not see it.`);
  const reason: Text = message ? quote(message.replaceAll(secret, '')) : plain(`HTTP ${status}`);
  return new GitOpsError(say`The host of ${url} refused the request: ${reason}.`);
}

/** The last two parts of a repository's address, and what comes before them. */
export function ownerAndName(url: string): { base: string; owner: string; repo: string } {
  const [, base = url, owner = '', repo = ''] = /^(.+)\/([^/]+)\/([^/]+)$/.exec(url) ?? [];
  return { base, owner, repo };
}
