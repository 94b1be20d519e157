// The first start() in a new process, which every test file pays. Loading the package is counted in.
import { execFileSync } from 'node:child_process';
import { median, short } from './rounds.ts';

const PROCESSES = 21;
const PROGRAM = `
  const began = performance.now();
  const { start } = await import(process.argv[1]);
  const loaded = performance.now();
  const server = await start();
  console.log(JSON.stringify({ import: loaded - began, start: performance.now() - loaded, both: performance.now() - began }));
  await server.stop();
`;

export async function firstStart(): Promise<void> {
  const args = ['--input-type=module', '--eval', PROGRAM, new URL('../dist/index.js', import.meta.url).href];
  const runs: Record<string, number>[] = Array.from({ length: PROCESSES }, () =>
    JSON.parse(execFileSync(process.execPath, args, { encoding: 'utf8' })),
  );
  const rows = Object.keys(runs[0] ?? {}).map((name) => {
    const times = runs.map((run) => run[name] ?? Number.NaN);
    return [
      `${name}, ms`,
      { median: median(times), least: short(Math.min(...times)), greatest: short(Math.max(...times)) },
    ];
  });
  console.table(Object.fromEntries(rows));
}
