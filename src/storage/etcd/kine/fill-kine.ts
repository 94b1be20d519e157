import { StartError } from '../../../machinery/errors/start-error.ts';
import type { Fields } from '../../../net/grpc/message.ts';
import type { EtcdClient } from '../client.ts';
import type { EtcdValue } from '../fill-etcd.ts';
import { type Keys, KINE_HEALTH, UNFINISHED_MIGRATION } from '../keys.ts';
import { Leases } from '../leases.ts';
import { put, range, remove, writeOne } from '../protocol.ts';
import { markPath, markRewrite } from '../rewrite-mark.ts';
import { scan } from '../scan.ts';

const BATCH = 100;
const TIMEOUT_MS = 60_000;

/**
 * As `fillEtcd`, a key at a time. The marker names the keys that are written next, so any other that is newer than the
 * marker is someone else's.
 */
export async function fillKine(
  client: EtcdClient,
  keys: Keys,
  values: Iterable<EtcdValue>,
  givenOut: number,
  onWritten: (count: number) => void,
): Promise<void> {
  const deadline = (): number => performance.now() + TIMEOUT_MS;
  const inUse = (): StartError => new StartError(`etcd already holds data under ${keys.first}`);
  async function write(path: string, expected: number, operation: Fields): Promise<number> {
    const { succeeded, revision } = await client.write(writeOne(path, expected, operation), deadline());
    if (!succeeded) throw inUse();
    return revision;
  }

  const marker = keys.place(UNFINISHED_MIGRATION, 'marker').path;
  const [found] = (await client.read(range({ key: marker }), deadline())).pairs;
  const announced = new Set<string>(found && [markPath(keys), ...JSON.parse(found.value.toString())]);
  let markedAt = found?.revision ?? 0;
  const leftOver: [path: string, revision: number][] = [];
  for await (const { pairs } of scan(client, keys)) {
    for (const { key, revision } of pairs) {
      if (key === marker || key === KINE_HEALTH) continue;
      if (revision > markedAt && !announced.has(key)) throw inUse();
      leftOver.push([key, revision]);
    }
  }
  for (const [path, revision] of leftOver) await write(path, revision, remove(path));

  const leases = new Leases(client);
  const batch: EtcdValue[] = [];
  async function flush(): Promise<void> {
    markedAt = await write(marker, markedAt, put(marker, JSON.stringify(batch.map(({ path }) => path))));
    for (const { path, value, expiresAt } of batch)
      await write(path, 0, put(path, value, expiresAt ? await leases.endingAt(expiresAt, deadline()) : undefined));
    onWritten(batch.splice(0).length);
  }
  for (const value of values) if (batch.push(value) === BATCH) await flush();
  await flush();
  await markRewrite(client, keys, givenOut);
  await write(marker, markedAt, remove(marker));
}
