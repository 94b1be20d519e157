import { badRequest, timeout, tooLarge } from '../machinery/errors/status-error.ts';
import type { Exchange } from './exchange.ts';

export const MAX_BODY_BYTES = 3 << 20;

/** Rejects with a 413 as soon as the body is too long, and with a 504 at `deadline`. */
export function readBody({ body, headers }: Exchange, deadline: number): Promise<Buffer> {
  const promised = Number(headers['content-length'] ?? Number.NaN);
  return new Promise((resolve, reject) => {
    let chunks: Buffer[] | undefined = [];
    let length = 0;
    const finish = (error?: Error): void => {
      if (!chunks) return;
      clearTimeout(timer);
      if (error) reject(error);
      else resolve(chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks));
      chunks = undefined;
    };
    const cutShort = (): void => finish(badRequest('the body of the request ended early'));
    const timer = setTimeout(
      () => finish(timeout('request did not complete within the allotted timeout')),
      deadline - Date.now(),
    );
    if (body.destroyed) return cutShort();
    body.on('data', (chunk: Buffer) => {
      length += chunk.length;
      if (length > MAX_BODY_BYTES) finish(tooLarge(`limit is ${MAX_BODY_BYTES}`));
      chunks?.push(chunk);
    });
    // An HTTP/2 stream also ends when it is reset.
    body.on('end', () => (length < promised || (body as { aborted?: boolean }).aborted ? cutShort() : finish()));
    body.on('close', () => chunks && cutShort());
  });
}
