import { internalError, messageOf, StatusError } from '../machinery/errors/status-error.ts';

/** Where a value is stored. `path` is its whole key in etcd, which some ciphers bind it to. */
export interface Place {
  readonly collection: string;
  readonly path: string;
}

/** Encryption at rest, above any backend. */
export interface Transformer {
  encrypt(place: Place, plain: Buffer): Buffer;
  /** `isStale`: it would now be encrypted with another key. */
  decrypt(place: Place, stored: Buffer): { plain: Buffer; isStale: boolean };
  /** Fetches the key that `decrypt` will need, if that takes a call. It never rejects. */
  prepare(collection: string, stored: Buffer): Promise<void> | undefined;
}

export const DEFAULT_PREFIX = '/registry';

const ENCRYPTED = Buffer.from('k8s:enc:');

export const isEncrypted = (stored: Buffer): boolean =>
  stored[0] === ENCRYPTED[0] && ENCRYPTED.equals(stored.subarray(0, ENCRYPTED.length));

export const noEncryption: Transformer = {
  encrypt: (_place, plain) => plain,
  decrypt(_place, stored) {
    if (isEncrypted(stored)) throw new Error('identity transformer tried to read encrypted data');
    return { plain: stored, isStale: false };
  },
  prepare: () => undefined,
};

/** A stored value cannot be decrypted or decoded. */
export class Unreadable extends StatusError {
  /** What is said of it where such an object can be deleted. */
  readonly asCorrupt: string;

  constructor(
    readonly path: string,
    why: string,
  ) {
    const { code, reason, message, details } = internalError(`unable to transform key "${path}": ${why}`);
    super(code, reason, message, details);
    this.asCorrupt = `StorageError: corrupt object, Code: 7, Key: ${path}, ResourceVersion: 0, AdditionalErrorMsg: ${why}`;
  }
}

export const unreadable = ({ path }: Place, error: unknown): StatusError => new Unreadable(path, messageOf(error));

/** Bytes that stay must not be a slice of a larger buffer, which they would keep alive. */
export function ownCopy(content: Uint8Array | string): Buffer {
  const isText = typeof content === 'string';
  const bytes = Buffer.allocUnsafeSlow(isText ? Buffer.byteLength(content) : content.length);
  if (isText) bytes.write(content);
  else bytes.set(content);
  return bytes;
}
