const CHUNK_BYTES = 256 << 10;
/** How long making pieces may hold the thread. */
export const SLICE_MS = 5;

/** The last piece of a chunk seldom ends where the chunk does. */
const BUFFER_BYTES = CHUNK_BYTES * 1.25;
const MAX_SPARE_BUFFERS = 16;
/** Nothing is read from one before it is written, so servers can share them. */
const spareBuffers: Buffer[] = [];

/**
 * Joins pieces into chunks, all in one buffer. A new buffer for each would cost more than the copying does: its pages
 * must be mapped, and a long list of them makes V8 collect the whole heap.
 */
export class Chunker {
  length = 0;
  isDone = false;
  private buffer = spareBuffers.pop() ?? Buffer.allocUnsafeSlow(BUFFER_BYTES);

  constructor(private readonly pieces: Iterator<Uint8Array>) {}

  /** Adds pieces until the chunk is full or has taken long to make. Returns whether there are no more. */
  fill(): boolean {
    const due = Date.now() + SLICE_MS;
    for (let count = 1; this.length < CHUNK_BYTES && (count % 32 > 0 || Date.now() < due); count++) {
      const { done, value } = this.pieces.next();
      this.isDone = done === true;
      if (done) break;
      const end = this.length + value.length;
      if (end > this.buffer.length) this.grow(end);
      this.buffer.set(value, this.length);
      this.length = end;
    }
    return this.isDone;
  }

  /** The next `fill` overwrites it. */
  take(): Uint8Array {
    const chunk = this.buffer.subarray(0, this.length);
    this.length = 0;
    return chunk;
  }

  /** Passes the buffer on to a later answer. Nothing may still be sending from it. */
  release(): void {
    if (this.buffer.length === BUFFER_BYTES && spareBuffers.length < MAX_SPARE_BUFFERS) spareBuffers.push(this.buffer);
  }

  private grow(needed: number): void {
    const larger = Buffer.allocUnsafeSlow(needed);
    this.buffer.copy(larger, 0, 0, this.length);
    this.buffer = larger;
  }
}
