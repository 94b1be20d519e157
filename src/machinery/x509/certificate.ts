import { Der, nestedTag, plainTag, reading, Tag, X509Error } from './der.ts';
import { type Extensions, interpret, readExtensionList } from './extensions.ts';
import { type Name, readCertificateName } from './name.ts';
import { PublicKey, readAlgorithm } from './public-key.ts';
import type { Signed } from './signature.ts';

export interface Certificate extends Signed, Readonly<Extensions> {
  readonly der: Buffer;
  readonly version: number;
  readonly serialNumber: bigint;
  readonly issuer: Name;
  readonly subject: Name;
  /** In milliseconds since 1970. */
  readonly notBefore: number;
  readonly notAfter: number;
  readonly key: PublicKey;
}

function readVersion(fields: Der): number {
  const version = fields.has(nestedTag(0)) ? Number(fields.enter(nestedTag(0)).integer()) + 1 : 1;
  if (version < 1 || version > 3) throw new X509Error(`x509: ${version < 1 ? 'malformed' : 'invalid'} version`);
  return version;
}

function readExtensions(fields: Der): Extensions {
  // The unique identifiers of the issuer and the subject.
  fields.optional(plainTag(1));
  fields.optional(plainTag(2));
  return fields.has(nestedTag(3)) ? interpret(readExtensionList(fields.enter(nestedTag(3)))) : {};
}

/** Reads the next certificate, and throws an X509Error for one that Go's crypto/x509 refuses. */
export function readCertificate(from: Der): Certificate {
  const part = <T>(name: string, read: () => T): T => reading(`malformed ${name}`, read);
  const { whole: der, content } = part('certificate', () => from.next(Tag.sequence));
  const outer = new Der(content);
  const body = part('tbs certificate', () => outer.next(Tag.sequence));
  const fields = new Der(body.content);
  const version = part('version', () => readVersion(fields));
  const serialNumber = part('serial number', () => fields.integer());
  if (serialNumber < 0n) throw new X509Error('x509: negative serial number');
  const algorithm = part('signature algorithm identifier', () => fields.next(Tag.sequence).whole);
  if (!algorithm.equals(part('algorithm identifier', () => outer.next(Tag.sequence).whole)))
    throw new X509Error("x509: inner and outer signature algorithm identifiers don't match");
  const issuer = readCertificateName(part('issuer', () => fields.next(Tag.sequence)));
  const validity = part('validity', () => fields.enter());
  return {
    der,
    signed: body.whole,
    algorithm: part('OID', () => readAlgorithm(new Der(algorithm))),
    version,
    serialNumber,
    issuer,
    notBefore: part('validity', () => validity.time()),
    notAfter: part('validity', () => validity.time()),
    subject: readCertificateName(part('subject', () => fields.next(Tag.sequence))),
    key: part('spki', () => new PublicKey(fields.next(Tag.sequence).whole)),
    ...(version === 3 && part('extensions', () => readExtensions(fields))),
    signature: part('signature', () => outer.wholeBytes()),
  };
}

/** `der` must hold one certificate and no more. */
export function parseCertificate(der: Buffer): Certificate {
  const from = new Der(der);
  const certificate = readCertificate(from);
  if (!from.isAtEnd) throw new X509Error('x509: trailing data');
  return certificate;
}
