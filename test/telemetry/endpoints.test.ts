import { afterAll, beforeAll, expect, test } from 'vitest';
import { checkClusters } from '../../src/bot/core/health-checks.js';
import { createMetrics } from '../../src/telemetry/metrics.js';
import { listen } from '../../src/telemetry/server.js';
import { LOOPBACK } from '../support/ports.js';

let server, healths;
const clusters = () => healths.map((health, index) => ({ name: `c${index}`, health: () => health }));
const endpoints = {
  registry: createMetrics().registry,
  problems: async () => checkClusters(clusters()),
  slackEvents: (_, response) => response.end('from the gateway'),
};

async function ask(path, method = 'GET') {
  const response = await fetch(`http://${LOOPBACK}:${server.address().port}${path}`, { method });
  return [response.status, await response.text()];
}

beforeAll(async () => {
  server = await listen(LOOPBACK, 0, endpoints);
});
afterAll(() => server.close());

test('one port serves the probes, the metrics and Slack', async () => {
  expect(await ask('/healthz?verbose')).toEqual([200, 'ok\n']);
  expect(await ask('/metrics')).toEqual([200, expect.stringContaining('# TYPE why_pending_stuck_pods gauge')]);
  expect(await ask('/slack/events', 'POST')).toEqual([200, 'from the gateway']);
  expect(await ask('/slack/events')).toEqual([404, 'Not found.\n']);
});

test.each([
  [[], 200, 'ok'],
  [[{ stale: false }, { stale: true }], 503, 'Cluster c1: the first list is under way.'],
  [[{ stale: false }, { stale: true, reason: 'Refused.' }], 200, 'ok'],
  [[{ stale: true, reason: 'Refused.' }], 503, 'Cluster c0: Refused.'],
])('readiness with the clusters %j', async (given, status, text) => {
  healths = given;
  expect(await ask('/readyz')).toEqual([status, `${text}\n`]);
});

test('a port in use gets a sentence', async () => {
  const { port } = server.address();
  await expect(listen(LOOPBACK, port, endpoints)).rejects.toThrow(`Port ${port} is in use: set PORT to another.`);
});
