// Certificates for a server that has been given none.

import { createPrivateKey, generateKeyPair, type KeyObject } from 'node:crypto';
import { promisify } from 'node:util';
import type { KeyPair } from '../contracts/destination.ts';
import { StartError } from '../machinery/errors/start-error.ts';
import { certificateBlocks, readPem, writePem } from '../machinery/pem.ts';
import { parseCertificate } from '../machinery/x509/certificate.ts';
import { parseRequest } from '../machinery/x509/request.ts';
import {
  alternativeNamesOf,
  CLIENT_AUTH,
  DIGITAL_SIGNATURE,
  type Issuer,
  KEY_CERT_SIGN,
  keyIdOf,
  SERVER_AUTH,
  type Template,
  writeCertificate,
  writeName,
} from '../machinery/x509/write.ts';

const YEAR_MS = 365 * 86_400_000;
const NOTHING = Buffer.alloc(0);

type Wish = Omit<Template, 'notBefore' | 'notAfter'> & { readonly notAfter?: Date };

async function generateKeys(): Promise<{ publicKey: Buffer; privateKey: KeyObject }> {
  const { publicKey, privateKey } = await promisify(generateKeyPair)('ec', { namedCurve: 'P-256' });
  return { publicKey: publicKey.export({ type: 'spki', format: 'der' }), privateKey };
}

const toPem = (key: KeyObject): string => key.export({ type: 'pkcs8', format: 'pem' }).toString();

export const generateKey = async (): Promise<string> => toPem((await generateKeys()).privateKey);

function certify({ notAfter = new Date(Date.now() + 10 * YEAR_MS), ...wish }: Wish, issuer: Issuer): string {
  // An hour early, for clocks that differ.
  const notBefore = new Date(Date.now() - 3_600_000);
  return writePem({ type: 'CERTIFICATE', bytes: writeCertificate({ ...wish, notBefore, notAfter }, issuer) });
}

export class Authority {
  private constructor(
    private readonly issuer: Issuer,
    readonly own: KeyPair,
  ) {}

  static async create(commonName: string): Promise<Authority> {
    const { publicKey, privateKey: key } = await generateKeys();
    const issuer = { name: writeName(commonName), keyId: keyIdOf(publicKey), key };
    const wish = { subject: issuer.name, publicKey, isAuthority: true, keyUsages: KEY_CERT_SIGN };
    return new Authority(issuer, { certificate: certify(wish, issuer), key: toPem(key) });
  }

  /** One that `create` made earlier. */
  static load(own: KeyPair): Authority {
    const { subject, subjectKeyId, key } = parseCertificate(certificateBlocks(own.certificate)[0] ?? NOTHING);
    if (key.type !== 'ECDSA') throw new StartError('keelson can sign only with a CA whose key is for ECDSA');
    const keyId = subjectKeyId ? Buffer.from(subjectKeyId, 'hex') : keyIdOf(key.der);
    return new Authority({ name: Buffer.from(subject.id, 'latin1'), keyId, key: createPrivateKey(own.key) }, own);
  }

  /** A certificate with the subject, key and alternative names of a request in PEM. Key usages are X.509's bits. */
  sign(pem: string, keyUsages: number, extendedUsages: readonly string[], notAfter: Date): string {
    const { subject, key, alternativeNames } = parseRequest(readPem(pem)[0]?.bytes ?? NOTHING);
    const asked = { subject: Buffer.from(subject.id, 'latin1'), publicKey: key.der, alternativeNames };
    return certify({ ...asked, keyUsages, extendedUsages, notAfter }, this.issuer);
  }

  /** `hosts` are DNS names and IP addresses. */
  serving(commonName: string, hosts: readonly string[]): Promise<KeyPair> {
    const alternativeNames = hosts.length > 0 ? alternativeNamesOf(hosts) : undefined;
    return this.issue({ subject: writeName(commonName), extendedUsages: [SERVER_AUTH], alternativeNames });
  }

  client(user: string, groups: readonly string[] = [], notAfter?: Date): Promise<KeyPair> {
    return this.issue({ subject: writeName(user, groups), extendedUsages: [CLIENT_AUTH], notAfter });
  }

  private async issue(wish: Omit<Wish, 'publicKey' | 'keyUsages'>): Promise<KeyPair> {
    const { publicKey, privateKey } = await generateKeys();
    const certificate = certify({ ...wish, publicKey, keyUsages: DIGITAL_SIGNATURE }, this.issuer);
    return { certificate, key: toPem(privateKey) };
  }
}
