// DER, read strictly: each value has one encoding, so no two readers can take the same bytes for different things.

/** A certificate or a request is malformed, or is not to be trusted. The message is Go's. */
export class X509Error extends Error {}

class DerError extends X509Error {}

// biome-ignore format: a table
export const Tag = {
  boolean: 1, integer: 2, bitString: 3, octetString: 4, oid: 6, utf8String: 12, numericString: 18, printableString: 19,
  teletexString: 20, ia5String: 22, utcTime: 23, generalizedTime: 24, bmpString: 30, sequence: 0x30, set: 0x31,
} as const;

/** The tag `[number]` of a plain value, and of one that holds others. */
export const plainTag = (number: number): number => 0x80 + number;
export const nestedTag = (number: number): number => 0xa0 + number;

/** Far more names, attributes or extensions than anything real has. */
const MAX_ITEMS = 10_000;

export interface Element {
  readonly tag: number;
  readonly content: Buffer;
  /** With its tag and length. */
  readonly whole: Buffer;
}

export const syntaxError = (what: string): X509Error => new DerError(`asn1: syntax error: ${what}`);
const structureError = (what: string): X509Error => new DerError(`asn1: structure error: ${what}`);

/** Tells a fault of the encoding by the part in which it lies. */
export function reading<T>(problem: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof DerError ? new X509Error(`x509: ${problem}`) : error;
  }
}

/** Reads elements one after another. Each method throws an X509Error if the next is not what it asks for. */
export class Der {
  private at = 0;

  constructor(private readonly bytes: Buffer) {}

  get isAtEnd(): boolean {
    return this.at === this.bytes.length;
  }

  has(tag: number): boolean {
    return this.bytes[this.at] === tag;
  }

  next(wanted?: number): Element {
    if (this.isAtEnd) throw syntaxError('sequence truncated');
    const start = this.at;
    const tag = this.byte();
    if ((tag & 0x1f) === 0x1f) throw structureError('tag number too large');
    const length = this.length();
    if (wanted !== undefined && tag !== wanted) throw structureError("tags don't match");
    if (length > this.bytes.length - this.at) throw syntaxError('data truncated');
    this.at += length;
    return { tag, content: this.bytes.subarray(this.at - length, this.at), whole: this.bytes.subarray(start, this.at) };
  }

  optional(tag: number): Element | undefined {
    return this.has(tag) ? this.next() : undefined;
  }

  /** A reader of what the next element holds. */
  enter(tag: number = Tag.sequence): Der {
    return new Der(this.next(tag).content);
  }

  /** Reads items until none is left. */
  all<T>(read: (der: Der) => T): T[] {
    const items: T[] = [];
    while (!this.isAtEnd) {
      if (items.length === MAX_ITEMS) throw new X509Error(`x509: a list has more than ${MAX_ITEMS} items`);
      items.push(read(this));
    }
    return items;
  }

  /** False if it is left out. */
  flag(): boolean {
    const content = this.optional(Tag.boolean)?.content;
    if (content && (content.length !== 1 || (content[0] !== 0 && content[0] !== 0xff)))
      throw syntaxError('invalid boolean');
    return content?.[0] === 0xff;
  }

  integer(tag: number = Tag.integer): bigint {
    const { content } = this.next(tag);
    if (content.length === 0) throw structureError('empty integer');
    if (content.length > 1 && content.readInt16BE() >= -128 && content.readInt16BE() < 128)
      throw structureError('integer not minimally-encoded');
    return BigInt.asIntN(content.length * 8, BigInt(`0x${content.toString('hex')}`));
  }

  /** In dotted form. */
  oid(): string {
    const { content } = this.next(Tag.oid);
    if (content.length === 0) throw syntaxError('zero length OBJECT IDENTIFIER');
    const arcs: number[] = [];
    let arc = 0;
    for (const byte of content) {
      if (arc === 0 && byte === 0x80) throw syntaxError('integer is not minimally encoded');
      arc = arc * 128 + (byte & 0x7f);
      if (arc >= 2 ** 31) throw structureError('base 128 integer too large');
      if (byte >= 0x80) continue;
      // The first number holds two arcs.
      const top = Math.min(Math.floor(arc / 40), 2);
      if (arcs.length === 0) arcs.push(top, arc - top * 40);
      else arcs.push(arc);
      arc = 0;
    }
    if (arc !== 0) throw syntaxError('truncated base 128 integer');
    return arcs.join('.');
  }

  bits(): { bytes: Buffer; unused: number } {
    const { content } = this.next(Tag.bitString);
    const unused = content[0];
    if (unused === undefined) throw syntaxError('zero length BIT STRING');
    if (unused > 7 || (unused > 0 && (content.length === 1 || (content.at(-1) ?? 0) % 2 ** unused !== 0)))
      throw syntaxError('invalid padding bits in BIT STRING');
    return { bytes: content.subarray(1), unused };
  }

  /** A key or a signature. */
  wholeBytes(): Buffer {
    const { bytes, unused } = this.bits();
    if (unused > 0) throw syntaxError('BIT STRING is not a whole number of bytes');
    return bytes;
  }

  /** In milliseconds since 1970. */
  time(): number {
    const { tag, content } = this.next();
    const text = content.toString('latin1');
    const full = tag === Tag.utcTime ? `${text < '50' ? '20' : '19'}${text}` : text;
    const [, year, month, day, hour, minute, second, zone] =
      /^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)?(Z|[+-]\d{4})$/.exec(full) ?? [];
    const local = `${year}-${month}-${day}T${hour}:${minute}:${second ?? '00'}`;
    const time = Date.parse(local + zone?.replace(/\d\d$/, ':$&'));
    const isOfType = tag === Tag.utcTime || (tag === Tag.generalizedTime && second !== undefined);
    // Date takes the 31st of February for a day in March.
    if (!isOfType || Number.isNaN(time) || !new Date(`${local}Z`).toISOString().startsWith(local))
      throw syntaxError('invalid time');
    return time;
  }

  private byte(): number {
    const byte = this.bytes[this.at++];
    if (byte === undefined) throw syntaxError('truncated tag or length');
    return byte;
  }

  private length(): number {
    const first = this.byte();
    if (first < 0x80) return first;
    if (first === 0x80) throw syntaxError('indefinite length found (not DER)');
    let length = 0;
    for (let count = first - 0x80; count > 0; count--) {
      const byte = this.byte();
      if (length >= 1 << 23) throw structureError('length too large');
      length = length * 256 + byte;
      if (length === 0) throw structureError('superfluous leading zeros in length');
    }
    if (length < 0x80) throw structureError('non-minimal length');
    return length;
  }
}
