import type { StorageCodec } from '../../contracts/storage-codec.ts';
import { messageOf } from '../../machinery/errors/status-error.ts';
import type { Transformer } from '../transformer.ts';
import type { EtcdClient } from './client.ts';
import { type Keys, KINE_HEALTH } from './keys.ts';
import { scan } from './scan.ts';

/** What an etcd holds. */
export interface Survey {
  objects: number;
  jsonBytes: number;
  /** Each key that cannot be decrypted or decoded, and why. */
  readonly unreadable: [path: string, why: string][];
  /** The collections that the release does not serve. */
  readonly unserved: Set<string>;
}

/** Decrypts and decodes every value, a page at a time. It writes nothing. */
export async function survey(
  client: EtcdClient,
  keys: Keys,
  codec: StorageCodec & { knows(collection: string): boolean },
  transformer: Transformer,
): Promise<Survey> {
  const found: Survey = { objects: 0, jsonBytes: 0, unreadable: [], unserved: new Set() };
  for await (const { pairs } of scan(client, keys)) {
    for (const { key: path, value, revision } of pairs) {
      const { collection } = keys.split(path);
      if (path === KINE_HEALTH) continue;
      if (!codec.knows(collection)) {
        found.unserved.add(collection);
        continue;
      }
      try {
        await transformer.prepare(collection, value);
        const { plain } = transformer.decrypt({ collection, path }, value);
        found.jsonBytes += Buffer.byteLength(codec.decode(collection, plain, revision));
        found.objects++;
      } catch (error) {
        found.unreadable.push([path, messageOf(error)]);
      }
    }
  }
  return found;
}
