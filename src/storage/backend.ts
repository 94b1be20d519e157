import type { LoggedChange } from './change-log.ts';
import type { Change } from './entry.ts';

/** What one sync makes durable, all or nothing. */
export interface Batch {
  /** In order of revision. */
  readonly changes: readonly Change[];
  /** What to store for each change: nothing for a deletion. */
  readonly contents: readonly (Buffer | undefined)[];
  /** Changes that have left the history, so that what they replaced is no longer needed. */
  readonly compacted: readonly (LoggedChange & { readonly collection: string })[];
}

export interface Recovery {
  /** Called in order of revision. A deletion has no content. */
  change(collection: string, key: string, revision: number, content: Buffer | undefined, expiresAt: number): void;
  /** Called before the changes: the history of `collection`, or without one of all, is whole only after `revision`. */
  floor(collection: string | undefined, revision: number): void;
}

/** Where a LocalStore keeps what it must not lose. */
export interface Backend {
  /** Replays what was committed, and resolves to the last revision, or 0. */
  recover(into: Recovery): Promise<number>;
  /** Resolves once the batch would survive a power cut. Never called while another is under way. */
  commit(batch: Batch): Promise<void>;
  /** The content of one change, if it is still kept. Absent if nothing is. */
  read?(collection: string, key: string, revision: number): Promise<Buffer | undefined>;
  close(): Promise<void>;
}

/** Keeps nothing: the store lives and ends with its process. */
export const noBackend: Backend = {
  recover: async () => 0,
  commit: async () => {},
  close: async () => {},
};
