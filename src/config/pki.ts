// Certificates for a server that has been given none. Loaded on demand, since the library is slow to load.

import { createPrivateKey, KeyObject, randomBytes, webcrypto } from 'node:crypto';
import * as x509 from '@peculiar/x509';
import type { KeyPair } from '../contracts/destination.ts';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const YEAR_MS = 365 * 86_400_000;

const generateKeys = (): Promise<webcrypto.CryptoKeyPair> =>
  webcrypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
const toPem = (key: webcrypto.CryptoKey): string =>
  KeyObject.from(key).export({ type: 'pkcs8', format: 'pem' }).toString();

export const generateKey = async (): Promise<string> => toPem((await generateKeys()).privateKey);

/** The library takes only instances of the global Date, which a test may have replaced. */
const forLibrary = (time: number): Date => new globalThis.Date(time);

interface Issuer {
  readonly name: x509.Name;
  readonly keys: webcrypto.CryptoKeyPair;
}

async function certify(
  subject: x509.Name,
  publicKey: webcrypto.CryptoKey | x509.PublicKey,
  issuer: Issuer,
  extensions: x509.Extension[],
  notAfter = new Date(Date.now() + 10 * YEAR_MS),
): Promise<string> {
  const certificate = await x509.X509CertificateGenerator.create({
    serialNumber: `01${randomBytes(15).toString('hex')}`,
    subject,
    issuer: issuer.name,
    // An hour early, for clocks that differ.
    notBefore: forLibrary(Date.now() - 3_600_000),
    notAfter: forLibrary(notAfter.getTime()),
    publicKey,
    signingKey: issuer.keys.privateKey,
    signingAlgorithm: ALGORITHM,
    extensions: [
      ...extensions,
      await x509.SubjectKeyIdentifierExtension.create(publicKey),
      await x509.AuthorityKeyIdentifierExtension.create(issuer.keys.publicKey),
    ],
  });
  return `${certificate.toString('pem')}\n`;
}

async function issue(
  subject: x509.Name,
  keys: webcrypto.CryptoKeyPair,
  issuer: Issuer,
  extensions: x509.Extension[],
  notAfter?: Date,
): Promise<KeyPair> {
  return {
    certificate: await certify(subject, keys.publicKey, issuer, extensions, notAfter),
    key: toPem(keys.privateKey),
  };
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

  /** One that `create` made earlier. */
  static async load(own: KeyPair): Promise<Authority> {
    const { subjectName, publicKey } = new x509.X509Certificate(own.certificate);
    const der = createPrivateKey(own.key).export({ type: 'pkcs8', format: 'der' });
    const keys = {
      privateKey: await webcrypto.subtle.importKey('pkcs8', der, ALGORITHM, false, ['sign']),
      publicKey: await webcrypto.subtle.importKey('spki', publicKey.rawData, ALGORITHM, true, ['verify']),
    };
    return new Authority({ name: subjectName, keys }, own);
  }

  /** A certificate with the subject, key and alternative names of a request in PEM. Key usages are X.509's bits. */
  sign(pem: string, keyUsages: number, extendedUsages: readonly string[], notAfter: Date): Promise<string> {
    const request = new x509.Pkcs10CertificateRequest(pem);
    const extensions = [
      new x509.BasicConstraintsExtension(false, undefined, true),
      ...(keyUsages ? [new x509.KeyUsagesExtension(keyUsages, true)] : []),
      new x509.ExtendedKeyUsageExtension([...extendedUsages]),
      ...request.extensions.filter((each) => each instanceof x509.SubjectAlternativeNameExtension),
    ];
    return certify(request.subjectName, request.publicKey, this.issuer, extensions, notAfter);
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
