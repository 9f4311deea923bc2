import { type Client, connect } from '../cluster/api/client.js';
import { ApiError, InputError } from '../cluster/api/error.js';
import { savedCluster } from '../cluster/open.js';
import type { Settings } from '../config/load.js';
import type { ClusterConfig } from '../config/schema/clusters.js';
import { type Finding, fail, ok } from './finding.js';
import { checkOperators } from './operators.js';
import { checkPermissions } from './permissions.js';

export async function checkCluster({ name, context, files }: ClusterConfig, { env, config }: Settings) {
  const findings: Finding[] = [];
  let client: Client | undefined;
  try {
    if (files) {
      await savedCluster(name, files);
      return [ok('Its saved files can be read. No fix can be applied to it.')];
    }
    client = connect({ kubeconfig: env.KUBECONFIG, context });
    findings.push(ok(`${client.server} answers, and runs Kubernetes ${await client.version()}.`));
    findings.push(...(await checkPermissions(client, config.diagnosis.logLines)));
    const { enabled, operators } = config.remediation;
    const here = operators.filter(({ clusters }) => enabled && (clusters?.includes(name) ?? true));
    findings.push(...(await checkOperators(client, here)));
  } catch (error) {
    if (!(error instanceof ApiError || error instanceof InputError)) throw error;
    const kubectl = `kubectl ${context ? `--context ${context} ` : ''}get nodes`;
    const mend = files
      ? 'Correct its `files` in the config.'
      : `Set KUBECONFIG to a file with which \`${kubectl}\` works.`;
    findings.push(fail(error.message, mend));
  } finally {
    client?.close();
  }
  return findings;
}
