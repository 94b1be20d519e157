import type { Collection, CollectionStore } from './collection.ts';
import { type Change, type Draft, Entry } from './entry.ts';

/** One key's part in a transaction, which commits only if every key still holds what is `expected`. */
export interface Mutation {
  readonly collection: Collection;
  readonly key: string;
  readonly expected: Entry | undefined;
  readonly action: Draft | 'delete' | 'keep';
  /** An earlier mutation of this transaction deletes the key. Not for a store that is shared. */
  readonly recreates?: boolean;
}

/**
 * Every current object, in memory, and nothing that is not yet durable. `contract.test.ts` holds what each kind of
 * store must do. A deadline is on the clock of `performance.now()`.
 */
export interface Store extends CollectionStore {
  /** Why writes are failing, if they are. */
  readonly problem: string | undefined;
  /** Whether other servers may write to it too. */
  readonly isShared: boolean;
  /** Whether a commit may write more than one key. */
  readonly isAtomic: boolean;
  /** Its `store` may be another one, with revisions of its own. */
  collection(name: string): Collection;
  /** Those that have been asked for or hold anything. */
  collections(): Iterable<Collection>;
  /** If a write to `key` is under way, a promise of its end. */
  pending(collection: Collection, key: string): Promise<void> | undefined;
  /**
   * Resolves to the changes, in the order of the mutations, once they are durable and visible. Resolves to `undefined`,
   * having changed nothing, if a key is not as expected: the caller then reads again.
   */
  commit(mutations: readonly Mutation[], deadline: number): Promise<Change[] | undefined>;
  /** Forgets the history up to `revision`. */
  compact(revision: number): void;
  close(): Promise<void>;
}

export function changeOf({ collection, key, expected, action }: Mutation, revision: number): Change {
  let current: Entry | undefined;
  if (typeof action === 'object') {
    current = new Entry(expected?.key ?? key, revision, action.render(revision), action.expiresAt ?? 0);
    current.summary = action.summary;
  }
  return { collection: collection.name, key: current?.key ?? key, revision, previous: expected, current };
}
