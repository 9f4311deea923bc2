import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { findAlertmanager } from './binaries.js';
import { freePort, LOOPBACK } from './ports.js';
import { startProcess, temporaryFolder } from './processes.js';
import { waitFor } from './wait.js';

/** A real Alertmanager on loopback that sends each alert at once, to each of these `slack_configs`. */
export async function startAlertmanager(slackConfigs: object[]) {
  const program = findAlertmanager();
  if (!program) throw new Error('Alertmanager is not on PATH. Debian has it as prometheus-alertmanager.');
  const folder = temporaryFolder('alertmanager');
  const config = join(folder.path, 'config.yaml');
  const route = { receiver: 'slack', group_by: ['alertname'], group_wait: '0s' };
  writeFileSync(config, stringify({ route, receivers: [{ name: 'slack', slack_configs: slackConfigs }] }));
  const address = `${LOOPBACK}:${await freePort()}`;
  const flags = {
    'config.file': config,
    'storage.path': folder.path,
    'web.listen-address': address,
    'cluster.listen-address': '',
  };
  const child = startProcess(
    program,
    Object.entries(flags).map(([name, value]) => `--${name}=${value}`),
    { env: {} },
  );
  await waitFor('Alertmanager', async () => (await fetch(`http://${address}/-/ready`)).ok, { giveUp: child.obituary });
  return {
    async fire(...alerts: { labels: object; annotations?: object }[]) {
      const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(alerts) };
      const response = await fetch(`http://${address}/api/v2/alerts`, request);
      if (!response.ok) throw new Error(await response.text());
    },
    stop: () => child.kill().then(folder.remove),
  };
}
