// Import this on demand: its parser is slow to load.
import { createPublicKey, type KeyObject, webcrypto } from 'node:crypto';
import { Pkcs10CertificateRequest } from '@peculiar/x509';
import { messageOf } from '../machinery/errors/status-error.ts';
import { readPem } from '../machinery/pem.ts';

/** Go also takes P-224, which WebCrypto lacks. */
const CURVES = ['prime256v1', 'secp384r1', 'secp521r1'];

const BAD_SIGNATURE: Readonly<Record<string, string>> = {
  rsa: 'crypto/rsa: verification error',
  ec: 'x509: ECDSA verification failure',
  ed25519: 'x509: Ed25519 verification failure',
};

/** `text` is the `spec.request` of a CertificateSigningRequest. Throws if it holds no request. */
export function parseCertificateRequest(text: string | null): Pkcs10CertificateRequest {
  const [block] = readPem(Buffer.from(text ?? '', 'base64').toString('latin1'));
  if (block?.type !== 'CERTIFICATE REQUEST') throw new Error('PEM block type must be CERTIFICATE REQUEST');
  const der = Buffer.from(block.body, 'base64');
  // The parser takes bytes that do not begin a sequence for text, and decodes them once more.
  if (der[0] !== 0x30) throw new Error("asn1: structure error: tags don't match");
  if (der.length > sequenceLength(der)) throw new Error('asn1: syntax error: trailing data');
  return new Pkcs10CertificateRequest(der);
}

/** With its tag and its own length, which takes one byte or says how many it takes. */
function sequenceLength(der: Buffer): number {
  const first = der[1] ?? 0;
  const bytes = first < 0x80 ? 0 : first - 0x80;
  return (
    2 + bytes + (bytes === 0 ? first : der.subarray(2, 2 + bytes).reduce((length, byte) => length * 256 + byte, 0))
  );
}

const keyOf = ({ publicKey }: Pkcs10CertificateRequest): KeyObject =>
  createPublicKey({ key: Buffer.from(publicKey.rawData), format: 'der', type: 'spki' });

/** Why `text` is not a request that the key within it has signed. */
export async function certificateRequestProblem(text: string | null): Promise<string | undefined> {
  try {
    const request = parseCertificateRequest(text);
    const { asymmetricKeyType = '', asymmetricKeyDetails: { modulusLength: bits, namedCurve } = {} } = keyOf(request);
    if (namedCurve && !CURVES.includes(namedCurve)) return 'x509: unsupported elliptic curve';
    if (bits !== undefined && bits < 1024)
      return `crypto/rsa: ${bits}-bit keys are insecure (see https://go.dev/pkg/crypto/rsa#hdr-Minimum_key_size)`;
    const failure = BAD_SIGNATURE[asymmetricKeyType];
    if (!failure) return 'x509: cannot verify signature: algorithm unimplemented';
    return (await request.verify(webcrypto as Parameters<typeof request.verify>[0])) ? undefined : failure;
  } catch (error) {
    return messageOf(error);
  }
}
