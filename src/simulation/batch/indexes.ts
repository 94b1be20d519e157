// The completion indexes of a Job, which its status writes as `0-2,5`.
import type { Pod } from '#catalog/types/core.v1.ts';

export const INDEX_KEY = 'batch.kubernetes.io/job-completion-index';

/** NaN for a pod that has none. */
export const indexOf = ({ metadata }: Pod): number =>
  /^\d+$/.test(metadata.annotations?.[INDEX_KEY] ?? '') ? Number(metadata.annotations?.[INDEX_KEY]) : Number.NaN;

/** Those from `completions` on are left out, since a Job can shrink. */
export function parseIndexes(text: string | undefined, completions: number): Set<number> {
  const indexes = new Set<number>();
  for (const interval of text ? text.split(',') : []) {
    const [first = 0, last = first] = interval.split('-').map(Number);
    for (let index = first; index <= last && index < completions; index++) indexes.add(index);
  }
  return indexes;
}

export function formatIndexes(indexes: ReadonlySet<number>): string {
  const intervals: string[] = [];
  for (const first of [...indexes].filter((index) => !indexes.has(index - 1)).sort((a, b) => a - b)) {
    let last = first;
    while (indexes.has(last + 1)) last++;
    intervals.push(last === first ? `${first}` : `${first}${last === first + 1 ? ',' : '-'}${last}`);
  }
  return intervals.join();
}
