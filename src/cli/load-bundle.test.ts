import { expect, onTestFinished, test, vi } from 'vitest';
import { cacheFile } from './load-bundle.ts';

test.each([
  ['release of Node with the same V8', 'versions', { ...process.versions, node: '20.0.0' }],
  ['build', 'config', { ...process.config, variables: {} }],
  ['binary', 'execPath', import.meta.filename],
])('another %s looks for another code cache', (_, property, value) => {
  const own = cacheFile();
  const spy = vi.spyOn(process, property, 'get').mockReturnValue(value);
  onTestFinished(() => spy.mockRestore());
  expect(cacheFile()).not.toBe(own);
});
