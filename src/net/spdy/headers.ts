import { constants, createDeflate, createInflate, type Deflate, type Inflate } from 'node:zlib';
import { DICTIONARY } from './dictionary.ts';

export type Headers = ReadonlyMap<string, string>;

export const MAX_HEADER_BYTES = 64 << 10;

const ignore = (): void => {};

function count(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

/**
 * The header blocks of one connection. Those of each direction are one zlib stream, so every block must pass through
 * here, in order, each when the one before is done.
 */
export class HeaderCodec {
  private readonly options = { dictionary: DICTIONARY, flush: constants.Z_SYNC_FLUSH };
  private readonly deflate = createDeflate({ ...this.options, memLevel: 1 }).on('error', ignore);
  private readonly inflate = createInflate(this.options).on('error', ignore);

  encode(headers: Headers): Promise<Buffer> {
    const texts = [...headers].flat().map((text) => Buffer.from(text));
    return pass(
      this.deflate,
      Buffer.concat([count(headers.size), ...texts.flatMap((text) => [count(text.length), text])]),
    );
  }

  async decode(compressed: Buffer): Promise<Headers> {
    const block = await pass(this.inflate, compressed);
    let at = 0;
    const take = (length: number): Buffer => {
      if (length > block.length - at) throw new Error('a header block is cut short');
      at += length;
      return block.subarray(at - length, at);
    };
    const text = (): string => take(take(4).readUInt32BE()).toString();
    const headers = new Map<string, string>();
    for (let left = take(4).readUInt32BE(); left > 0; left--) headers.set(text(), text());
    return headers;
  }

  close(): void {
    this.deflate.destroy();
    this.inflate.destroy();
  }
}

function pass(zlib: Deflate | Inflate, bytes: Buffer): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const pieces: Buffer[] = [];
    let length = 0;
    const collect = (): void => {
      for (let piece: Buffer | null = zlib.read(); piece; piece = zlib.read()) {
        pieces.push(piece);
        length += piece.length;
      }
      if (length > MAX_HEADER_BYTES) zlib.destroy(new Error(`a header block is longer than ${MAX_HEADER_BYTES} bytes`));
    };
    const settle = (): void => {
      collect();
      zlib.off('readable', collect).off('close', settle);
      if (zlib.destroyed) reject(zlib.errored ?? new Error('the headers have ended'));
      else resolve(Buffer.concat(pieces));
    };
    // zlib does not call back a write that fails.
    zlib.on('readable', collect).on('close', settle).write(bytes, settle);
  });
}
