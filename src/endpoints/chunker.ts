import type { ByteWriter } from '../machinery/codec/byte-writer.ts';

const CHUNK_BYTES = 448 << 10;
/** How long making pieces may hold the thread. */
export const SLICE_MS = 5;

/** Writes the next piece of a long answer, and returns whether there are more. */
export type Pieces = (out: ByteWriter) => boolean;

export const textPieces =
  (texts: Iterator<string>): Pieces =>
  (out) => {
    const { done, value } = texts.next();
    if (!done) out.text(value);
    return !done;
  };

/** The same for `count` items, without the cost of a generator. */
export function itemPieces(
  start: Uint8Array,
  count: number,
  write: (out: ByteWriter, index: number) => void,
  end: Uint8Array,
): Pieces {
  let index = -1;
  return (out) => {
    if (index >= 0 && index < count) write(out, index);
    else out.raw(index < 0 ? start : end);
    return index++ < count;
  };
}

/** Joins pieces into chunks, all in one buffer. */
export class Chunker {
  isDone = false;

  constructor(
    private readonly pieces: Pieces,
    private readonly out: ByteWriter,
  ) {}

  get length(): number {
    return this.out.length;
  }

  /** Adds pieces until the chunk is full or has taken long to make. Returns whether there are no more. */
  fill(): boolean {
    const { pieces, out } = this;
    const due = Date.now() + SLICE_MS;
    for (let count = 1; !this.isDone && out.length < CHUNK_BYTES && (count % 16 > 0 || Date.now() < due); count++)
      this.isDone = !pieces(out);
    return this.isDone;
  }

  /** The next `fill` overwrites it. */
  take(): Uint8Array {
    const chunk = this.out.bytes.subarray(0, this.out.length);
    this.out.length = 0;
    return chunk;
  }
}
