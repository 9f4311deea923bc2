import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Agent, fetch } from 'undici';
import { AdminClient, type KubeObject } from './admin-client.js';
import { binary } from './binaries.js';
import { freePort, LOOPBACK } from './ports.js';
import { type Child, startProcess, temporaryFolder } from './processes.js';
import { waitFor } from './wait.js';

export const CONTROLLERS = [
  ...['deployment', 'replicaset', 'statefulset', 'daemonset', 'job', 'cronjob', 'garbagecollector', 'namespace'],
  ...['serviceaccount', 'resourcequota', 'disruption', 'nodelifecycle', 'clusterrole-aggregation'],
  ...['persistentvolume-binder', 'pvc-protection', 'pv-protection', 'ephemeral-volume', 'resource-claim-controller'],
];

export const SCHEDULER_LEASE = {
  apiVersion: 'coordination.k8s.io/v1',
  kind: 'Lease',
  namespace: 'kube-system',
  name: 'kube-scheduler',
};

type Component = 'etcd' | 'kube-apiserver' | 'kube-scheduler' | 'kube-controller-manager';

export interface ControlPlaneOptions {
  /** Such as "1.31". Defaults to KUBE_VERSION, else 1.34. */
  version?: string;
  /** Fields of a KubeSchedulerConfiguration, or false for no scheduler. */
  scheduler?: KubeObject | false;
  /** False for no controller manager, or the names of the controllers to run. */
  controllers?: boolean | string[];
  apiserverFlags?: string[];
  /** Switched on in every component but etcd. */
  featureGates?: string[];
  controllerFlags?: string[];
}

/** A real etcd, API server, controller manager and scheduler on loopback. It has no kubelet: see kubelet.ts. */
export async function startControlPlane(options: ControlPlaneOptions = {}): Promise<ControlPlane> {
  const plane = new ControlPlane(options, await freePort(), await freePort(), await freePort());
  try {
    await plane.start();
  } catch (error) {
    await plane.stop();
    throw error;
  }
  return plane;
}

export class ControlPlane {
  readonly url: string;
  /** A folder for the test's own files too; `stop` removes it. */
  readonly folder: string;
  /** The path of a kubeconfig for the cluster's administrator. */
  kubeconfig = '';
  admin!: AdminClient;
  /** The API server's serving certificate (its own authority) and key, for a proxy that ends TLS. */
  tls = { cert: '', key: '' };
  readonly adminToken = randomUUID();
  private readonly temporary = temporaryFolder('cluster');
  private readonly children = new Map<Component, Child>();

  constructor(
    private readonly options: ControlPlaneOptions,
    readonly port: number,
    private readonly etcdPort: number,
    readonly schedulerPort: number,
  ) {
    this.url = `https://${LOOPBACK}:${port}`;
    this.folder = this.temporary.path;
  }

  get pids(): Partial<Record<Component, number>> {
    return Object.fromEntries([...this.children].map(([name, child]) => [name, child.pid]));
  }

  get etcdUrl(): string {
    return `http://${LOOPBACK}:${this.etcdPort}`;
  }

  logs(component: Component): string {
    return this.children.get(component)?.output() ?? '';
  }

  async start(): Promise<void> {
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    this.write('accounts.key', privateKey.export({ type: 'sec1', format: 'pem' }).toString());
    this.write('tokens.csv', `${this.adminToken},admin,admin,system:masters\n`);
    await this.startEtcd();
    await this.startApiServer();
    this.kubeconfig = this.kubeconfigFor({});
    const { scheduler = {}, controllers = true } = this.options;
    await Promise.all([
      scheduler && this.startScheduler(scheduler),
      controllers && this.startControllers(controllers === true ? CONTROLLERS : controllers),
    ]);
  }

