import { expect, test } from 'vitest';
import { findThread } from '../../../src/bot/alerts/threads.js';
import { Watcher } from '../../../src/bot/alerts/watcher.js';
import { diagnoseTarget, withSnapshot } from '../../../src/bot/core/diagnose.js';
import { beat } from '../../../src/bot/core/heartbeat.js';
import { service, timeline } from '../alerts/timeline.js';

const target = { kind: 'Deployment', namespace: 'shop', name: 'api' };

test.each([
  ['the heartbeat', beat],
  ['the search for a thread', (services) => findThread(services, target)],
  ['the watcher', (services) => new Watcher(services).tick()],
])('%s releases its pin when it throws', async (_, use) => {
  const { services } = timeline();
  let released = 0;
  services.cluster.pin = () => ({ snapshot: {}, release: () => released++ });
  await expect(use(services)).rejects.toThrow(TypeError);
  expect(released).toBe(1);
});

test('a cause that throws is logged with its stack and counted, and the others still answer', async () => {
  const { services, errors, set } = timeline();
  set(service('shop/api', [null]));
  const { lookup } = services.cluster;
  const list = lookup.list.bind(lookup);
  lookup.list = (query) => (query.kind === 'NodePool' ? Promise.reject(new TypeError('odd object')) : list(query));
  const report = await withSnapshot(services, (snapshot) =>
    diagnoseTarget(services, snapshot, target, { fixes: false }),
  );
  expect(report.causes[0].code).toBe('node-selector-unmatched');
  const [{ cause, err }] = errors;
  expect(err.stack).toMatch(/odd object\s+at /);
  expect(await services.metrics.registry.metrics()).toContain(`cause_errors_total{cluster="prod",cause="${cause}"} 1`);
});
