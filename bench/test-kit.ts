// What the test kit costs, in the built package: a start, a restore, and what 200 starts leave behind.
import { readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { getHeapCodeStatistics, getHeapStatistics } from 'node:v8';
import { CoreV1Api, KubeConfig } from '@kubernetes/client-node';
import type * as Keelson from '../src/index.ts';

const STARTS = 200;
const WARMING_STARTS = 100;
const CHANGED = 100;
const RESTORES = 20;

const { start }: typeof Keelson = await import(new URL('../dist/index.js', import.meta.url).href);

async function timed<T>(times: number[], work: () => Promise<T>): Promise<T> {
  const since = performance.now();
  const result = await work();
  times.push(performance.now() - since);
  return result;
}

const ms = (value = Number.NaN): string => `${value.toFixed(1)} ms`;
const median = (times: number[]): string => ms(times.toSorted((a, b) => a - b)[times.length >> 1]);

function clientOf({ kubeconfig }: Keelson.TestServer): CoreV1Api {
  const config = new KubeConfig();
  config.loadFromString(kubeconfig);
  return config.makeApiClient(CoreV1Api);
}

async function startAndStop(count: number): Promise<number[]> {
  const times: number[] = [];
  while (times.length < count) {
    await using server = await timed(times, start);
    // Only later ones are used, so that the client's own warming up is not in the first figures.
    if (times.length > 2) await clientOf(server).listNamespace();
  }
  return times;
}

async function holdings(): Promise<Record<string, number>> {
  for (let round = 0; round < 3; round++) {
    await sleep(50);
    globalThis.gc?.();
  }
  const { used_heap_size, external_memory } = getHeapStatistics();
  // The compiler goes on optimizing for hundreds of starts.
  const { code_and_metadata_size, bytecode_and_metadata_size } = getHeapCodeStatistics();
  return {
    'heap (KiB)': Math.round(used_heap_size / 1024),
    'of that, code (KiB)': Math.round((code_and_metadata_size + bytecode_and_metadata_size) / 1024),
    'outside the heap (KiB)': Math.round(external_memory / 1024),
    'active handles': process.getActiveResourcesInfo().length,
    'open files': readdirSync('/dev/fd').length,
  };
}

/** Of the changed objects, a third are updated, a third deleted and a third made. */
async function restores(): Promise<number[]> {
  await using server = await start();
  const [core, namespace] = [clientOf(server), 'default'];
  const named = (name: string, value: string) => ({ metadata: { name }, data: { value: value.repeat(100) } });
  for (let index = 0; index < CHANGED; index++)
    await core.createNamespacedConfigMap({ namespace, body: named(`map-${index}`, 'before') });
  const snapshot = await server.snapshot();
  const times: number[] = [];
  while (times.length < RESTORES) {
    for (let index = 0; index < CHANGED; index++) {
      const name = `map-${index}`;
      if (index % 3 === 0) await core.replaceNamespacedConfigMap({ namespace, name, body: named(name, 'after') });
      else if (index % 3 === 1) await core.deleteNamespacedConfigMap({ namespace, name });
      else await core.createNamespacedConfigMap({ namespace, body: named(`new-${index}`, 'after') });
    }
    await timed(times, () => server.restore(snapshot));
  }
  return times;
}

if (!globalThis.gc) throw new Error('run this with --expose-gc, as npm run bench:test-kit does');
const [first, second] = await startAndStop(WARMING_STARTS);
const before = await holdings();
const later = await startAndStop(STARTS);
const after = await holdings();
const restored = await restores();
console.log(`start: first ${ms(first)}, second ${ms(second)}, median of ${STARTS} later ones ${median(later)}`);
console.log(
  `restore of ${CHANGED} changed objects: first ${ms(restored[0])}, median of ${RESTORES} ${median(restored)}`,
);
console.table({ before, [`after ${STARTS} starts`]: after });
