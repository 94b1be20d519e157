import type { WatchEvent } from './protocol.ts';

export interface Batch {
  /** Whole revisions, in order. */
  readonly events: readonly WatchEvent[];
  /** Nothing more has happened up to this revision. */
  readonly revision: number;
}

/** The events under the prefix from one revision on, by a watch on one connection. */
export interface Feed {
  /** It is known to come from one process, with no proxy between. */
  readonly isDirect: boolean;
  /** Makes sure that a batch reaches `revision`, which etcd has. */
  want(revision: number): void;
  /** Tries to find out whether it is direct. */
  probe(): void;
  cancel(): void;
  /** Ends when it is cancelled. Throws a Compacted or a GrpcError. */
  batches(): AsyncGenerator<Batch>;
}
