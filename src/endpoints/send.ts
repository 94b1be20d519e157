// Bytes to the client: compressed when large, and no faster than the client reads.
import type { OutgoingHttpHeaders } from 'node:http';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { setImmediate } from 'node:timers/promises';
import { createGzip } from 'node:zlib';
import type { ApiRequest } from './api-request.ts';

const COMPRESS_ABOVE_BYTES = 128 << 10;
/** Level 1 gets most of the saving for a fraction of the time. */
const GZIP = { level: 1, chunkSize: 64 << 10 };

const acceptsGzip = (request: ApiRequest): boolean =>
  /(?:^|,)\s*gzip\s*(?:,|$)/.test(request.header('accept-encoding'));

export function sendBytes(
  request: ApiRequest,
  status: number,
  headers: OutgoingHttpHeaders,
  body: Uint8Array | string,
): Promise<void> | undefined {
  if (body.length > COMPRESS_ABOVE_BYTES && acceptsGzip(request)) return stream(request, status, headers, [body]);
  request.exchange.send(status, headers, body);
  return undefined;
}

export function sendText(request: ApiRequest, status: number, text: string): void {
  request.exchange.send(
    status,
    { ...request.responseHeaders('text/plain; charset=utf-8'), 'x-content-type-options': 'nosniff' },
    text,
  );
}

/** A body of any length. Each chunk is made only when the one before has left, and other requests run in between. */
export async function sendChunks(
  request: ApiRequest,
  headers: OutgoingHttpHeaders,
  chunks: Iterator<Uint8Array>,
): Promise<void> {
  const early: Uint8Array[] = [];
  for (let length = 0; length <= COMPRESS_ABOVE_BYTES; ) {
    const { done, value } = chunks.next();
    if (done) return request.exchange.send(200, headers, early.length === 1 ? early[0] : Buffer.concat(early));
    early.push(value);
    length += value.length;
    if (length <= COMPRESS_ABOVE_BYTES && early.length > 1) await setImmediate();
  }
  async function* all(): AsyncGenerator<Uint8Array> {
    yield* early.splice(0);
    for (let next = chunks.next(); !next.done; next = chunks.next()) {
      yield next.value;
      await setImmediate();
    }
  }
  await stream(request, 200, headers, all());
}

async function stream(
  request: ApiRequest,
  status: number,
  headers: OutgoingHttpHeaders,
  chunks: AsyncIterable<Uint8Array> | (Uint8Array | string)[],
): Promise<void> {
  const compress = acceptsGzip(request);
  if (compress) Object.assign(headers, { 'content-encoding': 'gzip', vary: headers.vary ?? 'Accept-Encoding' });
  const sink = request.exchange.open(status, headers);
  const source = Readable.from(chunks, { highWaterMark: 1 });
  // A client that stops reading must not keep a snapshot for ever.
  const timer = setTimeout(() => request.exchange.abort(), request.deadline - Date.now());
  try {
    await (compress ? pipeline(source, createGzip(GZIP), sink) : pipeline(source, sink));
  } catch (error) {
    const clientLeft = /^ERR_(?:STREAM|HTTP2)_|^ECONNRESET$|^EPIPE$/.test((error as NodeJS.ErrnoException).code ?? '');
    if (!clientLeft) throw error;
  } finally {
    clearTimeout(timer);
  }
}
