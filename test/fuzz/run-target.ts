// The process in which `npm run fuzz` runs one target. Whatever is thrown, even later, ends it.
import { setImmediate } from 'node:timers/promises';
import { inspect } from 'node:util';
import { RESIDENT_MIB, SLOW_SECONDS } from '../../tools/fuzz/limits.ts';
import { NOT_BEGUN, PROGRESS_FD, writeProgress } from '../../tools/fuzz/progress.ts';
import { Random } from './random.ts';

const [name, seed, seconds, only, folder] = process.argv.slice(2);

function processorMs() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

const target = await (await import(`./targets/${name}.ts`)).start(folder);
const progress = { ...NOT_BEGUN, input: Number(only) };
const started = processorMs();
do {
  writeProgress(PROGRESS_FD, progress);
  const input = await target.draw(new Random(Number(seed), progress.input));
  if (only) console.log(inspect(input, { depth: 4, maxStringLength: 2000, maxArrayLength: 20 }));
  const began = processorMs();
  if (await target.run(input)) progress.accepted++;
  await setImmediate();
  const ended = processorMs();
  progress.finished++;
  progress.totalMs = ended - started;
  progress.peakMiB = process.resourceUsage().maxRSS / 1024;
  if (ended - began > progress.slowestMs) [progress.slowestMs, progress.slowestInput] = [ended - began, progress.input];
  if (progress.slowestMs > SLOW_SECONDS * 1000 || progress.peakMiB > RESIDENT_MIB) {
    writeProgress(PROGRESS_FD, progress);
    throw new Error(`an input may take ${SLOW_SECONDS} s, and the process ${RESIDENT_MIB} MiB`);
  }
  progress.input++;
} while (!only && progress.totalMs < Number(seconds) * 1000);
writeProgress(PROGRESS_FD, { ...progress, input: -1 });
await target.stop?.();
