// Certificates and keys from their files.
import { createPrivateKey, createPublicKey, type KeyObject, X509Certificate } from 'node:crypto';
import { SigningKey } from '../authn/signing-keys.ts';
import { certificateBlocks, readPem, writePem } from '../machinery/pem.ts';
import { parseCertificate } from '../machinery/x509/certificate.ts';
import { Pool } from '../machinery/x509/pool.ts';
import type { Options } from './options.ts';
import type { Source } from './read-source.ts';
import { readSource, unusable } from './read-source.ts';

function blocksIn(pem: string): Buffer[] {
  const blocks = certificateBlocks(pem);
  if (blocks.length === 0) throw new Error('it holds no certificate in PEM');
  return blocks;
}

const chainIn = (pem: string): X509Certificate[] => blocksIn(pem).map((der) => new X509Certificate(der));

const authoritiesIn = (pem: string): Pool => new Pool(blocksIn(pem).map(parseCertificate));

export const pemOf = ({ certificates }: Pool): string =>
  certificates.map(({ der }) => writePem({ type: 'CERTIFICATE', bytes: der })).join('');

export const certificatesIn = (pem: string): string => pemOf(authoritiesIn(pem));

function privateKeyIn(pem: string): KeyObject {
  const block = readPem(pem).find(({ type }) => type.endsWith('PRIVATE KEY'));
  if (!block) throw new Error('it holds no private key in PEM');
  if (block.hasHeaders || block.type.includes('ENCRYPTED')) throw new Error('the key is protected by a passphrase');
  return createPrivateKey(writePem(block));
}

/** OpenSSL is slow to read PEM. A text never changes, so servers that are given the same one share what it holds. */
function onceForText<T>(read: (source: Source, what: string) => T): typeof read {
  const results = new WeakMap<Source, T>();
  return (source, what) => {
    const result = results.get(source) ?? read(source, what);
    if ('text' in source) results.set(source, result);
    return result;
  };
}

const readChain = onceForText((source, what) => readSource(source, what, chainIn));

export const readAuthorities = onceForText((source, what) => readSource(source, what, authoritiesIn));

export const readCertificates = (source: Source, what: string): string => pemOf(readAuthorities(source, what));

const readPrivateKey = onceForText((source, what) =>
  readSource(source, what, (pem) => {
    const parsed = privateKeyIn(pem);
    return { parsed, pem: parsed.export({ type: 'pkcs8', format: 'pem' }).toString() };
  }),
);

const readSigner = onceForText((source, what) => readSource(source, what, (pem) => new SigningKey(privateKeyIn(pem))));

const readPublicKeys = onceForText((source, what) =>
  readSource(source, what, (pem) => {
    const blocks = readPem(pem).filter(({ type }) => type === 'CERTIFICATE' || type.endsWith(' KEY'));
    if (blocks.length === 0) throw new Error('it holds no key in PEM');
    return blocks.map((block) => new SigningKey(createPublicKey(writePem(block))));
  }),
);

export function readKeyPair(
  sources: { certificate: Source; key: Source },
  what: string,
): { certificate: string; key: string } {
  const chain = readChain(sources.certificate, `the ${what} certificate`);
  const { parsed, pem: key } = readPrivateKey(sources.key, `the ${what} key`);
  if (!chain[0]?.checkPrivateKey(parsed))
    throw unusable(sources.key, `the ${what} key`, 'it is not the key of the certificate');
  const certificate = chain.join('');
  return { certificate, key };
}

/** What a client can trust the server by: the client CA if that has signed its certificate, or else its own chain. */
export function servingAuthority({ serving, authentication: { clientCa } }: Options): string {
  const chain = readChain(serving.certificate, 'the serving certificate');
  const issuers = (clientCa ? readChain(clientCa, 'the client CA') : []).filter((ca) =>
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

export const readSigningKey = (source: Source): SigningKey => readSigner(source, 'the service account signing key');

/** A file may hold several, each as a public key, a private key or a certificate. */
export const readVerifyingKeys = (source: Source): SigningKey[] => readPublicKeys(source, 'the service account keys');
