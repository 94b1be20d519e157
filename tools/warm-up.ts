// Runs the test kit and `keelson up` from the bundle in the folder given, and saves what V8 has compiled by then.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import v8 from 'node:v8';
import { loadBundle } from '../src/load-bundle.ts';

const [dist = ''] = process.argv.slice(2);
const scratch = mkdtempSync(join(tmpdir(), 'keelson-build-'));
process.on('exit', () => rmSync(scratch, { recursive: true }));
process.argv.splice(2, Infinity, 'up', `--dir=${scratch}`, '--port=0');

const { saveCache, start, runCommand } = loadBundle(dist);
await (await start()).stop();
// The command tunes V8 once it is ready. A cache is valid only under the flags that it was made with, so this is the moment.
v8.setFlagsFromString = () => {
  saveCache();
  process.exit();
};
await runCommand();
