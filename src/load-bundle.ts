// Compiling took a third of a start. Node 20 has no compile cache of its own, so the build makes one with V8's.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { Script } from 'node:vm';
import type * as Bundle from './bundle.ts';

/**
 * A cache is named after the binary that made it. V8 checks only its own version, which many releases and builds of
 * Node share, and crashes on a cache from another of them.
 */
export function cacheFile(): string {
  const binary = [process.versions, process.platform, process.arch, process.config, statSync(process.execPath).size];
  return `bundle.${createHash('sha256').update(JSON.stringify(binary)).digest('hex').slice(0, 16)}.cache`;
}

export function loadBundle(folder: string): typeof Bundle & { script: Script } {
  const [filename, cache] = [join(folder, 'bundle.cjs'), join(folder, cacheFile())];
  // It is ASCII. Joined as strings, it would lie on the heap twice.
  const parts = [Buffer.from('(function (module, require, __filename) {'), readFileSync(filename), Buffer.from('\n})')];
  const source = Buffer.concat(parts).toString('latin1');
  const script = new Script(source, { filename, cachedData: existsSync(cache) ? readFileSync(cache) : undefined });
  const module = { exports: {} as typeof Bundle };
  script.runInThisContext()(module, createRequire(filename), filename);
  return { script, ...module.exports };
}
