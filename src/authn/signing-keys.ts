// JSON Web Tokens signed with the kinds of key that Kubernetes allows: RSA, and ECDSA on three curves.
import { createHash, createPublicKey, type KeyObject, sign, verify } from 'node:crypto';
import { isObject, type JsonObject } from '../machinery/json/value.ts';

const CURVE_BITS = new Map(Object.entries({ prime256v1: 256, secp384r1: 384, secp521r1: 512 }));

const encode = (value: object): string => Buffer.from(JSON.stringify(value)).toString('base64url');

export class SigningKey {
  readonly algorithm: string;
  readonly id: string;
  readonly publicKey: KeyObject;
  private readonly hash: string;

  /** Public or private. Throws for a key of another kind. Its id is by default its hash. */
  constructor(
    private readonly key: KeyObject,
    id?: string,
  ) {
    const bits = key.asymmetricKeyType === 'rsa' ? 256 : CURVE_BITS.get(key.asymmetricKeyDetails?.namedCurve ?? '');
    if (!bits) throw new Error('the key must be RSA, or ECDSA on P-256, P-384 or P-521');
    this.algorithm = `${key.asymmetricKeyType === 'rsa' ? 'RS' : 'ES'}${bits}`;
    this.hash = `sha${bits}`;
    this.publicKey = key.type === 'public' ? key : createPublicKey(key);
    this.id =
      id ??
      createHash('sha256')
        .update(this.publicKey.export({ type: 'spki', format: 'der' }))
        .digest('base64url');
  }

  sign(claims: object): string {
    const signed = `${encode({ alg: this.algorithm, kid: this.id })}.${encode(claims)}`;
    return `${signed}.${sign(this.hash, Buffer.from(signed), { key: this.key, dsaEncoding: 'ieee-p1363' }).toString('base64url')}`;
  }

  /** The key decides the algorithm, never the token. */
  hasSigned({ header, signed, signature }: UnverifiedToken): boolean {
    if (header.alg !== this.algorithm || (header.kid && header.kid !== this.id)) return false;
    return verify(this.hash, Buffer.from(signed), { key: this.publicKey, dsaEncoding: 'ieee-p1363' }, signature);
  }
}

export interface UnverifiedToken {
  readonly header: JsonObject;
  readonly claims: JsonObject;
  readonly signed: string;
  readonly signature: Buffer;
}

/** `undefined` if it is no JSON Web Token. */
export function readToken(token: string): UnverifiedToken | undefined {
  const parts = token.split('.', 4);
  if (parts.length !== 3 || /[^\w.-]/.test(token)) return undefined;
  try {
    const [header, claims] = parts
      .slice(0, 2)
      .map((part): unknown => JSON.parse(Buffer.from(part, 'base64url').toString()));
    if (!isObject(header) || !isObject(claims)) return undefined;
    return {
      header,
      claims,
      signed: token.slice(0, token.lastIndexOf('.')),
      signature: Buffer.from(parts[2] ?? '', 'base64url'),
    };
  } catch {
    return undefined;
  }
}
