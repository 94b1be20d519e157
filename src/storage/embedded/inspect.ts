// LevelDB skips what it cannot read of its log, then deletes the log, and any table that its MANIFEST does not name.
// So those files are checked first, and only read.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Fields, LogFile } from './leveldb-log.ts';
import { HEAD_KEY, openValue } from './records.ts';

/** A write starts with the sequence number of its first operation (8 bytes) and their count (4). */
const WRITE_HEADER_BYTES = 12;
const PUT = 1;

const LOG_NUMBER = 2;
/** What follows each tag in a MANIFEST: `n` is a number, and `b` some bytes. */
const MANIFEST_FIELDS: Readonly<Record<number, string>> = {
  1: 'b',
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

/** The number of the oldest log whose writes are not in a table. */
function firstLogNumber(location: string, files: readonly string[]): number {
  if (!files.includes('CURRENT')) throw new Damage('store/CURRENT is missing');
  const name = /^(MANIFEST-\d+)\n$/.exec(readFileSync(join(location, 'CURRENT'), 'latin1'))?.[1];
  if (!name) throw new Damage('store/CURRENT does not name a MANIFEST');
  if (!files.includes(name)) throw new Damage(`store/${name}, which store/CURRENT names, is missing`);

  const manifest = new LogFile(readFileSync(join(location, name)));
  let logNumber: number | undefined;
  for (const record of manifest.records()) {
    for (const fields = new Fields(record); fields.hasMore; ) {
      const tag = fields.number();
      if (tag === LOG_NUMBER) logNumber = fields.number();
      for (const kind of MANIFEST_FIELDS[tag] ?? '') kind === 'n' ? fields.number() : fields.bytes();
    }
  }
  if (!logNumber || manifest.goesOn) throw new Damage(`store/${name} cannot be read after byte ${manifest.readBytes}`);
  // Files are deleted only once the MANIFEST is synced, so one that has lost its end names files that are gone.
  if (!files.includes(logName(logNumber)))
    throw new Damage(`store/${logName(logNumber)} is missing, or store/${name} has lost its end`);
  return logNumber;
}

const logName = (number: number): string => `${String(number).padStart(6, '0')}.log`;

function revisionAfter(write: Buffer): number | undefined {
  for (const fields = new Fields(write, WRITE_HEADER_BYTES); fields.hasMore; ) {
    const [type, key] = [fields.number(), fields.bytes()];
    const value = type === PUT && fields.bytes();
    if (value && key.equals(HEAD_KEY)) return openValue(key, value).number;
  }
  return undefined;
}

/**
 * Throws Damage. A write begins only once the one before it is synced, so a crash can tear none but the last: a flaw
 * with another write behind it is damage. Whether the last had been acknowledged, these files cannot say.
 */
export function inspect(location: string): Findings {
  const files = readdirSync(location);
  const first = firstLogNumber(location, files);
  const numbers = files.map((file) => Number(/^(\d+)\.log$/.exec(file)?.[1])).filter((number) => number >= first);

  let torn: Findings['torn'];
  let last: Buffer | undefined;
  for (const file of numbers.sort((a, b) => a - b).map(logName)) {
    const log = new LogFile(readFileSync(join(location, file)));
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
