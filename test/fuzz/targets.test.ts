// The first inputs of each target. `npm run fuzz -- --parser all` runs them at length, and under a watchdog.
import { readdirSync } from 'node:fs';
import { basename } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/server.ts';
import { Random } from './random.ts';

const [SEED, INPUTS] = [1, 60];
const NAMES = readdirSync(new URL('targets', import.meta.url)).map((file) => basename(file, '.ts'));

test.each(NAMES)('%s accepts some inputs, and refuses the others', async (name) => {
  const target = await (await import(`./targets/${name}.ts`)).start(scratchFolder());
  const outcomes = new Set();
  try {
    for (let number = 0; number < INPUTS; number++) {
      try {
        outcomes.add(await target.run(await target.draw(new Random(SEED, number))));
      } catch (cause) {
        throw new Error(`To repeat this: npm run fuzz -- --parser ${name} --seed ${SEED} --input ${number}`, { cause });
      }
    }
  } finally {
    await target.stop?.();
  }
  expect(outcomes).toEqual(new Set([true, false]));
});
