// Import this on demand: its parser is slow to load.
import { createPublicKey, type KeyObject, webcrypto } from 'node:crypto';
import { Pkcs10CertificateRequest } from '@peculiar/x509';
import { messageOf } from '../machinery/errors/status-error.ts';
import { readPem } from '../machinery/pem.ts';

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
  return new Pkcs10CertificateRequest(der);
}

const keyOf = ({ publicKey }: Pkcs10CertificateRequest): KeyObject =>
  createPublicKey({ key: Buffer.from(publicKey.rawData), format: 'der', type: 'spki' });

/** Why `text` is not a request that the key within it has signed. */
export async function certificateRequestProblem(text: string | null): Promise<string | undefined> {
  try {
    const request = parseCertificateRequest(text);
    const failure = BAD_SIGNATURE[keyOf(request).asymmetricKeyType ?? ''];
    if (!failure) return 'x509: cannot verify signature: algorithm unimplemented';
    return (await request.verify(webcrypto as Parameters<typeof request.verify>[0])) ? undefined : failure;
  } catch (error) {
    return messageOf(error);
  }
}
