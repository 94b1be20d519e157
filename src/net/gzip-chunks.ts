import { promisify } from 'node:util';
import { constants, crc32, deflateRaw } from 'node:zlib';

const HEADER = Buffer.from([0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff]);
const EMPTY_LAST_BLOCK = [3, 0];

/**
 * One gzip file (RFC 1952), with each chunk compressed alone. A zlib stream's buffers outlive the young generation, and
 * those of 300 pages of a list bring on a full collection.
 */
export class GzipChunks {
  private checksum = 0;
  private length = 0;
  private header = HEADER;

  async next(chunk: Uint8Array): Promise<Buffer> {
    const { header } = this;
    this.header = HEADER.subarray(0, 0);
    this.checksum = crc32(chunk, this.checksum);
    this.length = (this.length + chunk.length) % 2 ** 32;
    // Level 1 gets most of the saving for a fraction of the time.
    const blocks = await promisify(deflateRaw)(chunk, { level: 1, finishFlush: constants.Z_SYNC_FLUSH });
    return Buffer.concat([header, blocks]);
  }

  end(): Buffer {
    const end = Buffer.concat([this.header, Buffer.from(EMPTY_LAST_BLOCK), Buffer.alloc(8)]);
    end.writeUInt32LE(this.checksum, end.length - 8);
    end.writeUInt32LE(this.length, end.length - 4);
    return end;
  }
}
