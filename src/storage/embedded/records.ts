// Format 1 of the embedded store. docs/storage.md describes it, and no release may stop reading it.
import { crc32 } from 'node:zlib';

const KEY_START = 1 + 6;
const CHECKSUM_BYTES = 4;
const NUMBER_BYTES = 6;

/** The first byte of a key says what it holds. */
export const RecordType = { change: 0x63, floor: 0x66, head: 0x68 } as const;

export const HEAD_KEY: Buffer = Buffer.from([RecordType.head]);

/** In a floor record, in place of a name. */
export const ALL_COLLECTIONS = '';

export const floorKey = (collection: string): Buffer => Buffer.from(`f${collection}`);

/** Sorts by revision. A collection's name has no line break, so the first one ends it. */
export function changeKey(revision: number, collection: string, key: string): Buffer {
  const bytes = Buffer.from(`c000000${collection}\n${key}`);
  bytes.writeUIntBE(revision, 1, NUMBER_BYTES);
  return bytes;
}

export function readChangeKey(bytes: Buffer): { revision: number; collection: string; key: string } {
  const lineBreak = bytes.indexOf('\n', KEY_START);
  return {
    revision: bytes.readUIntBE(1, NUMBER_BYTES),
    collection: bytes.toString('utf8', KEY_START, lineBreak),
    key: bytes.toString('utf8', lineBreak + 1),
  };
}

/** Every value is a checksum, a number and some bytes. LevelDB does not check its own checksums when it reads. */
export function encodeValue(key: Buffer, number: number, content?: Buffer): Buffer {
  const value = Buffer.allocUnsafe(CHECKSUM_BYTES + NUMBER_BYTES + (content?.length ?? 0));
  value.writeUIntBE(number, CHECKSUM_BYTES, NUMBER_BYTES);
  if (content) value.set(content, CHECKSUM_BYTES + NUMBER_BYTES);
  value.writeUInt32BE(crc32(value.subarray(CHECKSUM_BYTES), crc32(key)));
  return value;
}

export function decodeValue(key: Buffer, value: Buffer): { number: number; content: Buffer } {
  const intact =
    value.length >= CHECKSUM_BYTES + NUMBER_BYTES &&
    value.readUInt32BE() === crc32(value.subarray(CHECKSUM_BYTES), crc32(key));
  if (!intact) throw new Error('a record does not match its checksum');
  return {
    number: value.readUIntBE(CHECKSUM_BYTES, NUMBER_BYTES),
    content: value.subarray(CHECKSUM_BYTES + NUMBER_BYTES),
  };
}
