import type { OutgoingHttpHeaders } from 'node:http';
import { type ByteWriter, withWriter } from '../../machinery/codec/byte-writer.ts';
import { encodeHeaders, NO_TABLE } from './header-encoder.ts';
import { Flag, FrameType, MAX_PAYLOAD_BYTES, writeFrameHead } from './protocol.ts';

/** What one stream has yet to send. It becomes frames only as the connection is ready for them. */
export class Outgoing {
  /** What the peer has granted beyond the window that every stream starts with, less what was sent. */
  credit = 0;
  /** Nothing more will be added. */
  isComplete = false;
  /** Its last frame has been written. */
  hasEnded = false;
  waitingBytes = 0;
  private status: number | undefined = undefined;
  private headers: OutgoingHttpHeaders | Uint8Array | undefined;
  private chunks: Uint8Array[] = [];
  /** How much of the first chunk is sent. */
  private offset = 0;

  constructor(
    private readonly id: number,
    /** Told whenever all that was added has been copied out. */
    readonly owner: { onSent(): void },
  ) {}

  get hasHead(): boolean {
    return this.headers !== undefined;
  }

  /** A request has no status. */
  begin(status: number | undefined, headers: OutgoingHttpHeaders | Uint8Array): void {
    this.status = status;
    this.headers = headers;
  }

  add(chunk: Uint8Array): void {
    this.chunks.push(chunk);
    this.waitingBytes += chunk.length;
  }

  discard(): void {
    this.chunks = [];
    this.waitingBytes = this.offset = 0;
  }

  writeHead(out: ByteWriter, isFirstOfConnection: boolean, date: string): void {
    const headers = this.headers ?? {};
    this.headers = undefined;
    withWriter((block) => {
      if (isFirstOfConnection) block.byte(NO_TABLE);
      if (headers instanceof Uint8Array) block.raw(headers);
      else {
        if (this.status) headers.date ??= date;
        encodeHeaders(block, this.status, headers);
      }
      for (let at = 0; at < block.length; at += MAX_PAYLOAD_BYTES) {
        const length = Math.min(block.length - at, MAX_PAYLOAD_BYTES);
        const flags = at + length === block.length ? Flag.endHeaders : 0;
        writeFrameHead(out, length, at === 0 ? FrameType.headers : FrameType.continuation, flags, this.id);
        out.raw(block.bytes.subarray(at, at + length));
      }
    });
  }

  /** Returns how many bytes it has written. */
  writeData(out: ByteWriter, allowed: number): number {
    const total = Math.min(this.waitingBytes, Math.max(allowed, 0));
    this.waitingBytes -= total;
    this.credit -= total;
    this.hasEnded = this.isComplete && this.waitingBytes === 0;
    if (total === 0 && !this.hasEnded) return 0;
    let left = total;
    do {
      const length = Math.min(left, MAX_PAYLOAD_BYTES);
      left -= length;
      writeFrameHead(out, length, FrameType.data, this.hasEnded && left === 0 ? Flag.endStream : 0, this.id);
      this.copy(out, length);
    } while (left > 0);
    return total;
  }

  private copy(out: ByteWriter, count: number): void {
    for (let left = count; left > 0; ) {
      const chunk = this.chunks[0] as Uint8Array;
      const length = Math.min(chunk.length - this.offset, left);
      out.raw(length === chunk.length ? chunk : chunk.subarray(this.offset, this.offset + length));
      left -= length;
      this.offset += length;
      if (this.offset < chunk.length) continue;
      this.chunks.shift();
      this.offset = 0;
    }
  }
}
