// Certificates for a server that has been given none. Loaded on demand, since the library is slow to load.

import { KeyObject, randomBytes, webcrypto } from 'node:crypto';
import * as x509 from '@peculiar/x509';
import type { KeyPair } from '../contracts/destination.ts';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const YEAR_MS = 365 * 86_400_000;

const generateKeys = (): Promise<webcrypto.CryptoKeyPair> =>
  webcrypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
const toPem = (key: webcrypto.CryptoKey): string =>
  KeyObject.from(key).export({ type: 'pkcs8', format: 'pem' }).toString();

export const generateKey = async (): Promise<string> => toPem((await generateKeys()).privateKey);

interface Issuer {
  readonly name: x509.Name;
  readonly keys: webcrypto.CryptoKeyPair;
}

async function issue(
  subject: x509.Name,
  keys: webcrypto.CryptoKeyPair,
  issuer: Issuer,
  extensions: x509.Extension[],
  notAfter = new Date(Date.now() + 10 * YEAR_MS),
): Promise<KeyPair> {
  const certificate = await x509.X509CertificateGenerator.create({
    serialNumber: `01${randomBytes(15).toString('hex')}`,
    subject,
    issuer: issuer.name,
    // An hour early, for clocks that differ.
    notBefore: new Date(Date.now() - 3_600_000),
    notAfter,
    publicKey: keys.publicKey,
    signingKey: issuer.keys.privateKey,
    signingAlgorithm: ALGORITHM,
    extensions: [
      ...extensions,
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
      await x509.AuthorityKeyIdentifierExtension.create(issuer.keys.publicKey),
    ],
  });
  return { certificate: `${certificate.toString('pem')}\n`, key: toPem(keys.privateKey) };
}

const nameOf = (commonName: string, organizations: readonly string[] = []): x509.Name =>
  new x509.Name([
    ...organizations.map((each) => ({ O: [{ utf8String: each }] })),
    { CN: [{ utf8String: commonName }] },
  ]);

const leafExtensions = (usage: x509.ExtendedKeyUsage): x509.Extension[] => [
  new x509.BasicConstraintsExtension(false, undefined, true),
  new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
  new x509.ExtendedKeyUsageExtension([usage]),
];

export class Authority {
  private constructor(
    private readonly issuer: Issuer,
    readonly own: KeyPair,
  ) {}

  static async create(commonName: string): Promise<Authority> {
    const issuer = { name: nameOf(commonName), keys: await generateKeys() };
    const extensions = [
      new x509.BasicConstraintsExtension(true, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
    ];
    return new Authority(issuer, await issue(issuer.name, issuer.keys, issuer, extensions));
  }

  /** `hosts` are DNS names and IP addresses. */
  async serving(commonName: string, hosts: readonly string[]): Promise<KeyPair> {
    const names = new x509.SubjectAlternativeNameExtension(
      hosts.map((value) => ({ type: /^[\d.]+$|:/.test(value) ? 'ip' : 'dns', value })),
    );
    return issue(nameOf(commonName), await generateKeys(), this.issuer, [
      ...leafExtensions(x509.ExtendedKeyUsage.serverAuth),
      names,
    ]);
  }

  async client(user: string, groups: readonly string[] = [], notAfter?: Date): Promise<KeyPair> {
    return issue(
      nameOf(user, groups),
      await generateKeys(),
      this.issuer,
      leafExtensions(x509.ExtendedKeyUsage.clientAuth),
      notAfter,
    );
  }
}
