import { createSign, webcrypto } from 'node:crypto';
import { Pkcs10CertificateRequestGenerator } from '@peculiar/x509';
import type { Subject } from '../../bench/subject.ts';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };

export async function signingRequest(name: string, groups: readonly string[]): Promise<string> {
  const request = await Pkcs10CertificateRequestGenerator.create({
    name: [...groups.map((group) => ({ O: [group] })), { CN: [name] }],
    keys: await webcrypto.subtle.generateKey(ALGORITHM, false, ['sign', 'verify']),
    signingAlgorithm: ALGORITHM,
  });
  return `${request.toString('pem')}\n`;
}

export const claimsOf = (token: string): object =>
  JSON.parse(String(Buffer.from(token.split('.')[1] ?? '', 'base64url')));

/** `token` with some claims replaced, and signed again with the server's key. */
export function reissue(server: Subject, token: string, changes: object): string {
  const claims = Buffer.from(JSON.stringify({ ...claimsOf(token), ...changes })).toString('base64url');
  const signed = `${token.split('.')[0]}.${claims}`;
  return `${signed}.${createSign('RSA-SHA256').update(signed).sign(server.pki.files['sa.key'], 'base64url')}`;
}
