import type { Change, Entry } from './entry.ts';

/** What one sync makes durable, all or nothing. */
export interface Batch {
  /** In order of revision. */
  readonly changes: readonly Change[];
  /** Changes that have left their windows, so that what they replaced is no longer needed. */
  readonly compacted: readonly Change[];
}

export interface Recovery {
  /** Called in order of revision. A deletion has no entry. */
  change(collection: string, key: string, revision: number, entry: Entry | undefined): void;
  /** Called after the changes: the history of `collection` is whole only after `revision`. */
  floor(collection: string, revision: number): void;
}

/** Where a Store keeps what it must not lose. `backend.test.ts` is the contract. */
export interface Backend {
  /** Replays what was committed, and resolves to the last revision, or 0. */
  recover(into: Recovery): Promise<number>;
  /** Resolves once the batch would survive a power cut. Never called while another is under way. */
  commit(batch: Batch): Promise<void>;
  close(): Promise<void>;
}

/** Keeps nothing: the store lives and ends with its process. */
export const noBackend: Backend = {
  recover: async () => 0,
  commit: async () => {},
  close: async () => {},
};
