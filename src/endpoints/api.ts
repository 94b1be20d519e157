import type { WriterPool } from '../machinery/codec/writer-pool.ts';
import type { Outbound } from '../net/outbound.ts';
import type { Connection } from '../registry/connection.ts';
import type { ServedForms } from '../registry/served-forms.ts';
import type { Registry } from '../registry/verbs/request.ts';
import type { Catalog } from '../releases/catalog.ts';
import type { WatchQuota } from './watch-quota.ts';

/** What the handlers of one server work with. */
export interface Api {
  readonly catalog: Catalog;
  readonly registry: Registry;
  readonly servedForms: ServedForms;
  readonly writers: WriterPool;
  readonly outbound: Outbound;
  /** By `resource/subresource`, in the core group. */
  readonly connections: ReadonlyMap<string, Connection>;
  /** A watch that asks for no timeout gets between one and two of these, so that clients do not all return at once. */
  readonly minWatchMs: number;
  /** How to end each open watch or other endless answer, for shutdown. */
  readonly watches: Set<() => void>;
  readonly watchQuota: WatchQuota;
  /** Whether a header is one in which a front proxy names a user. */
  namesUser(header: string): boolean;
}
