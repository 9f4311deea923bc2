import { defineConfig } from 'vitest/config';
import { canRunServers, inCi } from './test/support/binaries.js';

const serverSuites = 'test/**/*.server.test.ts';

// No test may reach a cluster of the developer's own.
const env = { KUBECONFIG: '/nonexistent/kubeconfig', KUBERNETES_SERVICE_HOST: '' };

/** It replaces a module, so it cannot share them with the other files. */
const mockingSuites = ['test/bot/alerts/patience.test.ts'];

const shared = { env, testTimeout: 60_000, maxWorkers: 2 };

// Loading the engine afresh for each file would take longer than the tests do.
const unit = {
  test: {
    ...shared,
    name: 'unit',
    include: ['test/**/*.test.ts'],
    exclude: [serverSuites, 'test/node/**', ...mockingSuites],
    isolate: false,
  },
};

const isolated = { test: { ...shared, name: 'unit-isolated', include: mockingSuites } };

const server = {
  test: {
    name: 'server',
    include: [serverSuites],
    env,
    globalSetup: ['test/support/install-servers.ts'],
    maxWorkers: 2,
    sequence: { groupOrder: 1 },
    testTimeout: 180_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 60_000, interval: 100 } },
  },
};

export default defineConfig({
  test:
    inCi || canRunServers()
      ? { projects: [unit, isolated, server] }
      : { projects: [unit, isolated], globalSetup: ['test/support/report-left-out.ts'] },
});
