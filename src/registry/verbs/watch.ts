import { expired } from '../../machinery/errors/status-error.ts';
import type { Entry } from '../../storage/entry.ts';
import { Compacted } from '../../storage/history.ts';
import type { Resource } from '../resource.ts';
import type { Selection } from '../selection.ts';

/** Turns the history's refusal into a 410, and leaves any other error as it is. */
export const tooOldToWatch = (error: unknown, revision: number): unknown =>
  error instanceof Compacted ? expired(`too old resource version: ${revision} (${error.floor})`) : error;

/** What a watch begins with. */
export function selectedNow({ index, repository }: Resource, selection: Selection): Entry[] {
  const entries: Entry[] = [];
  index.scan(selection, selection.range, repository.collection.store.revision, (entry, isSelected) => {
    if (isSelected || selection.matchesSelectors(entry)) entries.push(entry);
    return true;
  });
  return entries;
}
