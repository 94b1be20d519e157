// What dist/bundle.cjs exports. The command and the library are two small files in front of it.
export * from './index.ts';

export const runCommand = (): Promise<unknown> => import('./cli/main.ts');
