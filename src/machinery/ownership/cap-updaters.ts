import { compareText } from '../text-order.ts';
import { type Entry, ownerKey } from './entries.ts';
import { unionOfAll } from './field-set.ts';

const MAX_UPDATERS = 10;
const FOLDED_MANAGER = 'ancient-changes';

/** Folds the oldest updaters into one entry for each version, so that their number stays bounded. */
export function capUpdaters(entries: Entry[]): Entry[] {
  if (entries.length <= MAX_UPDATERS) return entries;
  const updaters = entries
    .filter((entry) => entry.operation === 'Update' && entry.fieldsV1)
    .map((entry) => ({ entry, key: ownerKey(entry) }))
    .sort((a, b) => compareText(a.entry.time, b.entry.time) || compareText(a.key, b.key))
    .map(({ entry }) => entry);

  // Folding the first of a version saves nothing; each further one saves an entry.
  const oldest = new Map<string, [Entry, ...Entry[]]>();
  let excess = updaters.length - MAX_UPDATERS;
  for (const entry of updaters) {
    if (excess <= 0) break;
    const group = oldest.get(entry.apiVersion);
    if (group) {
      group.push(entry);
      excess--;
    } else oldest.set(entry.apiVersion, [entry]);
  }

  const earlierFolds = new Map(
    updaters
      .filter((entry) => entry.manager === FOLDED_MANAGER && !entry.subresource)
      .map((entry) => [entry.apiVersion, entry]),
  );
  const kept = new Set(entries);
  for (const [apiVersion, [first, ...later]] of oldest) {
    if (later.length === 0) continue;
    const earlier = earlierFolds.get(apiVersion);
    const folded = [earlier && !later.includes(earlier) ? earlier : first, ...later];
    for (const entry of folded) kept.delete(entry);
    kept.add({
      manager: FOLDED_MANAGER,
      operation: 'Update',
      apiVersion,
      time: later.at(-1)?.time,
      fieldsType: 'FieldsV1',
      fieldsV1: unionOfAll(folded.map((entry) => entry.fieldsV1)),
    });
  }
  return [...kept];
}
