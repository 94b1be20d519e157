// Bytes to the client: compressed when large, and no faster than the client reads.

import type { OutgoingHttpHeaders } from 'node:http';
import type { WriterPool } from '../machinery/codec/writer-pool.ts';
import type { Payload } from '../net/exchange.ts';
import { GzipChunks } from '../net/gzip-chunks.ts';
import { inTurns } from '../turns/in-turns.ts';
import type { Pace } from '../turns/pace.ts';
import type { ApiRequest } from './api-request.ts';
import { CHUNK_BYTES, Chunker, type Pieces } from './chunker.ts';

const COMPRESS_ABOVE_BYTES = 128 << 10;
const STREAM_ABOVE_BYTES = 1 << 20;
/** A shorter answer fits in the window that a client grants before it has read anything. */
const TIMED_ABOVE_BYTES = 60 << 10;

export const asksForGzip = (request: ApiRequest): boolean =>
  /(?:^|,)\s*gzip\s*(?:,|$)/.test(request.header('accept-encoding'));

const acceptsGzip = (request: ApiRequest): boolean => request.mayCompress && asksForGzip(request);

export const markedAsGzip = (headers: OutgoingHttpHeaders): OutgoingHttpHeaders =>
  Object.assign(headers, { 'content-encoding': 'gzip', vary: headers.vary ?? 'Accept-Encoding' });

export function sendBytes(
  request: ApiRequest,
  status: number,
  headers: OutgoingHttpHeaders,
  body: Uint8Array | Payload,
): Promise<void> | undefined {
  const pieces = typeof body === 'string' ? [Buffer.from(body)] : body instanceof Uint8Array ? [body] : body;
  const length = pieces.reduce((sum, piece) => sum + piece.length, 0);
  const isCompressed = length > COMPRESS_ABOVE_BYTES && acceptsGzip(request);
  if (isCompressed || length > STREAM_ABOVE_BYTES) {
    if (!isCompressed) headers['content-length'] = length;
    return stream(request, status, headers, (write) => writeInChunks(pieces, write, request.pace));
  }
  request.sentBytes += length;
  request.exchange.send(status, headers, pieces);
  if (length > TIMED_ABOVE_BYTES) abortAtDeadline(request);
  return undefined;
}

/** Without a copy, since many may ask for one large document at once. */
async function writeInChunks(
  pieces: readonly Uint8Array[],
  write: (chunk: Uint8Array) => Promise<boolean>,
  pace: Pace,
): Promise<void> {
  for (const piece of pieces) {
    for (let at = 0; at < piece.length; at += CHUNK_BYTES) {
      if (at > 0) await pace.nextTurn();
      const chunk = piece.subarray(at, at + CHUNK_BYTES);
      pace.sends(chunk.length);
      if (!(await write(chunk))) return;
    }
  }
}

/** A client that stops reading must not keep an answer, or the snapshot behind it, for ever. */
function abortAtDeadline({ exchange, deadline }: ApiRequest): void {
  const timer = setTimeout(() => exchange.abort(), deadline - performance.now());
  exchange.onClose(() => clearTimeout(timer));
}

/** For text that is too short to compress or to wait for. */
export function sendShort(request: ApiRequest, status: number, headers: OutgoingHttpHeaders, text: string): void {
  request.sentBytes += Buffer.byteLength(text);
  request.exchange.send(status, headers, text);
}

export function sendText(request: ApiRequest, status: number, text: string): void {
  sendShort(
    request,
    status,
    { ...request.responseHeaders('text/plain; charset=utf-8'), 'x-content-type-options': 'nosniff' },
    text,
  );
}

/** A body of any length. Each chunk is filled only when the one before has left, and other requests run in between. */
export async function sendPieces(
  request: ApiRequest,
  headers: OutgoingHttpHeaders,
  pieces: Pieces,
  writers: WriterPool,
  mayBeCostly = false,
  status = 200,
): Promise<void> {
  const { pace } = request;
  const out = writers.lend();
  const chunker = new Chunker(pieces, out, pace, mayBeCostly);
  const goOn = async (): Promise<void> => {
    if (chunker.first) await inTurns(request, chunker.first);
    await (chunker.first ? pace.pause() : pace.nextTurn());
  };
  while (!chunker.fill() && chunker.length <= COMPRESS_ABOVE_BYTES) await goOn();
  if (chunker.isDone && !(chunker.length > COMPRESS_ABOVE_BYTES && acceptsGzip(request))) {
    request.exchange.onClose(() => writers.takeBack(out));
    return sendBytes(request, status, headers, out.bytes.subarray(0, out.length));
  }
  await stream(request, status, headers, async (write) => {
    while (await chunker.send(write)) {
      if (chunker.isDone) return writers.takeBack(out);
      await goOn();
      chunker.fill();
      pace.sends(chunker.length);
    }
  });
}

/** `write` resolves once its chunk may be overwritten, to whether the client is still there. */
async function stream(
  request: ApiRequest,
  status: number,
  headers: OutgoingHttpHeaders,
  produce: (write: (chunk: Uint8Array) => Promise<boolean>) => Promise<unknown>,
): Promise<void> {
  const { exchange } = request;
  const gzip = acceptsGzip(request) ? new GzipChunks() : undefined;
  const sink = exchange.open(status, gzip ? markedAsGzip(headers) : headers);
  abortAtDeadline(request);
  let isOpen = true;
  let settle: ((isOpen: boolean) => void) | undefined;
  exchange.onClose(() => {
    isOpen = false;
    settle?.(false);
  });
  await produce(async (plain) => {
    const chunk = gzip ? await gzip.next(plain) : plain;
    request.sentBytes += chunk.length;
    return new Promise((resolve) => {
      settle = resolve;
      if (isOpen) sink.write(chunk, (error) => resolve(!error));
      else resolve(false);
    });
  });
  if (!isOpen) return;
  const last = gzip?.end();
  request.sentBytes += last?.length ?? 0;
  sink.end(last);
}
