// Builds dist/: the bundle, with a chunk for each thing that is loaded on demand.
import { rmSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { build, type Plugin } from 'esbuild';
import { writeDescriptions } from './descriptions.ts';

/**
 * esbuild makes a chunk for each set of entry points that share a module, and a start would load dozens. With every
 * lazy entry point importing the whole server, all that a start needs is one chunk.
 */
const oneEagerChunk: Plugin = {
  name: 'one-eager-chunk',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^\./ }, ({ kind, path, resolveDir }) =>
      kind === 'dynamic-import' ? { path: relative('.', resolve(resolveDir, path)), namespace: 'lazy' } : undefined,
    );
    onLoad({ filter: /./, namespace: 'lazy' }, ({ path }) => ({
      contents: `import './src/server/server.ts'; export * from ${JSON.stringify(`./${path}`)};`,
      resolveDir: '.',
    }));
  },
};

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
  plugins: [oneEagerChunk],
  packages: 'external',
  logLevel: 'warning',
});
