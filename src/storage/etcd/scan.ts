import type { EtcdClient } from './client.ts';
import type { Keys } from './keys.ts';
import { type Header, type KeyValue, range } from './protocol.ts';

const PAGE_BYTES = 16 << 20;
const PAGE_MS = 60_000;

export interface Page extends Header {
  readonly pairs: readonly KeyValue[];
  /** This page's keys and those after it. */
  readonly total: number;
}

/** Every key under the prefix, at one revision, by default the latest, in one page or more. */
export async function* scan(client: EtcdClient, keys: Keys, at?: number): AsyncGenerator<Page> {
  let [key, limit] = [keys.first, 500];
  let revision = at;
  for (;;) {
    const page = await client.read(
      range({ key, end: keys.end, limit, revision }),
      performance.now() + PAGE_MS,
      PAGE_MS,
    );
    revision ??= page.revision;
    yield { ...page, revision };
    const last = page.pairs.at(-1);
    if (!last || page.total === page.pairs.length) return;
    key = `${last.key}\0`;
    // etcd counts all the remaining keys for each page, so pages are as long as their size allows.
    const bytes = page.pairs.reduce((sum, { value }) => sum + value.length, 1);
    limit = Math.max(Math.min(Math.floor((limit * PAGE_BYTES) / bytes), limit * 2, 10_000), 10);
  }
}
