import type { Readable } from 'node:stream';
import { badRequest, type StatusError, tooLarge } from '../machinery/errors/status-error.ts';

export const MAX_BODY_BYTES = 3 << 20;

export const bodyTooLarge = (): StatusError => tooLarge(`limit is ${MAX_BODY_BYTES}`);
export const bodyCutShort = (): StatusError => badRequest('the body of the request ended early');

/** Rejects as soon as the body is too long. */
export function readWhole(body: Readable): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let length = 0;
    const finish = (error?: Error): void => {
      body.off('data', take).off('end', finish).off('close', cutShort);
      if (error) reject(error);
      else resolve(Buffer.concat(chunks));
    };
    const take = (chunk: Buffer): void => {
      length += chunk.length;
      if (length > MAX_BODY_BYTES) finish(bodyTooLarge());
      else chunks.push(chunk);
    };
    const cutShort = (): void => finish(bodyCutShort());
    if (body.destroyed) cutShort();
    else body.on('data', take).on('end', finish).on('close', cutShort);
  });
}
