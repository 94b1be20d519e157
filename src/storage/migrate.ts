// Moves a cluster's objects between a data folder and etcd. The source is only read.

import type { StorageCodec } from '../contracts/storage-codec.ts';
import { StartError } from '../machinery/errors/start-error.ts';
import { parseOwnJson } from '../machinery/json/parse.ts';
import type { JsonObject } from '../machinery/json/value.ts';
import { asObject, type Eventually } from '../machinery/object.ts';
import { revisionAfterRestore } from './backup/restore-backup.ts';
import { fillFolder, type StoredObject } from './embedded/fill-folder.ts';
import { requireData } from './embedded/folder.ts';
import type { Entry } from './entry.ts';
import type { EtcdClient } from './etcd/client.ts';
import { type EtcdValue, fillEtcd } from './etcd/fill-etcd.ts';
import { Keys, KINE_HEALTH, RELEASE_NOTES, UNFINISHED_MIGRATION } from './etcd/keys.ts';
import { fillKine } from './etcd/kine/fill-kine.ts';
import { secondsLeft } from './etcd/protocol.ts';
import { REWRITE_MARK } from './etcd/rewrite-mark.ts';
import { scan } from './etcd/scan.ts';
import { Values } from './etcd/values.ts';
import type { Store } from './store.ts';
import type { Transformer } from './transformer.ts';
import { DEFAULT_PREFIX, noEncryption } from './transformer.ts';

export interface Migration {
  readonly dataDir: string;
  readonly prefix: string | undefined;
  readonly codec: StorageCodec & { knows(collection: string): boolean };
  readonly transformer: Transformer | undefined;
  connect(): Promise<EtcdClient>;
  openFolder(): Promise<Store>;
  progress(done: number, total: number): void;
}

export interface Outcome {
  readonly moved: number;
  /** Collections in etcd that the release does not know, and that were left behind. */
  readonly skipped: readonly string[];
}

async function withEtcd<T>(
  migration: Migration,
  work: (client: EtcdClient, keys: Keys, values: Values) => Promise<T>,
): Promise<T> {
  const { prefix = DEFAULT_PREFIX, codec, transformer = noEncryption } = migration;
  const keys = new Keys(prefix);
  const client = await migration.connect();
  return work(client, keys, new Values(keys, codec, transformer)).finally(() => client.close());
}

export async function migrateToEtcd(migration: Migration): Promise<Outcome> {
  requireData(migration.dataDir);
  const store = await migration.openFolder();
  const objects: [collection: string, entry: Entry][] = [];
  for (const collection of store.collections())
    collection.scan({ from: '' }, Infinity, (entry) => objects.push([collection.name, entry]) > 0);

  function* encoded(keys: Keys, values: Values): Generator<EtcdValue> {
    for (const [collection, { key, bytes, expiresAt }] of objects) {
      const object = asObject(parseOwnJson(bytes.toString()) as JsonObject);
      yield { path: keys.place(collection, key).path, value: values.encode(collection, key, object), expiresAt };
    }
  }
  let moved = 0;
  const count = (written: number): void => {
    moved += written;
    migration.progress(moved, objects.length);
  };
  await withEtcd(migration, (client, keys, values) =>
    (client.isKine ? fillKine : fillEtcd)(client, keys, encoded(keys, values), store.revision, count),
  ).finally(() => store.close());
  return { moved, skipped: [] };
}

export function migrateFromEtcd(migration: Migration): Promise<Outcome> {
  const { codec, transformer = noEncryption } = migration;
  const inFolder = new Keys(DEFAULT_PREFIX);
  return withEtcd(migration, async (client, keys, values) => {
    const deadlines = new Map<bigint, number>([[0n, 0]]);
    async function endOf(lease: bigint): Promise<number> {
      // In kine a lease is the whole of its key's time to live, and what is left of that cannot be asked.
      const seconds = (): Eventually<number> =>
        client.isKine ? Number(lease) : client.read(secondsLeft(lease), performance.now() + 60_000);
      const end = deadlines.get(lease) ?? Date.now() + 1000 * (await seconds());
      deadlines.set(lease, end);
      return end;
    }

    const skipped = new Set<string>();
    let [moved, seen] = [0, 0];
    await fillFolder(migration.dataDir, async (write) => {
      let last = 0;
      for await (const { pairs, total, revision: readAt } of scan(client, keys)) {
        if (seen + total === pairs.filter(({ key }) => key === KINE_HEALTH).length)
          throw new StartError(`etcd holds nothing under ${keys.first}`);
        const objects: StoredObject[] = [];
        for (const { key: path, revision, value, lease } of pairs) {
          const { collection, key } = keys.split(path);
          if (collection === UNFINISHED_MIGRATION) throw new StartError('etcd holds part of an interrupted migration');
          if (collection === REWRITE_MARK.collection || collection === RELEASE_NOTES || path === KINE_HEALTH) continue;
          if (!codec.knows(collection)) {
            skipped.add(collection);
            continue;
          }
          await values.prepare(collection, value);
          const content = transformer.encrypt(
            inFolder.place(collection, key),
            values.entry(collection, key, revision, value).bytes,
          );
          objects.push({ collection, key, revision, content, expiresAt: await endOf(lease) });
        }
        await write(objects);
        migration.progress(seen + pairs.length, seen + total);
        [moved, seen, last] = [moved + objects.length, seen + pairs.length, readAt];
      }
      // Clients may also hold revisions of another etcd, as those of Events often are.
      return revisionAfterRestore(last, Date.now());
    });
    return { moved, skipped: [...skipped] };
  });
}
