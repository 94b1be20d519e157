// Compiling took a third of a start. Node 20 has no compile cache of its own, so the build makes one with V8's.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { Script } from 'node:vm';
import { crc32 } from 'node:zlib';
import type * as Bundle from './bundle.ts';

/**
 * A cache is named after the binary that made it. V8 checks only its own version, which many releases and builds of
 * Node share, and crashes on a cache from another of them.
 */
export function cacheFile(): string {
  const binary = [process.versions, process.platform, process.arch, process.config, statSync(process.execPath).size];
  return `bundle.${createHash('sha256').update(JSON.stringify(binary)).digest('hex').slice(0, 16)}.cache`;
}

/** It begins the cache's file. V8 would crash on a damaged cache, and run it in place of a patched source of the same length. */
const checksum = (sourceCrc: number, code: Buffer): Buffer =>
  Buffer.from(Float64Array.of(crc32(code, sourceCrc)).buffer);
/** As many as keep the rest aligned, which V8 would otherwise copy. */
const CHECKSUM_BYTES = 8;

function readCache(file: string, sourceCrc: number): Buffer | undefined {
  if (!existsSync(file)) return undefined;
  const bytes = readFileSync(file);
  const code = bytes.subarray(CHECKSUM_BYTES);
  return checksum(sourceCrc, code).equals(bytes.subarray(0, CHECKSUM_BYTES)) ? code : undefined;
}

export function loadBundle(folder: string): typeof Bundle & { saveCache(): void } {
  const [filename, cache] = [join(folder, 'bundle.cjs'), join(folder, cacheFile())];
  // It is ASCII. Joined as strings, it would lie on the heap twice.
  const parts = [Buffer.from('(function (module, require, __filename) {'), readFileSync(filename), Buffer.from('\n})')];
  const source = Buffer.concat(parts);
  const sourceCrc = crc32(source);
  const cachedData = readCache(cache, sourceCrc);
  // Not its path: a cache keeps the name, and stack traces would show where the package was built.
  const script = new Script(source.toString('latin1'), { filename: 'keelson/dist/bundle.cjs', cachedData });
  const module = { exports: {} as typeof Bundle };
  script.runInThisContext()(module, createRequire(filename), filename);
  const saveCache = (): void => {
    const code = script.createCachedData();
    writeFileSync(cache, Buffer.concat([checksum(sourceCrc, code), code]));
  };
  return { saveCache, ...module.exports };
}
