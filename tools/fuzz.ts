// Runs the property tests in rounds, each with a new seed, until the time is up or one fails.
import { spawnSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';

/** So that a round spends more of its time on cases than on loading. */
const RUNS_FACTOR = '5';

const { values, positionals } = parseArgs({
  options: { seconds: { type: 'string', default: '60' }, seed: { type: 'string' } },
  allowPositionals: true,
});
if (!/^\d+$/.test(values.seconds) || !/^\d+$/.test(values.seed ?? '0')) {
  console.error('usage: npm run fuzz -- [--seconds N | --seed N] [PART_OF_PATH...]');
  process.exit(2);
}

const files = ['src', 'test']
  .flatMap((root) => readdirSync(root, { recursive: true, encoding: 'utf8' }).map((path) => join(root, path)))
  .filter((path) => path.endsWith('.test.ts') && readFileSync(path, 'utf8').includes('support/property.ts'))
  .filter((path) => positionals.length === 0 || positionals.some((part) => path.includes(part)));
if (files.length === 0) {
  console.error(`no property test has ${positionals.join(' or ')} in its path`);
  process.exit(2);
}

const until = Date.now() + Number(values.seconds) * 1000;
do {
  const seed = values.seed ?? String(randomInt(2 ** 31));
  console.log(`seed ${seed}`);
  const { status } = spawnSync('vitest', ['run', '--reporter=dot', '--testTimeout=300000', ...files], {
    stdio: 'inherit',
    env: { ...process.env, KEELSON_SEED: seed, KEELSON_RUNS_FACTOR: RUNS_FACTOR },
  });
  if (status !== 0) {
    console.error(`To repeat this failure: npm run fuzz -- ${['--seed', seed, ...positionals].join(' ')}`);
    process.exit(1);
  }
} while (values.seed === undefined && Date.now() < until);
