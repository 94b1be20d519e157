// Compiling took a third of a start. Node 20 has no compile cache of its own, so the build makes one with V8's.
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { Script } from 'node:vm';

export const CACHE_FILE = 'bundle.cache';

/** V8 ignores a cache that another version of it has made, and compiles as usual. */
export function loadBundle(folder: string): { script: Script; runCommand(): Promise<unknown> } {
  const [filename, cache] = [join(folder, 'bundle.cjs'), join(folder, CACHE_FILE)];
  const source = `(function (module, require, __filename) {${readFileSync(filename, 'utf8')}\n})`;
  const script = new Script(source, { filename, cachedData: existsSync(cache) ? readFileSync(cache) : undefined });
  const module = { exports: {} as { runCommand(): Promise<unknown> } };
  script.runInThisContext()(module, createRequire(filename), filename);
  return { script, runCommand: module.exports.runCommand };
}
