import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { scratchFolder } from '../../test/support/server.ts';
import { flushDrive, syncFolder } from './sync.ts';

// Whether a folder is opened shows in whether one that is missing is noticed.
const touches = (sync) =>
  Promise.resolve(sync(join(scratchFolder(), 'absent'))).then(
    () => false,
    ({ code }) => code === 'ENOENT',
  );

test.each([
  ['linux', true, false],
  ['darwin', true, true],
  ['win32', false, false],
])('on %s, folders are synced: %s, and the drive is flushed after LevelDB: %s', async (platform, syncs, flushes) => {
  const spy = vi.spyOn(process, 'platform', 'get').mockReturnValue(platform);
  onTestFinished(() => spy.mockRestore());
  expect([await touches(syncFolder), await touches(flushDrive)]).toEqual([syncs, flushes]);
});
