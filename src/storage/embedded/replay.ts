import type { Snapshot } from 'classic-level';
import type { Recovery } from '../backend.ts';
import type { Database } from './folder.ts';
import { decodeValue, RecordType, readChangeKey } from './records.ts';

/** All the records in key order, about a megabyte at a time. */
export async function* pagesOf(database: Database, snapshot?: Snapshot): AsyncGenerator<[Buffer, Buffer][]> {
  const iterator = database.iterator({ highWaterMarkBytes: 1 << 20, snapshot });
  try {
    for (let page = await iterator.nextv(1000); page.length > 0; page = await iterator.nextv(1000)) yield page;
  } finally {
    await iterator.close();
  }
}

/** Throws if a record is damaged, missing or one too many. */
export async function replay(
  database: Database,
  into: Recovery,
  snapshot?: Snapshot,
): Promise<{ revision: number; recordCount: number }> {
  let [revision, promised, recordCount] = [0, 0, 0];
  const floors = { gte: Buffer.of(RecordType.floor), lt: Buffer.of(RecordType.floor + 1), snapshot };
  for (const [key, value] of await database.iterator(floors).all())
    into.floor(key.toString('utf8', 1) || undefined, decodeValue(key, value).number);
  for await (const page of pagesOf(database, snapshot)) {
    for (const [key, value] of page) {
      const { number, content } = decodeValue(key, value);
      if (key[0] === RecordType.change) {
        const change = readChangeKey(key);
        recordCount++;
        into.change(change.collection, change.key, change.revision, content.length > 0 ? content : undefined, number);
      } else if (key[0] !== RecordType.floor) [revision, promised] = [number, Number(content.toString())];
    }
  }
  if (promised !== recordCount) throw new Error(`it should hold ${promised} records, and holds ${recordCount}`);
  return { revision, recordCount };
}
