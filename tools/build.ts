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
  packages: 'external',
  logLevel: 'warning',
});
