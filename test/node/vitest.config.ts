import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/node/*.test.ts'],
    env: { KUBECONFIG: '/nonexistent/kubeconfig', KUBERNETES_SERVICE_HOST: '' },
    testTimeout: 300_000,
    hookTimeout: 420_000,
    expect: { poll: { timeout: 120_000, interval: 250 } },
  },
});
