import { expired } from '../../machinery/errors/status-error.ts';
import type { Entry } from '../../storage/entry.ts';
import type { Resource } from '../resource.ts';
import { eventOf, type Watcher } from '../watcher-index.ts';

export interface WatchStart {
  /** What was selected at `revision`, if it was asked for. It comes before every event. */
  readonly initial: readonly Entry[];
  readonly revision: number;
  stop(): void;
}

/**
 * Gives `watcher` every event after `from`, those that it missed at once, or with no `from`, after now.
 * Throws a 410 if that history is gone.
 */
export function watch(
  resource: Resource,
  watcher: Watcher,
  from: number | undefined,
  withInitial: boolean,
): WatchStart {
  const { collection } = resource.repository;
  const { store } = collection;
  const { selection } = watcher;
  const revision = from ?? store.revision;
  if (revision < collection.window.floor)
    throw expired(`too old resource version: ${revision} (${collection.window.floor})`);

  const initial: Entry[] = [];
  if (withInitial)
    resource.index.scan(
      selection,
      selection.range,
      revision,
      (entry, isSelected) => !(isSelected || selection.matchesSelectors(entry)) || initial.push(entry) > 0,
    );
  for (const change of collection.window.since(revision)) {
    const event = eventOf(change, selection);
    if (event) watcher.deliver(event);
  }
  const fromTheFuture: Watcher = {
    selection,
    end: () => watcher.end(),
    fail: (error) => watcher.fail(error),
    deliver: (event) => event.revision > revision && watcher.deliver(event),
  };
  return { initial, revision, stop: resource.watchers.add(revision > store.revision ? fromTheFuture : watcher) };
}
