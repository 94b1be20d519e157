import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['{src,suites,test,tools}/**/*.test.ts'],
    testTimeout: 30_000,
    hookTimeout: 30_000,
    // Tests share no mutable module state, so a worker loads the server once.
    isolate: false,
  },
});
