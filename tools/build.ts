// Builds dist/: one bundle, V8's cache for it, and the command and the library that load it.
import { execFileSync } from 'node:child_process';
import { chmodSync, rmSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { type BuildOptions, build } from 'esbuild';
import { cacheFile } from '../src/cli/load-bundle.ts';
import { writeDeclarations } from './declarations.ts';
import { writeDescriptions } from './descriptions.ts';

const COMMON: BuildOptions = {
  bundle: true,
  platform: 'node',
  target: 'node20',
  packages: 'external',
  logLevel: 'warning',
};

rmSync('dist', { recursive: true, force: true });
writeDescriptions('dist/descriptions.json');
writeDeclarations(['index', 'testing/api']);

// What the source loads with `import()` stays unevaluated until then.
await build({
  ...COMMON,
  entryPoints: ['src/bundle.ts'],
  outfile: 'dist/bundle.cjs',
  format: 'cjs',
  banner: { js: "'use strict';" },
  define: { 'import.meta.url': '__filename' },
  // Without the second, each run of such a literal would construct it anew.
  supported: { 'dynamic-import': false, 'regexp-unicode-property-escapes': true },
  // Less to hold in memory. Names stay, for stack traces.
  minifyWhitespace: true,
  lineLimit: 200,
});
await build({ ...COMMON, entryPoints: ['src/cli/launch.ts'], outfile: 'dist/keelson.js', format: 'esm' });
writeFileSync('dist/index.js', "export { start } from './bundle.cjs';\n");

// In a plain Node, as users run it.
const { outputFiles } = await build({ ...COMMON, entryPoints: ['tools/warm-up.ts'], format: 'esm', write: false });
execFileSync(process.execPath, ['--input-type=module', '-', resolve('dist')], {
  input: outputFiles[0]?.text,
  stdio: ['pipe', 'ignore', 'inherit'],
});
// The command hides its files from other users.
chmodSync(`dist/${cacheFile()}`, 0o644);
