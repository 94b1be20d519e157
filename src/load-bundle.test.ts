import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { scratchFolder } from '../test/support/server.ts';
import { cacheFile, loadBundle } from './load-bundle.ts';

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

function packageThatSays(word) {
  const folder = scratchFolder();
  const write = (text) => writeFileSync(join(folder, 'bundle.cjs'), `module.exports = { word: '${text}' };`);
  write(word);
  loadBundle(folder).saveCache();
  return { folder, write, cache: join(folder, cacheFile()) };
}

test('a bundle that was patched to the same length runs as patched', () => {
  const { folder, write } = packageThatSays('old');
  write('new');
  expect(loadBundle(folder).word).toBe('new');
});

test.each([
  ['empty', () => Buffer.alloc(0)],
  ['cut short', (bytes) => bytes.subarray(0, -8)],
  ['overwritten after its header', (bytes) => bytes.fill(0xff, 48)],
])('a code cache that is %s is left unused', (how, damage) => {
  const { folder, cache } = packageThatSays(how);
  writeFileSync(cache, damage(readFileSync(cache)));
  // A new process, since this one has the script compiled already.
  const program = `import { loadBundle } from '${new URL('./load-bundle.ts', import.meta.url)}';
    process.stdout.write(loadBundle(process.argv[1]).word);`;
  const flags = ['--import', 'tsx', '--input-type=module', '--eval', program, folder];
  expect(execFileSync(process.execPath, flags, { encoding: 'utf8' })).toBe(how);
});

test('a code cache does not tell where it was built', () => {
  const { folder, cache } = packageThatSays('anything');
  expect(readFileSync(cache).includes(folder)).toBe(false);
});
