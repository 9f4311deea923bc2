import { InputError } from '../api/error.js';
import { readTextFile } from '../input.js';
import { runExecPlugin } from './exec-plugin.js';
import { type Connection, type ConnectOptions, pemOf, resolveConnection } from './kubeconfig.js';
import type { UserEntry } from './schema.js';

export interface Credential {
  readonly authorization: string | undefined;
  readonly cert: string | undefined;
  readonly key: string | undefined;
  readonly expiresAt: number;
}

const REREAD_FILES_MS = 60_000;
const EXPIRY_MARGIN_MS = 10_000;
/** Keeps a refused credential from starting a plugin for each of many parallel requests. */
const MIN_RENEWAL_GAP_MS = 1000;

async function providerToken(authProvider: NonNullable<UserEntry['auth-provider']>): Promise<string | undefined> {
  if (authProvider.name !== 'oidc') {
    throw new InputError(
      `The kubeconfig uses the "${authProvider.name}" auth provider, which kubectl has dropped; switch to its exec plugin.`,
    );
  }
  // The package's entry point takes a second and 70 MiB to load.
  const { OpenIDConnectAuth } = await import('@kubernetes/client-node/dist/oidc_auth.js');
  const request: { headers: Record<string, string> } = { headers: {} };
  await new OpenIDConnectAuth().applyAuthentication({ name: 'oidc', authProvider }, request).catch(() => {
    throw new InputError("The kubeconfig's OIDC token has expired and could not be renewed; log in again.");
  });
  return request.headers.Authorization?.replace('Bearer ', '');
}

async function obtain(connection: Connection, options: ConnectOptions): Promise<Credential> {
  const { user } = connection;
  const fromFile = user.tokenFile && readTextFile(user.tokenFile, `The token file ${user.tokenFile}`);
  const own = fromFile || user.token || (user['auth-provider'] && (await providerToken(user['auth-provider'])));
  const issued = user.exec && !own ? await runExecPlugin(user.exec, connection, options) : undefined;
  const token = (own ?? issued?.token)?.trim();
  if (token && /[^\x21-\x7e]/.test(token)) throw new InputError("The kubeconfig's token has a space or break in it.");
  const basic = user.username && `Basic ${Buffer.from(`${user.username}:${user.password ?? ''}`).toString('base64')}`;
  const expiry = Date.parse(issued?.expirationTimestamp ?? '') - EXPIRY_MARGIN_MS;
  return {
    authorization: token ? `Bearer ${token}` : basic,
    cert:
      issued?.clientCertificateData ??
      pemOf(user['client-certificate-data'], user['client-certificate'], 'client certificate'),
    key: issued?.clientKeyData ?? pemOf(user['client-key-data'], user['client-key'], 'client key'),
    expiresAt: issued ? expiry || Number.POSITIVE_INFINITY : Date.now() + REREAD_FILES_MS,
  };
}

/** The current credential of a context. Tokens rotate, so it is read again when it expires or is refused. */
export class Credentials {
  #current: Credential | undefined;
  #pending: Promise<Credential> | undefined;
  #obtainedAt = 0;

  constructor(
    private connection: Connection,
    private readonly options: ConnectOptions,
  ) {}

  async get(): Promise<Credential> {
    if (this.#current && (Date.now() < this.#current.expiresAt || this.#isNew())) return this.#current;
    this.#pending ??= obtain(this.connection, this.options).finally(() => {
      this.#pending = undefined;
    });
    this.#current = await this.#pending;
    this.#obtainedAt = Date.now();
    return this.#current;
  }

  /** Whether there is now another credential to try. */
  async renew(refused: Credential): Promise<boolean> {
    if (this.#current === refused && !(this.connection.user.exec && this.#isNew())) {
      // A kubeconfig that now points elsewhere holds another server's credential.
      const reread = resolveConnection(this.options);
      if (reread.server.href === this.connection.server.href) this.connection = reread;
      this.#current = undefined;
    }
    const { authorization, cert } = await this.get();
    return authorization !== refused.authorization || cert !== refused.cert;
  }

  #isNew(): boolean {
    return Date.now() - this.#obtainedAt < MIN_RENEWAL_GAP_MS;
  }
}
