// Runs the targets of test/fuzz/targets, one after the other, each in a process of its own.
import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { closeSync, mkdtempSync, openSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { HEAP_MIB } from './limits.ts';
import { NOT_BEGUN, type Progress, readProgress, writeProgress } from './progress.ts';
import { watch } from './watchdog.ts';

interface Choices {
  /** Of processor time, for each target. */
  readonly seconds: number;
  readonly seed: string | undefined;
  /** The one input to run. */
  readonly input: string | undefined;
}

function summary({ finished, accepted, totalMs, slowestMs, slowestInput, peakMiB }: Progress): string {
  const share = Math.round((100 * accepted) / Math.max(finished, 1));
  return [
    `${finished.toLocaleString('en')} inputs, ${share}% accepted, ${Math.round(totalMs / 1000)} s of processor time`,
    `the slowest, input ${slowestInput}, took ${Math.round(slowestMs)} ms`,
    `at most ${Math.round(peakMiB)} MiB`,
  ].join('; ');
}

async function passes(name: string, { seconds, seed = String(randomInt(2 ** 31)), input }: Choices): Promise<boolean> {
  // A target that is killed cannot remove its own files.
  const folder = mkdtempSync(join(tmpdir(), 'keelson-fuzz-'));
  const fd = openSync(join(folder, 'progress'), 'w+');
  try {
    writeProgress(fd, NOT_BEGUN);
    const node = [`--max-old-space-size=${HEAP_MIB}`, '--import=tsx', 'test/fuzz/run-target.ts'];
    const child = spawn(process.execPath, [...node, name, seed, String(seconds), input ?? '', folder], {
      stdio: ['ignore', 'inherit', 'inherit', fd],
    });
    const fault = await watch(child, () => readProgress(fd).input);
    const progress = readProgress(fd);
    console.log(`${name}, seed ${seed}: ${summary(progress)}`);
    if (!fault) return true;
    const command = `npm run fuzz -- --parser ${name} --seed ${seed}`;
    console.error(`${name} failed: ${fault}`);
    console.error(`To repeat this failure: ${command}${progress.input < 0 ? '' : ` --input ${progress.input}`}`);
    return false;
  } finally {
    closeSync(fd);
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Resolves to the exit code. */
export async function fuzzParsers(asked: readonly string[], choices: Choices): Promise<number> {
  const known = readdirSync('test/fuzz/targets').map((file) => basename(file, '.ts'));
  const names = asked.flatMap((name) => (name === 'all' ? known : [name]));
  if (!names.every((name) => known.includes(name))) {
    console.error(`--parser takes all, or one of ${known.join(', ')}`);
    return 2;
  }
  let code = 0;
  for (const name of names) if (!(await passes(name, choices))) code = 1;
  return code;
}
