// Builds dist/: one bundle, V8's cache for it, and the command and the library that load it.

import { isAscii } from 'node:buffer';
import { execFileSync } from 'node:child_process';
import { chmodSync, readFileSync, rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { type BuildOptions, build, type Plugin } from 'esbuild';
import { cacheFile } from '../src/load-bundle.ts';
import { writeDeclarations } from './declarations.ts';
import { writeDescriptions } from './descriptions.ts';

const COMMON: BuildOptions = {
  bundle: true,
  platform: 'node',
  target: 'node20',
  packages: 'external',
  logLevel: 'warning',
};

/**
 * The bundle takes the real clock and timers when it is loaded, so a test that fakes its own does not stop the server.
 * If they are fake already, their `clock` has the real ones.
 */
const REAL_TIME = `
const realTimer = (from, name) => from[name].clock?.['_' + name] ?? from[name];
const [setTimeout, setInterval, setImmediate, clearTimeout, clearInterval] =
  ['setTimeout', 'setInterval', 'setImmediate', 'clearTimeout', 'clearInterval'].map((name) => realTimer(require('node:timers'), name));
const [nextTick, queueMicrotask] = [realTimer(process, 'nextTick'), realTimer(globalThis, 'queueMicrotask')];
const { performance } = require('node:perf_hooks');
const Date = Function.prototype.toString.call(globalThis.Date).startsWith('function Date() { [native')
  ? globalThis.Date
  : structuredClone(new globalThis.Date()).constructor;
`;

rmSync('dist', { recursive: true, force: true });
writeDescriptions('dist/descriptions.json');
writeDeclarations(['index', 'testing/api']);

// The SDK's packages would add 17 MB to an installation, of which keelson uses little.
await build({
  ...COMMON,
  entryPoints: ['src/observability/opentelemetry-sdk.ts'],
  outfile: 'dist/opentelemetry-sdk.cjs',
  format: 'cjs',
  packages: 'bundle',
  conditions: ['module'],
  mainFields: ['module', 'main'],
  banner: {
    js: `'use strict';\n// Copyright The OpenTelemetry Authors. SPDX-License-Identifier: Apache-2.0${REAL_TIME}`,
  },
});
const sdkApart: Plugin = {
  name: 'sdk-apart',
  setup: ({ onResolve }) =>
    onResolve({ filter: /\/opentelemetry-sdk\.ts$/ }, () => ({ path: './opentelemetry-sdk.cjs', external: true })),
};

// What the source loads with `import()` stays unevaluated until then.
await build({
  ...COMMON,
  entryPoints: ['src/bundle.ts'],
  outfile: 'dist/bundle.cjs',
  format: 'cjs',
  banner: { js: `'use strict';${REAL_TIME}` },
  plugins: [sdkApart],
  alias: { 'node:timers/promises': './tools/timer-promises.ts' },
  define: { 'import.meta.url': '__filename', 'process.nextTick': 'nextTick' },
  // Without the second, each run of such a literal would construct it anew.
  supported: { 'dynamic-import': false, 'regexp-unicode-property-escapes': true },
  // Less to hold in memory. Names stay, for stack traces.
  minifyWhitespace: true,
  lineLimit: 200,
});
// Node reads ASCII several times faster, and esbuild escapes everything but regular expressions.
if (!isAscii(readFileSync('dist/bundle.cjs'))) throw new Error('escape what is not ASCII in regular expressions');
await build({ ...COMMON, entryPoints: ['src/launch.ts'], outfile: 'dist/keelson.js', format: 'esm' });
await build({ ...COMMON, entryPoints: ['src/library.ts'], outfile: 'dist/index.js', format: 'esm' });

// In a plain Node, as users run it.
const { outputFiles } = await build({ ...COMMON, entryPoints: ['tools/warm-up.ts'], format: 'esm', write: false });
execFileSync(process.execPath, ['--input-type=module', '-', resolve('dist')], {
  input: outputFiles[0]?.text,
  stdio: ['pipe', 'ignore', 'inherit'],
});
// The command hides its files from other users.
chmodSync(`dist/${cacheFile()}`, 0o644);
