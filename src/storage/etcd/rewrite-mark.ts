// After a restore or a migration, clients hold revisions of a history that etcd does not have.
import type { EtcdClient } from './client.ts';
import type { Keys } from './keys.ts';
import { put, range, transaction, writeOne } from './protocol.ts';

/** No watch may resume from before this key's revision. */
export const REWRITE_MARK = { collection: 'keelson-history', key: 'begins' } as const;

/** Other servers may have given out a little more than this one saw. */
const MARGIN = 1000;
/** Each takes a write. Clients whose revision is further ahead come back long before etcd gets there, and are refused. */
const MOST_SKIPPED = 20_000;
const WRITES_AT_ONCE = 200;
const TIMEOUT_MS = 10_000;

export const markPath = (keys: Keys): string => keys.place(REWRITE_MARK.collection, REWRITE_MARK.key).path;

/** Sets the mark, and moves etcd's revision past `givenOut`, so that no revision stands for two things. */
export async function markRewrite(client: EtcdClient, keys: Keys, givenOut: number): Promise<void> {
  const key = markPath(keys);
  async function write(): Promise<number> {
    const deadline = performance.now() + TIMEOUT_MS;
    if (!client.isKine) return (await client.write(transaction([], [put(key, '')]), deadline)).revision;
    const { pairs } = await client.read(range({ key }), deadline);
    return (await client.write(writeOne(key, pairs[0]?.revision ?? 0, put(key, '')), deadline)).revision;
  }
  const atOnce = client.isKine ? 1 : WRITES_AT_ONCE;
  let left = givenOut + MARGIN - (await write());
  if (left > MOST_SKIPPED) return;
  while (left > 0) {
    const revisions = await Promise.all(Array.from({ length: Math.min(left, atOnce) }, write));
    left = givenOut + MARGIN - Math.max(...revisions);
  }
}
