/** A byte that says whether the message is compressed, which we never offer, and four of length. */
const HEADER_BYTES = 5;

export function frame(message: Uint8Array): Buffer {
  const bytes = Buffer.allocUnsafe(HEADER_BYTES + message.length);
  bytes[0] = 0;
  bytes.writeUInt32BE(message.length, 1);
  bytes.set(message, HEADER_BYTES);
  return bytes;
}

/** Cuts a stream of bytes into messages. A long one is joined once, when it is whole. */
export class Unframer {
  private chunks: Buffer[] = [];
  private length = 0;
  private needed = HEADER_BYTES;

  push(chunk: Buffer): Buffer[] {
    this.chunks.push(chunk);
    this.length += chunk.length;
    if (this.length < this.needed) return [];
    let rest = this.chunks.length === 1 ? chunk : Buffer.concat(this.chunks);
    const messages: Buffer[] = [];
    for (;;) {
      this.needed = HEADER_BYTES + (rest.length < HEADER_BYTES ? 0 : rest.readUInt32BE(1));
      if (rest.length < this.needed) break;
      messages.push(rest.subarray(HEADER_BYTES, this.needed));
      rest = rest.subarray(this.needed);
    }
    [this.chunks, this.length] = [rest.length > 0 ? [rest] : [], rest.length];
    return messages;
  }
}
