import { defineConfig } from 'vitest/config';

export default defineConfig({ test: { testTimeout: 20_000, expect: { poll: { interval: 10, timeout: 10_000 } } } });
