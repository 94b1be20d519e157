const FIRST_BYTES = 16 << 10;
/** A buffer that has grown past this is not kept for the next use. */
const KEPT_BYTES = 1 << 20;
const MAX_VARINT_BYTES = 8;
/** Up to this length, a loop is quicker than a call into Node. */
export const SHORT_TEXT = 96;

/**
 * What the encoders write to. Joining strings, or a library's writer with a call into Node for each text, took a sixth
 * of the time of a write.
 */
export class ByteWriter {
  bytes: Buffer = Buffer.allocUnsafeSlow(FIRST_BYTES);
  length = 0;

  /** Makes room for `count` more bytes, and returns the buffer to put them in. */
  reserve(count: number): Buffer {
    if (this.length + count > this.bytes.length) this.grow(this.length + count);
    return this.bytes;
  }

  byte(value: number): void {
    this.reserve(1)[this.length++] = value;
  }

  raw(bytes: Uint8Array): void {
    this.reserve(bytes.length).set(bytes, this.length);
    this.length += bytes.length;
  }

  /** In UTF-8. */
  text(text: string): void {
    const count = text.length;
    const bytes = this.reserve(count * 3);
    const start = this.length;
    let index = 0;
    for (; count <= SHORT_TEXT && index < count; index++) {
      const code = text.charCodeAt(index);
      if (code >= 0x80) break;
      bytes[start + index] = code;
    }
    this.length += index === count ? count : bytes.write(text, start);
  }

  /** A whole number from 0 to 2^53. */
  varint(value: number): void {
    let rest = value;
    const bytes = this.reserve(MAX_VARINT_BYTES);
    for (; rest >= 0x80; rest = Math.floor(rest / 0x80)) bytes[this.length++] = rest | 0x80;
    bytes[this.length++] = rest;
  }

  /** Begins bytes that follow their own length. The result is for `endDelimited`. */
  beginDelimited(): number {
    this.byte(0);
    return this.length;
  }

  endDelimited(start: number): void {
    const count = this.length - start;
    if (count < 0x80) this.bytes[start - 1] = count;
    else {
      const more = Math.floor((31 - Math.clz32(count)) / 7);
      this.reserve(more).copyWithin(start + more, start, this.length);
      this.length = start - 1;
      this.varint(count);
      this.length += count;
    }
  }

  /** A copy that may be a slice of Node's pool. Keeping it would keep all of that. */
  toBuffer(): Buffer {
    return this.copyTo(Buffer.allocUnsafe(this.length));
  }

  /** V8 does not count shared memory towards its next full collection. */
  toOwnBuffer(isShared = false): Buffer {
    return this.copyTo(
      isShared ? Buffer.from(new SharedArrayBuffer(this.length)) : Buffer.allocUnsafeSlow(this.length),
    );
  }

  toString(): string {
    return this.bytes.toString('utf8', 0, this.length);
  }

  private copyTo(target: Buffer): Buffer {
    target.set(new Uint8Array(this.bytes.buffer, 0, this.length));
    return target;
  }

  private grow(needed: number): void {
    this.bytes = this.copyTo(Buffer.allocUnsafeSlow(Math.max(needed, this.bytes.length * 2)));
  }
}

/** Empty, so servers can share it. A new one costs more than encoding a small object. */
let spare: ByteWriter | undefined;

/** Lends `use` an empty writer, out of which it must copy its result. */
export function withWriter<T>(use: (out: ByteWriter) => T): T {
  const out = spare ?? new ByteWriter();
  spare = undefined;
  const result = use(out);
  out.length = 0;
  if (out.bytes.length <= KEPT_BYTES) spare = out;
  return result;
}
