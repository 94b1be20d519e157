import type { ByteWriter } from '../machinery/codec/byte-writer.ts';
import type { Steps } from '../machinery/steps/steps.ts';
import type { Pace } from '../turns/pace.ts';

export const CHUNK_BYTES: number = 448 << 10;
/** The clock is read after this many pieces or bytes. */
const [PIECES_UNTIMED, BYTES_UNTIMED] = [16, 32 << 10];

/** Writes the next piece of a long answer, and returns whether there are more, or what must be done before the next. */
export type Pieces = (out: ByteWriter) => boolean | Steps;

/** Pieces as a generator gives them. */
export type Parts<T = void> = Generator<string | Uint8Array | Steps | undefined, T, void>;

export const textPieces =
  (parts: Parts): Pieces =>
  (out) => {
    const next = parts.next();
    if (next.done) return false;
    if (typeof next.value === 'string') out.text(next.value);
    else if (next.value instanceof Uint8Array) out.raw(next.value);
    else if (next.value) return next.value;
    return true;
  };

/** Has the sender run `steps` in turns, and gives their result. */
export function* resultOf<T>(steps: Steps<T>): Parts<T> {
  const results: T[] = [];
  yield keep(steps, results);
  return results[0] as T;
}

function* keep<T>(steps: Steps<T>, results: T[]): Steps {
  results.push(yield* steps);
}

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
  /** To be run before the next `fill`. */
  first: Steps | undefined = undefined;

  constructor(
    private readonly pieces: Pieces,
    private readonly out: ByteWriter,
    private readonly pace: Pace,
    /** A short piece, such as a Table's row, can be costly to make of a large object. */
    private readonly mayBeCostly: boolean,
  ) {}

  get length(): number {
    return this.out.length;
  }

  /** Adds pieces until the chunk is full or the turn is over. Returns whether there are no more. */
  fill(): boolean {
    const { pieces, out } = this;
    const untimed = this.mayBeCostly ? 1 : PIECES_UNTIMED;
    do {
      const timedAt = out.length + BYTES_UNTIMED;
      for (let count = 0; !this.isDone && count < untimed && out.length < timedAt; count++) {
        const more = pieces(out);
        this.isDone = more === false;
        this.first = typeof more === 'boolean' ? undefined : more;
        if (this.first) return false;
      }
    } while (!this.isDone && out.length < CHUNK_BYTES && this.pace.hasTime());
    return this.isDone;
  }

  /** Lends the chunk to `write` until that resolves, and then starts the next. */
  async send<R>(write: (chunk: Uint8Array) => R): Promise<Awaited<R>> {
    const result = await write(this.out.bytes.subarray(0, this.out.length));
    this.out.length = 0;
    return result;
  }
}
