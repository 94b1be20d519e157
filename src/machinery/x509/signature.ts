import { constants, verify } from 'node:crypto';
import { Der, type Element, nestedTag, X509Error } from './der.ts';
import { type Algorithm, isNull, type KeyType, type PublicKey, readAlgorithm } from './public-key.ts';

export interface Signed {
  readonly signed: Buffer;
  readonly algorithm: Algorithm;
  readonly signature: Buffer;
}

interface Scheme {
  readonly key: KeyType;
  readonly hash?: string;
  /** Only for RSA-PSS. */
  readonly saltLength?: number;
}

const RSA_PSS = '1.2.840.113549.1.1.10';
const MGF1 = '1.2.840.113549.1.1.8';

const SCHEMES = new Map<string, Scheme>([
  ['1.2.840.113549.1.1.4', { key: 'RSA', hash: 'MD5' }],
  ['1.2.840.113549.1.1.5', { key: 'RSA', hash: 'SHA1' }],
  ['1.3.14.3.2.29', { key: 'RSA', hash: 'SHA1' }],
  ['1.2.840.113549.1.1.11', { key: 'RSA', hash: 'SHA256' }],
  ['1.2.840.113549.1.1.12', { key: 'RSA', hash: 'SHA384' }],
  ['1.2.840.113549.1.1.13', { key: 'RSA', hash: 'SHA512' }],
  ['1.2.840.10045.4.1', { key: 'ECDSA', hash: 'SHA1' }],
  ['1.2.840.10045.4.3.2', { key: 'ECDSA', hash: 'SHA256' }],
  ['1.2.840.10045.4.3.3', { key: 'ECDSA', hash: 'SHA384' }],
  ['1.2.840.10045.4.3.4', { key: 'ECDSA', hash: 'SHA512' }],
  ['1.3.101.112', { key: 'Ed25519' }],
]);

/** By the identifier of the hash. The salt must be as long as that. */
const PSS_SCHEMES = new Map<string, Scheme>([
  ['2.16.840.1.101.3.4.2.1', { key: 'RSA', hash: 'SHA256', saltLength: 32 }],
  ['2.16.840.1.101.3.4.2.2', { key: 'RSA', hash: 'SHA384', saltLength: 48 }],
  ['2.16.840.1.101.3.4.2.3', { key: 'RSA', hash: 'SHA512', saltLength: 64 }],
]);

export const UNIMPLEMENTED = 'x509: cannot verify signature: algorithm unimplemented';

function pssScheme(parameters: Element): Scheme | undefined {
  try {
    const fields = new Der(parameters.whole).enter();
    const hash = readAlgorithm(fields.enter(nestedTag(0)));
    const mask = readAlgorithm(fields.enter(nestedTag(1)));
    const maskHash = mask.oid === MGF1 && mask.parameters && readAlgorithm(new Der(mask.parameters.whole));
    const saltLength = Number(fields.enter(nestedTag(2)).integer());
    const trailer = fields.has(nestedTag(3)) ? fields.enter(nestedTag(3)).integer() : 1n;
    if (!maskHash || maskHash.oid !== hash.oid || trailer !== 1n) return undefined;
    if ([hash, maskHash].some((each) => each.parameters && !isNull(each.parameters))) return undefined;
    const scheme = PSS_SCHEMES.get(hash.oid);
    return scheme?.saltLength === saltLength ? scheme : undefined;
  } catch {
    return undefined;
  }
}

function schemeOf({ oid, parameters }: Algorithm): Scheme | undefined {
  if (oid === RSA_PSS) return parameters && pssScheme(parameters);
  const scheme = SCHEMES.get(oid);
  return scheme?.key === 'Ed25519' && parameters ? undefined : scheme;
}

function rsaProblem({ bits, exponent }: NonNullable<PublicKey['rsa']>): string | undefined {
  if (bits < 1024) return `${bits}-bit keys are insecure (see https://go.dev/pkg/crypto/rsa#hdr-Minimum_key_size)`;
  if (exponent < 2n) return 'public exponent too small or negative';
  if (exponent % 2n === 0n) return 'public exponent is even';
  return exponent >= 2n ** 31n ? 'public exponent too large' : undefined;
}

/** Throws an X509Error unless `key` has made the signature. SHA-1 will do for a request, which vouches for nobody. */
export function checkSignature({ signed, algorithm, signature }: Signed, key: PublicKey, allowsSha1 = false): void {
  const scheme = schemeOf(algorithm);
  if (!scheme || !key.type) throw new X509Error(UNIMPLEMENTED);
  const { hash, saltLength } = scheme;
  if (hash === 'MD5' || (hash === 'SHA1' && !allowsSha1)) {
    const name = scheme.key === 'RSA' ? `${hash}-RSA` : `ECDSA-${hash}`;
    throw new X509Error(`x509: cannot verify signature: insecure algorithm ${name}`);
  }
  if (scheme.key !== key.type) {
    const goType = `${key.type === 'Ed25519' ? '' : '*'}${key.type.toLowerCase()}.PublicKey`;
    throw new X509Error(
      `x509: signature algorithm specifies an ${scheme.key} public key, but have public key of type ${goType}`,
    );
  }
  const weakness = key.rsa && rsaProblem(key.rsa);
  if (weakness) throw new X509Error(`crypto/rsa: ${weakness}`);
  const padding = saltLength && constants.RSA_PKCS1_PSS_PADDING;
  if (!verify(hash, signed, { key: key.load(), padding, saltLength }, signature))
    throw new X509Error(key.rsa ? 'crypto/rsa: verification error' : `x509: ${key.type} verification failure`);
}
