// Format 1 of a backup file. docs/backup.md describes it, and no release may stop reading it.
import { createHash } from 'node:crypto';
import { StartError } from '../../machinery/errors/start-error.ts';
import type { StoredObject } from '../embedded/fill-folder.ts';

export const BACKUP_VERSION = 1;

const NUMBER_BYTES = 6;
const HEADER_BYTES = 2 * NUMBER_BYTES + 2;
const OBJECT_HEADER_BYTES = 2 * NUMBER_BYTES + 4 + 4;
const DIGEST_BYTES = 32;
const MAX_FIRST_LINE_BYTES = 4096;
/** Far more than a server stores. It keeps a damaged length from filling memory. */
const MAX_OBJECT_BYTES = 256 << 20;
const PAGE_BYTES = 1 << 20;

/** What a server sends in place of a backup, with the reason on the same line. */
export const REFUSAL = 'keelson error ';

export interface Summary {
  readonly revision: number;
  readonly count: number;
}

export interface Header extends Summary {
  /** The folder's file RELEASE, or nothing if it has none. */
  readonly release: string;
}

function encodeObject({ collection, key, revision, expiresAt, content }: StoredObject): Buffer[] {
  const name = Buffer.from(`${collection}\n${key}`);
  const header = Buffer.allocUnsafe(OBJECT_HEADER_BYTES);
  header.writeUIntBE(revision, 0, NUMBER_BYTES);
  header.writeUIntBE(expiresAt, 6, NUMBER_BYTES);
  header.writeUInt32BE(name.length, 12);
  header.writeUInt32BE(content.length, 16);
  return [header, name, content];
}

export async function* encodeBackup(
  { revision, count, release }: Header,
  pages: AsyncIterable<readonly StoredObject[]>,
): AsyncGenerator<Buffer> {
  const hash = createHash('sha256');
  const hashed = (parts: Buffer[]): Buffer => {
    const chunk = Buffer.concat(parts);
    hash.update(chunk);
    return chunk;
  };
  const numbers = Buffer.alloc(HEADER_BYTES);
  numbers.writeUIntBE(revision, 0, NUMBER_BYTES);
  numbers.writeUIntBE(count, 6, NUMBER_BYTES);
  numbers.writeUInt16BE(Buffer.byteLength(release), 12);
  yield hashed([Buffer.from(`keelson backup ${BACKUP_VERSION}\n`), numbers, Buffer.from(release)]);
  for await (const page of pages) yield hashed(page.flatMap(encodeObject));
  yield hash.digest();
}

/** Takes a stream apart by lengths, and hashes what it has given out. */
class Input {
  readonly hash = createHash('sha256');
  private rest: Buffer = Buffer.alloc(0);

  constructor(private readonly chunks: AsyncIterator<Buffer>) {}

  /** Resolves to fewer bytes only at the end. */
  async take(length: number): Promise<Buffer> {
    const parts = [this.rest];
    for (let held = this.rest.length; held < length; ) {
      const { done, value } = await this.chunks.next();
      if (done) break;
      parts.push(value);
      held += value.length;
    }
    const all = parts.length > 1 ? Buffer.concat(parts) : this.rest;
    this.rest = all.subarray(length);
    this.hash.update(all.subarray(0, length));
    return all.subarray(0, length);
  }

  async line(): Promise<string> {
    const bytes: number[] = [];
    while (bytes.length < MAX_FIRST_LINE_BYTES) {
      const [byte] = await this.take(1);
      if (byte === undefined || byte === 0x0a) break;
      bytes.push(byte);
    }
    return Buffer.from(bytes).toString();
  }
}

function checkVersion(line: string, source: string): void {
  if (line.startsWith(REFUSAL) && line !== REFUSAL) throw new StartError(line.slice(REFUSAL.length));
  const version = /^keelson backup ([1-9]\d*)$/.exec(line)?.[1];
  if (version === undefined) throw new StartError(`${source} is not a backup of keelson`);
  if (Number(version) > BACKUP_VERSION)
    throw new StartError(
      `${source} has format ${version}, from a newer keelson; this one reads up to ${BACKUP_VERSION}`,
    );
}

/** What `visit` is given can be trusted only once this resolves. `source` names the input in a StartError. */
export async function readBackup(
  chunks: AsyncIterable<Buffer>,
  source: string,
  visit: (page: readonly StoredObject[], done: number, total: number) => void | Promise<void>,
): Promise<Header> {
  const iterator = chunks[Symbol.asyncIterator]();
  const input = new Input(iterator);
  const damaged = (why: string): StartError => new StartError(`${source} is damaged: ${why}`);
  async function take(length: number): Promise<Buffer> {
    if (length > MAX_OBJECT_BYTES) throw damaged('an object has an impossible length');
    const bytes = await input.take(length);
    if (bytes.length < length) throw damaged('it ends too soon');
    return bytes;
  }

  try {
    checkVersion(await input.line(), source);
    const numbers = await take(HEADER_BYTES);
    const [revision, count] = [numbers.readUIntBE(0, NUMBER_BYTES), numbers.readUIntBE(6, NUMBER_BYTES)];
    const release = (await take(numbers.readUInt16BE(12))).toString();
    for (let done = 0; done < count; ) {
      const page: StoredObject[] = [];
      for (let bytes = 0; done < count && bytes < PAGE_BYTES; done++) {
        const header = await take(OBJECT_HEADER_BYTES);
        const nameBytes = header.readUInt32BE(12);
        const body = await take(nameBytes + header.readUInt32BE(16));
        const lineBreak = body.indexOf('\n');
        if (lineBreak < 0 || lineBreak >= nameBytes) throw damaged('an object has no collection');
        page.push({
          collection: body.toString('utf8', 0, lineBreak),
          key: body.toString('utf8', lineBreak + 1, nameBytes),
          revision: header.readUIntBE(0, NUMBER_BYTES),
          expiresAt: header.readUIntBE(6, NUMBER_BYTES),
          content: body.subarray(nameBytes),
        });
        bytes += OBJECT_HEADER_BYTES + body.length;
      }
      await visit(page, done, count);
    }
    const digest = input.hash.copy().digest();
    if (!digest.equals(await take(DIGEST_BYTES))) throw damaged('it does not match its checksum');
    if ((await input.take(1)).length > 0) throw damaged('something follows its end');
    return { revision, count, release };
  } finally {
    await iterator.return?.();
  }
}
