// Runs the property tests in rounds, each with a new seed.
import { spawnSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** So that a round spends more of its time on cases than on loading. */
const RUNS_FACTOR = '5';

/** Returns the exit code. */
export function fuzzProperties(parts: readonly string[], seconds: number, onlySeed: string | undefined): number {
  const files = ['src', 'test']
    .flatMap((root) => readdirSync(root, { recursive: true, encoding: 'utf8' }).map((path) => join(root, path)))
    .filter((path) => path.endsWith('.test.ts') && readFileSync(path, 'utf8').includes('support/property.ts'))
    .filter((path) => parts.length === 0 || parts.some((part) => path.includes(part)));
  if (files.length === 0) {
    console.error(`no property test has ${parts.join(' or ')} in its path`);
    return 2;
  }

  const until = Date.now() + seconds * 1000;
  do {
    const seed = onlySeed ?? String(randomInt(2 ** 31));
    console.log(`seed ${seed}`);
    const { status } = spawnSync('vitest', ['run', '--reporter=dot', '--testTimeout=300000', ...files], {
      stdio: 'inherit',
      env: { ...process.env, KEELSON_SEED: seed, KEELSON_RUNS_FACTOR: RUNS_FACTOR },
    });
    if (status !== 0) {
      console.error(`To repeat this failure: npm run fuzz -- ${['--seed', seed, ...parts].join(' ')}`);
      return 1;
    }
  } while (onlySeed === undefined && Date.now() < until);
  return 0;
}
