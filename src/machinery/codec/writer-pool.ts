import { ByteWriter } from './byte-writer.ts';

const MAX_SPARE = 16;
const MAX_SPARE_BYTES = 1 << 20;

/**
 * Writers for bytes that are on their way to a client. A new buffer for each would cost more than filling it does: its
 * pages must be mapped, and many of them make V8 collect the whole heap.
 */
export class WriterPool {
  private readonly spare: ByteWriter[] = [];

  lend(): ByteWriter {
    return this.spare.pop() ?? new ByteWriter();
  }

  /** Nothing may still be sending from it. */
  takeBack(writer: ByteWriter): void {
    writer.length = 0;
    if (this.spare.length < MAX_SPARE && writer.bytes.length <= MAX_SPARE_BYTES) this.spare.push(writer);
  }
}
