import { createPublicKey, type KeyObject } from 'node:crypto';
import { Der, type Element, reading, Tag, X509Error } from './der.ts';

export interface Algorithm {
  readonly oid: string;
  readonly parameters: Element | undefined;
}

export function readAlgorithm(der: Der): Algorithm {
  const fields = der.enter();
  return { oid: fields.oid(), parameters: fields.isAtEnd ? undefined : fields.next() };
}

export const isNull = (element: Element | undefined): boolean => element?.whole.toString('hex') === '0500';

export type KeyType = 'RSA' | 'ECDSA' | 'Ed25519';

/** P-224, P-256, P-384 and P-521. */
const CURVES = ['1.3.132.0.33', '1.2.840.10045.3.1.7', '1.3.132.0.34', '1.3.132.0.35'];
const NOT_A_POINT = 'x509: failed to unmarshal elliptic curve point';
const UNCOMPRESSED = 4;

export class PublicKey {
  /** Absent for a kind of key whose signatures Go cannot check. */
  readonly type: KeyType | undefined;
  readonly rsa: { readonly bits: number; readonly exponent: bigint } | undefined;
  private loaded: KeyObject | undefined;

  /** Of a SubjectPublicKeyInfo. */
  constructor(readonly der: Buffer) {
    const fields = new Der(der).enter();
    const { oid, parameters } = readAlgorithm(fields);
    const bytes = fields.wholeBytes();
    if (oid === '1.2.840.113549.1.1.1') {
      if (!isNull(parameters)) throw new X509Error('x509: RSA key missing NULL parameters');
      this.type = 'RSA';
      this.rsa = reading('invalid RSA public key', () => readRsa(bytes));
    } else if (oid === '1.2.840.10045.2.1') {
      if (parameters?.tag !== Tag.oid) throw new X509Error('x509: invalid ECDSA parameters');
      if (!CURVES.includes(new Der(parameters.whole).oid())) throw new X509Error('x509: unsupported elliptic curve');
      if (bytes[0] !== UNCOMPRESSED) throw new X509Error(NOT_A_POINT);
      this.type = 'ECDSA';
    } else if (oid === '1.3.101.112') {
      if (parameters) throw new X509Error('x509: Ed25519 key encoded with illegal parameters');
      if (bytes.length !== 32) throw new X509Error('x509: wrong Ed25519 public key size');
      this.type = 'Ed25519';
    }
  }

  /** OpenSSL is slow to load a key, and most keys that are read never check a signature. */
  load(): KeyObject {
    try {
      this.loaded ??= createPublicKey({ key: this.der, format: 'der', type: 'spki' });
      return this.loaded;
    } catch {
      throw new X509Error(this.type === 'ECDSA' ? NOT_A_POINT : `x509: invalid ${this.type} public key`);
    }
  }
}

function readRsa(bytes: Buffer): PublicKey['rsa'] {
  const numbers = new Der(bytes).enter();
  const [modulus, exponent] = [numbers.integer(), numbers.integer()];
  if (modulus <= 0n) throw new X509Error('x509: RSA modulus is not a positive number');
  if (exponent <= 0n) throw new X509Error('x509: RSA public exponent is not a positive number');
  return { bits: modulus.toString(2).length, exponent };
}
