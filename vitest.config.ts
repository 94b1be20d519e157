import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['{src,suites,test,tools}/**/*.test.ts'],
    testTimeout: 30_000,
    hookTimeout: 30_000,
    // Tests share no mutable module state, so a worker loads the server once.
    isolate: false,
    // On two cores, Vitest would run one file at a time, and the longest tests mostly wait.
    maxWorkers: Math.max(2, availableParallelism() - 1),
  },
});
