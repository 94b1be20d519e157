// Certificates and keys from their files.
import { createPrivateKey, createPublicKey, type KeyObject, X509Certificate } from 'node:crypto';
import { SigningKey } from '../authn/signing-keys.ts';
import { pemBlocks, readPem } from '../machinery/pem.ts';
import type { Options, Source } from './options.ts';
import { readSource } from './read-source.ts';

export function certificatesIn(pem: string): string {
  const blocks = pemBlocks(pem, 'CERTIFICATE');
  if (blocks.length === 0) throw new Error('it holds no certificate in PEM');
  return blocks.map((block) => new X509Certificate(block).toString()).join('');
}

function privateKeyIn(pem: string): KeyObject {
  const block = readPem(pem).find(({ type }) => type.endsWith('PRIVATE KEY'));
  if (!block) throw new Error('it holds no private key in PEM');
  if (block.text.includes('ENCRYPTED')) throw new Error('the key is protected by a passphrase');
  return createPrivateKey(block.text);
}

export const readCertificates = (source: Source, what: string): string => readSource(source, what, certificatesIn);

export function readKeyPair(
  sources: { certificate: Source; key: Source },
  what: string,
): { certificate: string; key: string } {
  const certificate = readCertificates(sources.certificate, `the ${what} certificate`);
  const key = readSource(sources.key, `the ${what} key`, (pem) => {
    const parsed = privateKeyIn(pem);
    if (!new X509Certificate(certificate).checkPrivateKey(parsed))
      throw new Error('it is not the key of the certificate');
    return parsed.export({ type: 'pkcs8', format: 'pem' }).toString();
  });
  return { certificate, key };
}

/** What a client can trust the server by: the client CA if that has signed its certificate, or else its own chain. */
export function servingAuthority({ serving, authentication: { clientCa } }: Options): string {
  const read = (source: Source, what: string): X509Certificate[] =>
    pemBlocks(readCertificates(source, what), 'CERTIFICATE').map((block) => new X509Certificate(block));
  const chain = read(serving.certificate, 'the serving certificate');
  const issuers = (clientCa ? read(clientCa, 'the client CA') : []).filter((ca) =>
    chain.some((each) => each.verify(ca.publicKey)),
  );
  return (issuers.length > 0 ? issuers : chain).join('');
}

export function trustedClients({ clientCa, frontProxy }: Options['authentication']): Record<string, string> {
  return {
    ...(clientCa && { 'client-ca-file': readCertificates(clientCa, 'the client CA') }),
    ...(frontProxy && {
      'requestheader-client-ca-file': readCertificates(frontProxy.ca, "the front proxy's CA"),
      'requestheader-allowed-names': JSON.stringify(frontProxy.allowedNames),
      'requestheader-username-headers': JSON.stringify(frontProxy.usernameHeaders),
      'requestheader-group-headers': JSON.stringify(frontProxy.groupHeaders),
      'requestheader-extra-headers-prefix': JSON.stringify(frontProxy.extraPrefixes),
      ...(frontProxy.uidHeaders.length > 0 && { 'requestheader-uid-headers': JSON.stringify(frontProxy.uidHeaders) }),
    }),
  };
}

export const readSigningKey = (source: Source): SigningKey =>
  readSource(source, 'the service account signing key', (pem) => new SigningKey(privateKeyIn(pem)));

/** A file may hold several, each as a public key, a private key or a certificate. */
export function readVerifyingKeys(source: Source): SigningKey[] {
  return readSource(source, 'the service account keys', (pem) => {
    const blocks = readPem(pem).filter(({ type }) => type === 'CERTIFICATE' || type.endsWith(' KEY'));
    if (blocks.length === 0) throw new Error('it holds no key in PEM');
    return blocks.map(({ text }) => new SigningKey(createPublicKey(text)));
  });
}
