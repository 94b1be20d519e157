import type { StorageCodec } from '../../contracts/storage-codec.ts';
import type { KubeObject } from '../../machinery/object.ts';
import { Entry, type Opener } from '../entry.ts';
import { ownCopy, type Transformer, unreadable } from '../transformer.ts';
import type { Keys } from './keys.ts';

/** Between objects and etcd's values: the codec, and then encryption. */
export class Values {
  private readonly openers = new Map<string, Opener>();

  constructor(
    private readonly keys: Keys,
    private readonly codec: StorageCodec,
    private readonly transformer: Transformer,
  ) {}

  encode(collection: string, key: string, object: KubeObject): Buffer {
    return this.transformer.encrypt(this.keys.place(collection, key), this.codec.encode(collection, object));
  }

  /** Whether `stored` is what `object` would be stored as now. */
  holds(collection: string, key: string, stored: Buffer, object: KubeObject): boolean {
    const { plain, isStale } = this.transformer.decrypt(this.keys.place(collection, key), stored);
    return !isStale && plain.equals(this.codec.encode(collection, object));
  }

  prepare(collection: string, stored: Buffer): Promise<void> | undefined {
    return this.transformer.prepare(collection, stored);
  }

  /** It is decoded when it is first read, so a value that cannot be fails only what asks for it. */
  entry(collection: string, key: string, revision: number, stored: Buffer): Entry {
    return new Entry(key, revision, ownCopy(stored), 0, this.openerOf(collection));
  }

  private openerOf(collection: string): Opener {
    let opener = this.openers.get(collection);
    if (opener) return opener;
    opener = ({ key, revision }, stored) => {
      const place = this.keys.place(collection, key);
      try {
        return ownCopy(this.codec.decode(collection, this.transformer.decrypt(place, stored).plain, revision));
      } catch (error) {
        throw unreadable(place, error);
      }
    };
    this.openers.set(collection, opener);
    return opener;
  }
}
