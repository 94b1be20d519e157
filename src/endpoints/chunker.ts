const FIRST_BYTES = 4 << 10;
const CHUNK_BYTES = 256 << 10;
/** How long making pieces may hold the thread. */
export const SLICE_MS = 5;

/**
 * Joins pieces into chunks, all in one buffer. A new buffer for each would cost more than the copying does: its pages
 * must be mapped, and a long list of them makes V8 collect the whole heap.
 */
export class Chunker {
  length = 0;
  isDone = false;
  private buffer = Buffer.allocUnsafeSlow(FIRST_BYTES);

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

  private grow(needed: number): void {
    const larger = Buffer.allocUnsafeSlow(Math.max(needed, Math.min(this.buffer.length * 8, CHUNK_BYTES * 1.25)));
    this.buffer.copy(larger, 0, 0, this.length);
    this.buffer = larger;
  }
}
