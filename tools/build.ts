// Builds dist/: the bundle, with a chunk for each thing that is loaded on demand.
import { rmSync } from 'node:fs';
import { build } from 'esbuild';
import { writeDescriptions } from './descriptions.ts';

rmSync('dist', { recursive: true, force: true });
writeDescriptions('dist/descriptions.json');
await build({
  entryPoints: { keelson: 'src/cli/main.ts' },
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  // Less for a start to scan. Names stay, for stack traces.
  minifyWhitespace: true,
  lineLimit: 200,
  packages: 'external',
  logLevel: 'warning',
});
