import type { ByteWriter } from '../machinery/codec/byte-writer.ts';
import type { KubeObject } from '../machinery/object.ts';
import type { Collection } from '../storage/collection.ts';
import type { Draft, Entry, Summary } from '../storage/entry.ts';
import { goesUncounted } from '../storage/uncounted.ts';

/** Half a surrogate pair, which no decoded text holds. It marks the revision's place in the encoded object. */
export const REVISION_MARK = '\ud800';
const BEFORE_MARK = '"resourceVersion":"';
const ENCODED_MARK = Buffer.from(`${BEFORE_MARK}\\ud800`);

/** An object as JSON, but for its `resourceVersion`. */
export class Encoded implements Draft {
  /** Without the revision. */
  readonly size: number;
  /** It has a gap at `revisionAt`, as wide as the revision probably is, so that it can become the entry's own. */
  private readonly bytes: Buffer;
  private readonly revisionAt: number;
  private isTaken = false;

  constructor(
    readonly object: KubeObject,
    json: ByteWriter,
    collection: Collection,
    readonly summary: Summary,
    readonly expiresAt: number,
  ) {
    const width = String(collection.store.revision).length;
    const markAt = json.bytes.indexOf(ENCODED_MARK);
    const markEnd = markAt + ENCODED_MARK.length;
    this.revisionAt = markAt + BEFORE_MARK.length;
    this.size = json.length - (markEnd - this.revisionAt);
    json.reserve(width).copyWithin(this.revisionAt + width, markEnd, json.length);
    json.length = this.size + width;
    this.bytes = json.toOwnBuffer(goesUncounted(collection.size));
  }

  render(revision: number): Buffer {
    const version = String(revision);
    let { bytes } = this;
    if (this.isTaken || bytes.length !== this.size + version.length) {
      bytes = Buffer.allocUnsafeSlow(this.size + version.length);
      bytes.set(this.bytes.subarray(0, this.revisionAt));
      bytes.set(this.bytes.subarray(this.revisionAt - this.size), this.revisionAt + version.length);
    }
    this.isTaken = true;
    for (let index = 0; index < version.length; index++) bytes[this.revisionAt + index] = version.charCodeAt(index);
    return bytes;
  }

  isSameAs({ bytes, revision }: Entry): boolean {
    const { revisionAt, size, bytes: own } = this;
    const tailAt = revisionAt + String(revision).length;
    return (
      bytes.length - tailAt === size - revisionAt &&
      own.compare(bytes, tailAt, bytes.length, own.length - (size - revisionAt)) === 0 &&
      own.compare(bytes, 0, revisionAt, 0, revisionAt) === 0
    );
  }
}
