import { badRequest, tooLarge } from '../machinery/errors/status-error.ts';
import type { Exchange } from './exchange.ts';

export const MAX_BODY_BYTES = 3 << 20;

/** Rejects with a 413 as soon as the body is too long. */
export function readBody({ body, headers }: Exchange): Promise<Buffer> {
  const promised = Number(headers['content-length'] ?? Number.NaN);
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let length = 0;
    const finish = (error?: Error): void => {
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
    if (body.destroyed) cutShort();
    else body.on('data', take).on('end', end).on('close', cutShort);
  });
}
