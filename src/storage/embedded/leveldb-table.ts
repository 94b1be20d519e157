// LevelDB does not verify a table's checksums, and some damage makes it abort the process.
import type { Checksum } from './crc32c.ts';
import { Fields } from './leveldb-log.ts';

/** The places of two blocks that list all the others, padding, and MAGIC. */
const FOOTER_BYTES = 48;
const MAGIC = 0xdb4775248b80fb57n;
const SNAPPY = 1;

/** Snappy: the length, then literals and copies of earlier output. Only for input whose checksum has matched. */
function uncompress(input: Buffer): Buffer {
  const fields = new Fields(input);
  const output = Buffer.alloc(fields.number());
  const little = (bytes: number): number => fields.take(bytes).readUIntLE(0, bytes);
  for (let filled = 0; fields.hasMore; ) {
    const tag = little(1);
    const [kind, high] = [tag & 3, tag >> 2];
    if (kind === 0) {
      filled += fields.take(1 + (high < 60 ? high : little(high - 59))).copy(output, filled);
      continue;
    }
    const [length, distance] =
      kind === 1 ? [4 + (high & 7), (high >> 3) * 256 + little(1)] : [1 + high, little(kind === 2 ? 2 : 4)];
    for (const end = filled + length; filled < end; filled++) output[filled] = output[filled - distance] as number;
  }
  return output;
}

/** Whether every block matches its checksum. */
export function isSoundTable(table: Buffer, checksum: Checksum): boolean {
  /** A place is an offset and a length. Behind the block are its compression (1 byte) and its checksum (4). */
  function blockAt(place: Fields): { start: number; end: number } | undefined {
    const start = place.number();
    const end = start + place.number();
    const isSound = end + 5 <= table.length && checksum(table, start, end + 1) === table.readUInt32LE(end + 1);
    return isSound ? { start, end } : undefined;
  }

  function listsSoundBlocks(place: Fields): boolean {
    const at = blockAt(place);
    if (!at) return false;
    const stored = table.subarray(at.start, at.end);
    const list = table[at.end] === SNAPPY ? uncompress(stored) : stored;
    // It ends in offsets of 4 bytes each, and their count.
    const entries = new Fields(list.subarray(0, -4 * (1 + list.readUInt32LE(list.length - 4))));
    while (entries.hasMore) {
      const [, keyBytes] = [entries.number(), entries.number(), entries.number()];
      entries.take(keyBytes);
      if (!blockAt(entries)) return false;
    }
    return true;
  }

  if (table.length < FOOTER_BYTES || table.readBigUInt64LE(table.length - 8) !== MAGIC) return false;
  const footer = new Fields(table.subarray(-FOOTER_BYTES));
  return listsSoundBlocks(footer) && listsSoundBlocks(footer);
}
