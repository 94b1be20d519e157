// Builds dist/: the bundle, with a chunk for each thing that is loaded on demand.
import { rmSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { build, type Plugin } from 'esbuild';
import { writeDeclarations } from './declarations.ts';
import { writeDescriptions } from './descriptions.ts';

const EAGER = ['server/server', 'server/local-cluster', 'flags/flag-options', 'flags/server-flags'];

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
      contents: `${EAGER.map((each) => `import './src/${each}.ts';`).join('')} export * from ${JSON.stringify(`./${path}`)};`,
      resolveDir: '.',
    }));
  },
};

rmSync('dist', { recursive: true, force: true });
writeDescriptions('dist/descriptions.json');
writeDeclarations(['index', 'testing/api']);
await build({
  entryPoints: { keelson: 'src/cli/main.ts', index: 'src/index.ts' },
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
