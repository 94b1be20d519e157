// LevelDB skips what it cannot read of its log, then deletes the log, and any table that its MANIFEST does not name.
// So its files are checked first, and only read.
import { closeSync, openSync, readdirSync, readFileSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { type Checksum, makeChecksum } from './crc32c.ts';
import { Fields, LogFile } from './leveldb-log.ts';
import { isSoundTable } from './leveldb-table.ts';
import { decodeValue, HEAD_KEY } from './records.ts';

/** A write starts with the sequence number of its first operation (8 bytes) and their count (4). */
const WRITE_HEADER_BYTES = 12;
const PUT = 1;

const Tag = { logNumber: 2, deletedTable: 6, newTable: 7 } as const;
/** What follows each tag in a MANIFEST: `n` is a number, and `b` some bytes. A table has a level, a number and a size. */
const MANIFEST_FIELDS: Readonly<Record<number, string>> = {
  1: 'b',
  2: 'n',
  3: 'n',
  4: 'n',
  5: 'nb',
  6: 'nn',
  7: 'nnnbb',
  9: 'n',
};

export class Damage extends Error {}

export interface Findings {
  /** That of the last whole write, if the logs hold one. */
  readonly revision: number | undefined;
  /** The log that ends in part of a write, and where that part begins. */
  readonly torn: { readonly file: string; readonly offset: number } | undefined;
}

interface Manifest {
  /** That of the oldest log whose writes are not in a table. */
  readonly logNumber: number;
  /** By number. Any other table is left from work that was interrupted. */
  readonly tableSizes: ReadonlyMap<number, number>;
}

function readManifest(location: string, files: readonly string[], checksum: Checksum): Manifest {
  if (!files.includes('CURRENT')) throw new Damage('store/CURRENT is missing');
  const name = /^(MANIFEST-\d+)\n$/.exec(readFileSync(join(location, 'CURRENT'), 'latin1'))?.[1];
  if (!name) throw new Damage('store/CURRENT does not name a MANIFEST');
  if (!files.includes(name)) throw new Damage(`store/${name}, which store/CURRENT names, is missing`);

  const manifest = new LogFile(readFileSync(join(location, name)), checksum);
  const tableSizes = new Map<number, number>();
  let logNumber: number | undefined;
  for (const record of manifest.records()) {
    for (const fields = new Fields(record); fields.hasMore; ) {
      const tag = fields.number();
      const kinds = [...(MANIFEST_FIELDS[tag] ?? '')];
      const [first, table = 0, size = 0] = kinds.map((kind) =>
        kind === 'n' ? fields.number() : fields.bytes().length,
      );
      if (tag === Tag.logNumber) logNumber = first;
      else if (tag === Tag.deletedTable) tableSizes.delete(table);
      else if (tag === Tag.newTable) tableSizes.set(table, size);
    }
  }
  if (!logNumber || manifest.goesOn) throw new Damage(`store/${name} cannot be read after byte ${manifest.readBytes}`);
  // Files are deleted only once the MANIFEST is synced, so one that has lost its end names files that are gone.
  if (!files.includes(logName(logNumber)))
    throw new Damage(`store/${logName(logNumber)} is missing, or store/${name} has lost its end`);
  return { logNumber, tableSizes };
}

const fileName = (number: number, ending: string): string => `${String(number).padStart(6, '0')}.${ending}`;
const logName = (number: number): string => fileName(number, 'log');

function checkTables(location: string, files: readonly string[], { tableSizes }: Manifest, checksum: Checksum): void {
  // One buffer for all, or the start would hold the whole store in memory once more.
  const buffer = Buffer.allocUnsafe(Math.max(0, ...tableSizes.values()));
  const present = new Set(files);
  for (const [number, size] of tableSizes) {
    const file = fileName(number, 'ldb');
    if (!present.has(file)) throw new Damage(`store/${file} is missing`);
    const descriptor = openSync(join(location, file), 'r');
    try {
      const table = buffer.subarray(0, readSync(descriptor, buffer, 0, size, 0));
      if (!isSoundTable(table, checksum)) throw new Damage(`store/${file} does not match its checksums`);
    } finally {
      closeSync(descriptor);
    }
  }
}

function revisionAfter(write: Buffer): number | undefined {
  for (const fields = new Fields(write, WRITE_HEADER_BYTES); fields.hasMore; ) {
    const [type, key] = [fields.number(), fields.bytes()];
    const value = type === PUT && fields.bytes();
    if (value && key.equals(HEAD_KEY)) return decodeValue(key, value).number;
  }
  return undefined;
}

/**
 * Throws Damage. A write begins only once the one before it is synced, so a crash can tear none but the last: a flaw
 * with another write behind it is damage. Whether the last had been acknowledged, these files cannot say.
 */
export function inspect(location: string): Findings {
  const files = readdirSync(location);
  const checksum = makeChecksum();
  const manifest = readManifest(location, files, checksum);
  checkTables(location, files, manifest, checksum);
  const numbers = files
    .map((file) => Number(/^(\d+)\.log$/.exec(file)?.[1]))
    .filter((number) => number >= manifest.logNumber);

  let torn: Findings['torn'];
  let last: Buffer | undefined;
  for (const file of numbers.sort((a, b) => a - b).map(logName)) {
    const log = new LogFile(readFileSync(join(location, file)), checksum);
    for (const write of log.records()) {
      if (torn) throw unreadable(torn);
      if (last && write.readUIntLE(0, 6) !== last.readUIntLE(0, 6) + last.readUInt32LE(8))
        throw new Damage(`writes are missing before byte ${log.readBytes} of store/${file}`);
      last = write;
    }
    if (log.isReadWhole) continue;
    if (torn) throw unreadable(torn);
    torn = { file, offset: log.readBytes };
    if (log.goesOn) throw unreadable(torn);
  }
  return { revision: last && revisionAfter(last), torn };
}

const unreadable = ({ file, offset }: NonNullable<Findings['torn']>): Damage =>
  new Damage(`store/${file} cannot be read after byte ${offset}, and later writes follow`);
