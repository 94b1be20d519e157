import { StartError } from '../../machinery/errors/start-error.ts';
import type { Fields } from '../../net/grpc/message.ts';
import type { EtcdClient } from './client.ts';
import { type Keys, UNFINISHED_MIGRATION } from './keys.ts';
import { Leases } from './leases.ts';
import { noneChangedAfter, put, range, remove, transaction } from './protocol.ts';
import { markPath, markRewrite } from './rewrite-mark.ts';

/** By default etcd takes 128 operations and 1.5 MiB in one transaction. */
const BATCH = { values: 100, bytes: 1 << 20 };
const TIMEOUT_MS = 60_000;

export interface EtcdValue {
  readonly path: string;
  readonly value: Buffer;
  readonly expiresAt: number;
}

/**
 * Writes `values` under a prefix that holds nothing. Until the end a marker says how far this has come, so that what an
 * interrupted run left can be told from anyone else's data, and replaced. `givenOut` is the last revision of
 * the source.
 */
export async function fillEtcd(
  client: EtcdClient,
  keys: Keys,
  values: Iterable<EtcdValue>,
  givenOut: number,
  onWritten: (count: number) => void,
): Promise<void> {
  const deadline = (): number => performance.now() + TIMEOUT_MS;
  const marker = keys.place(UNFINISHED_MIGRATION, 'marker').path;
  const mark = put(marker, '');
  const leases = new Leases(client);
  const revisionOf = async (key: string): Promise<number> =>
    (await client.read(range({ key }), deadline())).pairs[0]?.revision ?? 0;
  let ours = await revisionOf(marker);
  if (ours > 0) ours = Math.max(ours, await revisionOf(markPath(keys)));

  async function write(operations: Fields[], isGuarded: boolean): Promise<void> {
    // The guard reads the whole prefix, so only the first transaction has it.
    const guard = isGuarded ? [noneChangedAfter(keys.first, keys.end, ours)] : [];
    const { succeeded, revision } = await client.write(transaction(guard, operations), deadline());
    if (!succeeded) throw new StartError(`etcd already holds data under ${keys.first}`);
    ours = revision;
  }

  // etcd refuses a transaction that puts a key which it also deletes.
  await write([remove(keys.first, marker), mark, remove(`${marker}\0`, keys.end)], true);
  let [batch, bytes] = [[] as Fields[], 0];
  const flush = async (): Promise<void> => {
    await write([...batch, mark], false);
    onWritten(batch.length);
    [batch, bytes] = [[], 0];
  };
  for (const { path, value, expiresAt } of values) {
    if (batch.length === BATCH.values || (batch.length > 0 && bytes + value.length > BATCH.bytes)) await flush();
    batch.push(put(path, value, expiresAt ? await leases.endingAt(expiresAt, deadline()) : undefined));
    bytes += path.length + value.length;
  }
  await flush();
  await markRewrite(client, keys, givenOut);
  await write([remove(marker)], false);
}
