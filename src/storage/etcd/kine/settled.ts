import { Code, GrpcError } from '../../../net/grpc/connection.ts';
import { Compacted } from '../../history.ts';
import type { EtcdClient } from '../client.ts';
import type { Keys } from '../keys.ts';
import { range } from '../protocol.ts';
import { KineFeed } from './feed.ts';

/** More than the writes that a database has under way at once. */
const LOOK_BACK = 500;
const PATIENCE_MS = 10_000;

/** kine's latest revision, once every write with a lower one has ended. A list taken sooner could lack one of them. */
export async function settledRevision(client: EtcdClient, keys: Keys): Promise<number> {
  const deadline = performance.now() + PATIENCE_MS;
  const { revision } = await client.read(range({ key: keys.first }), deadline);
  for (let from = Math.max(revision - LOOK_BACK, 1); from < revision; ) {
    const feed = new KineFeed(await client.connect(deadline), keys, from);
    const giveUp = setTimeout(() => feed.cancel(), deadline - performance.now());
    try {
      for await (const batch of feed.batches()) if (batch.revision >= revision) return revision;
      throw new GrpcError(Code.deadlineExceeded, 'a watch of all keys gives nothing, as in kine before 0.16.3');
    } catch (error) {
      if (!(error instanceof Compacted)) throw error;
      from = Math.max(error.floor, from + 1);
    } finally {
      clearTimeout(giveUp);
    }
  }
  return revision;
}