  /** Writes a kubeconfig with another token, address (a proxy's) or namespace, and returns its path. */
  kubeconfigFor({ token = this.adminToken, url = this.url, namespace = 'default', context = 'test' }): string {
    const cluster = { server: url, 'certificate-authority-data': Buffer.from(this.tls.cert).toString('base64') };
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      'current-context': context,
      clusters: [{ name: context, cluster }],
      users: [{ name: context, user: { token } }],
      contexts: [{ name: context, context: { cluster: context, user: context, namespace } }],
    };
    return this.write(`kubeconfig-${randomUUID().slice(0, 8)}`, JSON.stringify(config));
  }

  /** A token of the ServiceAccount, which is created if it does not exist. */
  async serviceAccountToken(namespace: string, name: string): Promise<string> {
    await this.admin.apply({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { namespace, name } });
    const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${name}/token`;
    return (await this.admin.request('POST', path, { spec: { expirationSeconds: 86_400 } })).status.token;
  }

  async startApiServer(): Promise<void> {
    await this.launch('kube-apiserver', [
      `--etcd-servers=${this.etcdUrl}`,
      `--bind-address=${LOOPBACK}`,
      `--advertise-address=${LOOPBACK}`,
      `--secure-port=${this.port}`,
      '--endpoint-reconciler-type=none',
      '--cert-dir=tls',
      '--token-auth-file=tokens.csv',
      '--authorization-mode=RBAC',
      `--service-account-issuer=${this.url}`,
      '--service-account-key-file=accounts.key',
      '--service-account-signing-key-file=accounts.key',
      '--service-cluster-ip-range=10.0.0.0/16',
      '--allow-privileged',
      // A new node would otherwise be tainted not-ready until a controller gets round to it.
      `--disable-admission-plugins=TaintNodesByCondition${this.options.controllers === false ? ',ServiceAccount' : ''}`,
      ...(this.options.apiserverFlags ?? []),
    ]);
    await this.until('the API server', async () => {
      const read = (file: string) => readFileSync(join(this.folder, 'tls', file), 'utf8');
      this.tls = { key: read('apiserver.key'), cert: read('apiserver.crt') };
      this.admin ??= new AdminClient(this.url, this.adminToken, this.tls.cert);
      return (
        (await this.admin.request('GET', '/readyz')) === 'ok' && this.admin.request('GET', '/api/v1/namespaces/default')
      );
    });
  }

  /** Kills the API server and starts it again on the same port and data. */
  async restartApiServer(): Promise<void> {
    await this.stopComponent('kube-apiserver');
    await this.startApiServer();
  }

  /** Starts the scheduler, or replaces the running one. Its Lease shows that it is alive, as in a real cluster. */
  async startScheduler(config: KubeObject = {}): Promise<void> {
    await this.stopComponent('kube-scheduler');
    await this.admin.delete(SCHEDULER_LEASE);
    const whole = {
      apiVersion: 'kubescheduler.config.k8s.io/v1',
      kind: 'KubeSchedulerConfiguration',
      clientConnection: { kubeconfig: this.kubeconfig, qps: 1000, burst: 1000 },
      // It must not lose the election, and exit, while a test keeps the API server down.
      leaderElection: { leaderElect: true, leaseDuration: '120s', renewDeadline: '110s' },
      podInitialBackoffSeconds: 1,
      podMaxBackoffSeconds: 1,
      ...config,
    };
    await this.launch('kube-scheduler', [
      `--config=${this.write('scheduler.json', JSON.stringify(whole))}`,
      `--bind-address=${LOOPBACK}`,
      `--secure-port=${this.schedulerPort}`,
      '--authorization-always-allow-paths=/metrics',
    ]);
    if (!config.leaderElection) await this.until('the scheduler', () => this.admin.get(SCHEDULER_LEASE));
  }

  /** The scheduler's Prometheus text. It serves a certificate that it makes in memory, so that goes unchecked. */
  async schedulerMetrics(): Promise<string> {
    const dispatcher = new Agent({ pipelining: 0, connect: { rejectUnauthorized: false } });
    return (await fetch(`https://${LOOPBACK}:${this.schedulerPort}/metrics`, { dispatcher })).text();
  }

  async startControllers(names = CONTROLLERS): Promise<void> {
    await this.launch('kube-controller-manager', [
      `--kubeconfig=${this.kubeconfig}`,
      `--controllers=${names.join(',')}`,
      '--leader-elect=false',
      '--secure-port=0',
      '--kube-api-qps=1000',
      '--kube-api-burst=1000',
      '--pvclaimbinder-sync-period=1s',
      // No kubelet sends heartbeats.
      '--node-monitor-grace-period=48h',
      '--node-startup-grace-period=48h',
      ...(this.options.controllerFlags ?? []),
    ]);
    const account = { apiVersion: 'v1', kind: 'ServiceAccount', name: 'default' };
    if (names.includes('serviceaccount')) await this.until('the controllers', () => this.admin.get(account));
  }

  async stopComponent(component: Component): Promise<void> {
    const child = this.children.get(component);
    this.children.delete(component);
    await child?.kill();
  }

  async stop(): Promise<void> {
    this.admin?.close();
    await Promise.all([...this.children.keys()].map((component) => this.stopComponent(component)));
    this.temporary.remove();
  }

  private async startEtcd(): Promise<void> {
    const peer = `http://${LOOPBACK}:${await freePort()}`;
    await this.launch('etcd', [
      '--data-dir=etcd',
      '--unsafe-no-fsync',
      '--log-level=warn',
      `--quota-backend-bytes=${8 * 2 ** 30}`,
      `--listen-client-urls=${this.etcdUrl}`,
      `--advertise-client-urls=${this.etcdUrl}`,
      `--listen-peer-urls=${peer}`,
      `--initial-advertise-peer-urls=${peer}`,
      `--initial-cluster=default=${peer}`,
    ]);
  }

  private async launch(component: Component, flags: string[]): Promise<void> {
    const program = await binary(component, this.options.version);
    const gates =
      component === 'etcd' ? [] : (this.options.featureGates ?? []).map((gate) => `--feature-gates=${gate}=true`);
    this.children.set(component, startProcess(program, [...flags, ...gates], { cwd: this.folder, env: {} }));
  }

  private until(what: string, probe: () => Promise<unknown>) {
    const giveUp = () => [...this.children.values()].map((child) => child.obituary()).find(Boolean);
    return waitFor(what, probe, { timeout: 150_000, giveUp });
  }

  private write(name: string, content: string): string {
    const path = join(this.folder, name);
    writeFileSync(path, content, { mode: 0o600 });
    return path;
  }
}
