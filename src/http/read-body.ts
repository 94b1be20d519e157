import { badRequest, timeout, tooLarge } from '../machinery/errors/status-error.ts';
import type { Exchange } from './exchange.ts';

export const MAX_BODY_BYTES = 3 << 20;

/** Rejects with a 413 as soon as the body is too long, and with a 504 at `deadline`. */
export function readBody({ body, headers }: Exchange, deadline: number): Promise<Buffer> {
  const promised = Number(headers['content-length'] ?? Number.NaN);
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let length = 0;
    const finish = (error?: Error): void => {
      clearTimeout(timer);
      // A stream lives until a full collection, and through these so would the whole request.
      body.off('data', take).off('end', end).off('close', cutShort);
      if (error) reject(error);
      else resolve(chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks));
    };
    const take = (chunk: Buffer): void => {
      length += chunk.length;
      if (length > MAX_BODY_BYTES) finish(tooLarge(`limit is ${MAX_BODY_BYTES}`));
      else chunks.push(chunk);
    };
    const cutShort = (): void => finish(badRequest('the body of the request ended early'));
    // An HTTP/2 stream also ends when it is reset.
    const end = (): void => (length < promised || (body as { aborted?: boolean }).aborted ? cutShort() : finish());
    // Node keeps a list for each duration, so whole tenths of a second share one.
    const timer = setTimeout(
      () => finish(timeout('request did not complete within the allotted timeout')),
      Math.ceil((deadline - Date.now()) / 100) * 100,
    );
    if (body.destroyed) cutShort();
    else body.on('data', take).on('end', end).on('close', cutShort);
  });
}
