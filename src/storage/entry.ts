import type { KubeObject } from '../machinery/object.ts';

/** What selectors need of an object. The registry fills it in, and the store only keeps it. */
export interface Summary {
  readonly labels: Readonly<Record<string, string>> | undefined;
  /** The values of the resource's selectable fields, as one text. */
  readonly fields: string | undefined;
  /** For a custom kind: the version and schema for which the stored bytes are already what clients get. */
  readonly servedAsIsBy?: object;
}

/** Another encoding of an entry, kept while the budget allows. */
export interface ServedForm {
  readonly form: object;
  readonly size: number;
  bytes: Uint8Array | undefined;
  readonly next: ServedForm | undefined;
}

/** Makes an entry's JSON of what is stored. Throws a StatusError. */
export type Opener = (entry: Entry, stored: Buffer) => Buffer;

/** One version of one object. A full collection pauses the server by the number of objects, so an entry is few. */
export class Entry {
  summary: Summary | undefined = undefined;
  served: ServedForm | undefined = undefined;
  /** Of its content as it came, which is what it counts for in budgets. */
  readonly size: number;
  /** No Buffer is kept, since that would be one more object for every full collection to visit. */
  private memory: ArrayBufferLike;
  private offset: number;
  private length: number;

  constructor(
    /** `namespace/name`, or the name alone. */
    readonly key: string,
    readonly revision: number,
    /** Never a slice of a larger buffer, which it would keep alive. */
    content: Buffer,
    /** In milliseconds since 1970, or 0 for never. */
    readonly expiresAt: number,
    /** For content that is encrypted, or in etcd's encoding. */
    private opener: Opener | undefined = undefined,
  ) {
    ({ buffer: this.memory, byteOffset: this.offset, length: this.length } = content);
    this.size = this.length;
  }

  /** The object as JSON. */
  get bytes(): Buffer {
    if (this.opener) this.open(this.opener);
    return Buffer.from(this.memory, this.offset, this.length);
  }

  /** The same without its beginning, in the form that is quickest to make. */
  bytesAfter(skipped: number): Uint8Array {
    if (this.opener) this.open(this.opener);
    return new Uint8Array(this.memory, this.offset + skipped, this.length - skipped);
  }

  private open(opener: Opener): void {
    const json = opener(this, Buffer.from(this.memory, this.offset, this.length));
    ({ buffer: this.memory, byteOffset: this.offset, length: this.length } = json);
    this.opener = undefined;
  }
}

/** Decoding, checking or encoding more than this is a step of its own, after which others get the thread. */
export const LARGE_BYTES = 64 << 10;

export const isLarge = ({ size }: Entry): boolean => size > LARGE_BYTES;

/** An entry that still lacks its revision. */
export interface Draft {
  readonly object: KubeObject;
  render(revision: number): Buffer;
  readonly summary?: Summary;
  readonly expiresAt?: number;
}

/** A create has no `previous`, and a delete no `current`. */
export interface Change {
  readonly collection: string;
  readonly key: string;
  readonly revision: number;
  readonly previous: Entry | undefined;
  readonly current: Entry | undefined;
}
