import type { Agent, RequestOptions } from 'node:https';
import { isIP } from 'node:net';
import { checkServerIdentity } from 'node:tls';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { decodeText } from '../../util/decode.js';
import { InputError } from '../api/error.js';
import { fileError, readTextFile } from '../input.js';
import { runExecPlugin } from './exec-plugin.js';
import type { UserEntry } from './file.js';
import { type ConnectOptions, type KubeContext, resolveContext } from './kubeconfig.js';
import { hostOf } from './proxy.js';

export interface Credential {
  readonly authorization: string | undefined;
  /** TLS settings and the agent, which goes through the proxy if there is one. */
  readonly options: RequestOptions & { readonly agent: Agent };
  readonly expiresAt: number;
}

const REREAD_FILES_MS = 60_000;
const EXPIRY_MARGIN_MS = 10_000;
/** Keeps a refused credential from starting a plugin for each of many parallel requests. */
const MIN_RENEWAL_GAP_MS = 1000;

/** What KubeConfig makes of the user's token, provider, password and certificate, and of the cluster's TLS and proxy. */
async function apply({ server, cluster }: KubeContext, user: UserEntry): Promise<Credential> {
  const name = cluster.tlsServerName ?? hostOf(server);
  const config = new KubeConfig();
  config.loadFromClusterAndUser(
    // KubeConfig allows plain HTTP, as `kubectl proxy` serves it, only with this flag.
    { ...cluster, skipTLSVerify: cluster.skipTLSVerify || server.protocol === 'http:', tlsServerName: undefined },
    { ...user, password: user.password ?? '', exec: undefined, ...(user.token && { authProvider: undefined }) },
  );
  const applied: RequestOptions & { headers: { Authorization?: string }; allowPartialTrustChain: boolean } = {
    headers: {},
    // kubectl trusts an intermediate certificate as the authority, and takes an address as `tls-server-name`.
    allowPartialTrustChain: true,
    servername: isIP(name) ? '' : name,
    checkServerIdentity: (_, certificate) => checkServerIdentity(name, certificate),
  };
  await config.applyToHTTPSOptions(applied).catch((error) => {
    if (error.syscall) throw fileError(`The kubeconfig's file ${error.path ?? 'of credentials'}`, error);
    if (user.authProvider?.name !== 'oidc') throw new InputError("The kubeconfig's user is malformed.");
    throw new InputError("The kubeconfig's OIDC token has expired and could not be renewed; log in again.");
  });
  const { headers, ...options } = applied as typeof applied & Credential['options'];
  const token = headers.Authorization?.replace('Bearer ', '').trim();
  if (token && /[^\x21-\x7e]/.test(token)) throw new InputError("The kubeconfig's token has a space or break in it.");
  const [cert, key] = [options.cert, options.key].map((pem) => pem && decodeText(pem as Buffer));
  return {
    authorization: token && `Bearer ${token}`,
    options: { ...options, cert, key },
    expiresAt: Date.now() + REREAD_FILES_MS,
  };
}

async function obtain(context: KubeContext, options: ConnectOptions): Promise<Credential> {
  const { user } = context;
  const { name: provider = 'oidc', config = {} } = user.authProvider ?? {};
  const token = (user.tokenFile && readTextFile(user.tokenFile, `The token file ${user.tokenFile}`)) || user.token;
  if (!token && provider !== 'oidc' && provider !== 'tokenFile') {
    throw new InputError(
      `The kubeconfig uses the "${provider}" auth provider, which kubectl has dropped; switch to its exec plugin.`,
    );
  }
  // KubeConfig passes the issuer on as it is, to a library that takes only a URL.
  config['idp-issuer-url'] &&= URL.parse(config['idp-issuer-url']);
  const own = await apply(context, { ...user, token });
  if (own.authorization || !user.exec) return own;
  const issued = await runExecPlugin(user.exec, context.cluster, options);
  const { clientCertificateData: cert = own.options.cert, clientKeyData: key = own.options.key } = issued;
  return {
    authorization: (await apply(context, { name: user.name, token: issued.token })).authorization,
    options: { ...own.options, cert, key },
    expiresAt: Date.parse(issued.expirationTimestamp ?? '') - EXPIRY_MARGIN_MS || Number.POSITIVE_INFINITY,
  };
}

/** The current credential of a context. Tokens rotate, so it is read again when it expires or is refused. */
export class Credentials {
  #current: Credential | undefined;
  #pending: Promise<Credential> | undefined;
  #obtainedAt = 0;
  /** KubeConfig makes a new agent each time, without keep-alive. The first is kept, so that connections are reused. */
  agent: Agent | undefined;

  constructor(
    private context: KubeContext,
    private readonly options: ConnectOptions,
  ) {}

  async get(): Promise<Credential> {
    if (this.#current && (Date.now() < this.#current.expiresAt || this.#isNew())) return this.#current;
    this.#pending ??= obtain(this.context, this.options).finally(() => {
      this.#pending = undefined;
    });
    const { options, ...credential } = await this.#pending;
    this.agent ??= Object.assign(options.agent, { keepAlive: true, maxFreeSockets: 16 });
    Object.assign(this.agent.options, { cert: options.cert, key: options.key });
    this.#current = { ...credential, options: { ...options, agent: this.agent } };
    this.#obtainedAt = Date.now();
    return this.#current;
  }

  /** Whether there is now another credential to try. */
  async renew(refused: Credential): Promise<boolean> {
    const isRefused = ({ authorization, options: { cert, auth } }: Credential) =>
      authorization === refused.authorization && cert === refused.options.cert && auth === refused.options.auth;
    if (this.#current && isRefused(this.#current) && !(this.context.user.exec && this.#isNew())) {
      // A kubeconfig that now points elsewhere holds another server's credential.
      const reread = resolveContext(this.options);
      if (reread.server.href === this.context.server.href) this.context = reread;
      this.#current = undefined;
    }
    return !isRefused(await this.get());
  }

  #isNew(): boolean {
    return Date.now() - this.#obtainedAt < MIN_RENEWAL_GAP_MS;
  }
}
