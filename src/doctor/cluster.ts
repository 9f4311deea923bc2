import { type Client, connect } from '../cluster/api/client.js';
import { ApiError, InputError } from '../cluster/api/error.js';
import { savedCluster } from '../cluster/open.js';
import type { Settings } from '../config/load.js';
import type { ClusterConfig } from '../config/schema/clusters.js';
import { type CheckResult, fail, ok } from './check-result.js';
import { checkOperators } from './operators.js';
import { checkPermissions } from './permissions.js';

export async function checkCluster({ name, context, files }: ClusterConfig, { env, config }: Settings) {
  const results: CheckResult[] = [];
  let client: Client | undefined;
  try {
    if (files) {
      await savedCluster(name, files);
      return [ok('Its saved files can be read. No fix can be applied to it.')];
    }
    client = connect({ kubeconfig: env.KUBECONFIG, context });
    results.push(ok(`${client.server} answers, and runs Kubernetes ${await client.version()}.`));
    results.push(...(await checkPermissions(client, config.diagnosis.logLines)));
    const { enabled, operators } = config.remediation;
    const here = operators.filter(({ clusters }) => enabled && (clusters?.includes(name) ?? true));
    results.push(...(await checkOperators(client, here)));
  } catch (error) {
    if (!(error instanceof ApiError || error instanceof InputError)) throw error;
    const kubectl = `kubectl ${context ? `--context ${context} ` : ''}get nodes`;
    const advice = files
      ? 'Correct its `files` in the config.'
      : `Set KUBECONFIG to a file with which \`${kubectl}\` works.`;
    results.push(fail(error.message, advice));
  } finally {
    client?.close();
  }
  return results;
}
