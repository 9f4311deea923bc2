import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseAllDocuments } from 'yaml';
import { connect } from '../../src/cluster/api/client.js';
import type { KubeObject } from './admin-client.js';
import { binary } from './binaries.js';
import type { ControlPlane } from './control-plane.js';
import { temporaryFolder } from './processes.js';
import { waitFor } from './wait.js';

const CHART = fileURLToPath(new URL('../../deploy/helm/why-pending', import.meta.url));
const NAME = 'why-pending';

/** Runs the real helm with these values, and with none of the developer's settings. Rejects with what it printed. */
async function helm(args: string[], values: KubeObject, kubeconfig?: string): Promise<string> {
  const program = await binary('helm');
  const home = temporaryFolder('helm');
  const env = { HOME: home.path, KUBECONFIG: kubeconfig ?? join(home.path, 'none') };
  return new Promise<string>((resolve, reject) => {
    const all = [...args, NAME, CHART, '--namespace', NAME, '--values', '-'];
    const child = execFile(program, all, { env }, (error, output, problems) =>
      error ? reject(new Error(problems || error.message)) : resolve(output),
    );
    child.stdin?.end(JSON.stringify({ slack: { existingSecret: 'slack' }, ...values }));
  }).finally(home.remove);
}

/** The objects that the chart makes of these values, without a cluster. */
export async function renderChart(values: KubeObject = {}, ...flags: string[]): Promise<KubeObject[]> {
  const output = await helm(['template', ...flags], values);
  return parseAllDocuments(output)
    .map((document) => document.toJS())
    .filter(Boolean);
}

/** The API server takes a moment to notice a new policy. Until it has, it would let this delete through. */
async function untilPolicyHolds(plane: ControlPlane): Promise<void> {
  const canary = await plane.admin.apply({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { namespace: NAME, name: 'canary' },
  });
  const api = connect({ kubeconfig: plane.kubeconfig });
  const operator = api.as({ user: 'why-pending:operator', groups: ['system:masters'] });
  const target = { apiVersion: 'v1', kind: 'ConfigMap', namespace: NAME, name: 'canary' };
  const isRefused = () =>
    operator.delete(target, { uid: canary.metadata.uid, dryRun: true }).catch((error) => error.status === 422);
  await waitFor('the admission policy', isRefused).finally(() => api.close());
}

/**
 * Installs or upgrades the chart, and gives a kubeconfig with its ServiceAccount's token. `config` among the values is
 * the bot's config. Unless the values say otherwise, the chart makes no pod: a test runs the bot as a process.
 */
export async function installChart(plane: ControlPlane, values: KubeObject = {}) {
  const { operators = [], enabled = true } = values.config?.remediation ?? {};
  const bound = [
    operators.map(({ namespaces = [] }) => namespaces),
    Object.values(values.operatorRole?.namespaces ?? {}),
  ];
  for (const name of [NAME, ...bound.flat(2)].filter((namespace) => !namespace.includes('*'))) {
    await plane.admin.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
  }
  const podless = { replicas: 0, redis: { external: { existingSecret: 'redis' } } };
  const notes = await helm(['upgrade', '--install', '--reset-values'], { ...podless, ...values }, plane.kubeconfig);
  if (enabled && operators.length > 0 && values.admissionPolicy?.enabled !== false) await untilPolicyHolds(plane);
  const token = await plane.serviceAccountToken(NAME, NAME);
  return { notes, token, kubeconfig: plane.kubeconfigFor({ token }) };
}
