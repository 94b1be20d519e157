// The first start() in a new process, which every test file pays. Loading the package is counted in.
import { execFileSync } from 'node:child_process';
import { pathToFileURL } from 'node:url';
import { type Figures, report } from './rounds.ts';

const PROCESSES = 21;
const PROGRAM = `
  const began = performance.now();
  const { start } = await import(process.argv[1]);
  const loaded = performance.now();
  const server = await start();
  const ready = performance.now();
  console.log(JSON.stringify({ 'import, ms': loaded - began, 'start, ms': ready - loaded, 'both, ms': ready - began }));
  await server.stop();
`;

function timesOf(library: URL): Figures {
  const args = ['--input-type=module', '--eval', PROGRAM, library.href];
  return JSON.parse(execFileSync(process.execPath, args, { encoding: 'utf8' }));
}

/** `against` has the commands of other builds, whose processes take turns with this one's. */
export async function firstStart(against: readonly string[]): Promise<void> {
  const others = against.map((command) => new URL('index.js', pathToFileURL(command)));
  const libraries = [new URL('../dist/index.js', import.meta.url), ...others];
  const runs = Array.from({ length: PROCESSES }, () => libraries.map(timesOf));
  for (const [index, name] of ['keelson', ...against].entries()) report(runs, name, index);
}
