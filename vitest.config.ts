import { defineConfig } from 'vitest/config';
import { canRunServers, inCi } from './test/support/binaries.js';

const serverSuites = 'test/**/*.server.test.ts';

// No test may reach a cluster of the developer's own.
const env = { KUBECONFIG: '/nonexistent/kubeconfig', KUBERNETES_SERVICE_HOST: '' };

const unit = {
  test: { name: 'unit', include: ['test/**/*.test.ts'], exclude: [serverSuites], env, testTimeout: 60_000 },
};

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
      ? { projects: [unit, server] }
      : { projects: [unit], globalSetup: ['test/support/report-left-out.ts'] },
});
