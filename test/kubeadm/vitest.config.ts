import { defineConfig } from 'vitest/config';

// These need root and a container runtime, so `npm test` leaves them out. CONTRIBUTING.md says more.
export default defineConfig({
  test: {
    include: ['test/kubeadm/*.e2e.ts'],
    testTimeout: 30 * 60_000,
    hookTimeout: 120_000,
    // Each builds dist/ anew.
    fileParallelism: false,
    disableConsoleIntercept: true,
  },
});
