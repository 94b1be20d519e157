import { totalmem } from 'node:os';
import { getHeapStatistics } from 'node:v8';
import { type Family, gauge } from './metrics.ts';

/** The process ends when it reaches either. */
export function memoryLimits(): Family[] {
  const resident = gauge('keelson_memory_limit_bytes', "The limit of the process's cgroup, or the machine's memory.");
  const heap = gauge('keelson_heap_limit_bytes', 'The most that the JavaScript heap may grow to.');
  // Without a limit, Node gives nothing, 0 or 2^64.
  resident.with().value = Math.min(process.constrainedMemory() || Infinity, totalmem());
  heap.with().value = getHeapStatistics().heap_size_limit;
  return [resident, heap];
}
