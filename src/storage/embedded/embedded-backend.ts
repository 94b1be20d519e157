import { messageOf } from '../../machinery/errors/status-error.ts';
import type { Backend, Batch, Recovery } from '../backend.ts';
import { type Database, damaged, openFolder } from './folder.ts';
import { changeKey, floorKey, HEAD_KEY, openValue, RecordType, readChangeKey, sealValue } from './records.ts';

/**
 * A log of changes in LevelDB, one record each. A record stays until the change that replaced it leaves its window,
 * so the records are both the objects and their recent history.
 */
export class EmbeddedBackend implements Backend {
  private revision = 0;
  /** Stored with every batch. LevelDB skips a damaged part of its log in silence, and then the count is wrong. */
  private recordCount = 0;

  private constructor(
    private readonly folder: string,
    private readonly database: Database,
  ) {}

  static async open(folder: string): Promise<EmbeddedBackend> {
    return new EmbeddedBackend(folder, await openFolder(folder));
  }

  async recover(into: Recovery): Promise<number> {
    let promised = 0;
    try {
      const iterator = this.database.iterator({ highWaterMarkBytes: 1 << 20 });
      for (let records = await iterator.nextv(1000); records.length > 0; records = await iterator.nextv(1000)) {
        for (const [key, value] of records) {
          const { number, content } = openValue(key, value);
          if (key[0] === RecordType.change) this.recoverChange(into, key, number, content);
          else if (key[0] === RecordType.floor) into.floor(key.toString('utf8', 1) || undefined, number);
          else [this.revision, promised] = [number, Number(content.toString())];
        }
      }
      await iterator.close();
      if (promised !== this.recordCount)
        throw new Error(`it should hold ${promised} records, and holds ${this.recordCount}`);
    } catch (error) {
      await this.close();
      throw damaged(this.folder, messageOf(error));
    }
    return this.revision;
  }

  private recoverChange(into: Recovery, recordKey: Buffer, expiresAt: number, content: Buffer): void {
    const { revision, collection, key } = readChangeKey(recordKey);
    this.recordCount++;
    into.change(collection, key, revision, content.length > 0 ? content : undefined, expiresAt);
  }

  commit({ changes, contents, compacted }: Batch): Promise<void> {
    const batch = this.database.batch();
    const put = (key: Buffer, number: number, content?: Buffer): void =>
      void batch.put(key, sealValue(key, number, content));
    const remove = (key: Buffer): void => {
      batch.del(key);
      this.recordCount--;
    };

    for (const [index, { collection, key, revision, current }] of changes.entries()) {
      put(changeKey(revision, collection, key), current?.expiresAt ?? 0, contents[index]);
      this.recordCount++;
      this.revision = revision;
    }
    const floors = new Map<string, number>();
    for (const { collection, key, revision, previous, current } of compacted) {
      if (previous) remove(changeKey(previous.revision, collection, key));
      if (!current) remove(changeKey(revision, collection, key));
      floors.set(collection, revision);
    }
    for (const [collection, revision] of floors) put(floorKey(collection), revision);
    put(HEAD_KEY, this.revision, Buffer.from(String(this.recordCount)));
    return batch.write({ sync: true });
  }

  async read(collection: string, key: string, revision: number): Promise<Buffer | undefined> {
    const recordKey = changeKey(revision, collection, key);
    const value = await this.database.get(recordKey);
    return value && openValue(recordKey, value).content;
  }

  close(): Promise<void> {
    return this.database.close();
  }
}
