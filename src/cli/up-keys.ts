// The keys and certificates of `keelson up`, which it makes once and renews by itself.
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { isIP } from 'node:net';
import { join } from 'node:path';
import { readKeyPair } from '../config/credentials.ts';
import { Authority } from '../config/pki.ts';
import type { Source } from '../config/read-source.ts';
import type { KeyPair } from '../contracts/destination.ts';
import { MASTERS } from '../contracts/user.ts';
import { FRONT_PROXY, generatePki, LOCAL_NAMES, type PkiFile, sourcesOf } from '../local/local-cluster.ts';
import { replaceFile } from './replace-file.ts';

const RENEWAL_MS = 30 * 86_400_000;

export interface Keys {
  sourceOf(file: PkiFile): Source;
  authority(): Promise<Authority>;
}

/** The folder appears whole or not at all, however this is interrupted. */
async function makeFolder(folder: string, names: readonly string[]): Promise<void> {
  const { files } = await generatePki(names);
  const draft = await mkdtemp(`${folder}-`);
  await Promise.all(
    Object.entries(files).map(([name, pem]) => writeFile(join(draft, name), pem, { mode: 0o600, flush: true })),
  );
  await rename(draft, folder).catch(async (error: unknown) => {
    await rm(draft, { recursive: true });
    if (!existsSync(folder)) throw error;
  });
}

/** Absent for files that cannot be read. They are left alone, and the start then says what is wrong with them. */
function inspect(folder: string, name: string): { certificate: X509Certificate; isDue: boolean } | undefined {
  try {
    const certificate = new X509Certificate(readFileSync(join(folder, `${name}.crt`)));
    const isInDate =
      Date.parse(certificate.validFrom) <= Date.now() && Date.parse(certificate.validTo) > Date.now() + RENEWAL_MS;
    // A renewal that was interrupted leaves a key that is not the certificate's.
    return {
      certificate,
      isDue: !isInDate || !certificate.checkPrivateKey(createPrivateKey(readFileSync(join(folder, `${name}.key`)))),
    };
  } catch {
    return undefined;
  }
}

const hostsIn = ({ subjectAltName = '' }: X509Certificate): string[] =>
  subjectAltName.split(', ').flatMap((each) => /^(?:DNS|IP Address):(.*)/.exec(each)?.[1] ?? []);
const covers = (certificate: X509Certificate, name: string): boolean =>
  isIP(name) ? certificate.checkIP(name) !== undefined : hostsIn(certificate).includes(name);

function load(folder: string, name: string): Authority {
  const files = { certificate: { path: join(folder, `${name}.crt`) }, key: { path: join(folder, `${name}.key`) } };
  return Authority.load(readKeyPair(files, 'CA'));
}

async function renew(folder: string, names: readonly string[]): Promise<void> {
  async function save(name: string, { certificate, key }: KeyPair): Promise<void> {
    await replaceFile(join(folder, `${name}.key`), key);
    await replaceFile(join(folder, `${name}.crt`), certificate);
  }
  const authorities = new Map(['ca', 'front-proxy-ca'].map((name) => [name, inspect(folder, name)]));
  for (const [name, found] of authorities) {
    const { certificate, isDue } = found ?? {};
    if (!isDue || certificate?.subject !== `CN=keelson-${name}`) continue;
    await save(name, (await Authority.create(`keelson-${name}`)).own);
    authorities.set(name, inspect(folder, name));
  }
  const leaves: [name: string, issuer: string, issue: (ca: Authority, old: X509Certificate) => Promise<KeyPair>][] = [
    [
      'apiserver',
      'ca',
      (ca, old) =>
        ca.serving('keelson', [
          ...new Set([...LOCAL_NAMES, ...hostsIn(old).filter((host) => isIP(host) !== 6), ...names]),
        ]),
    ],
    ['admin', 'ca', (ca) => ca.client('admin', [MASTERS])],
    [FRONT_PROXY, 'front-proxy-ca', (ca) => ca.client(FRONT_PROXY)],
  ];
  for (const [name, issuer, issue] of leaves) {
    const [leaf, ca] = [inspect(folder, name), authorities.get(issuer)];
    // One that the user has put here is the user's to renew.
    if (!leaf || !ca || leaf.certificate.issuer !== `CN=keelson-${issuer}`) continue;
    const lacksName = name === 'apiserver' && !names.every((each) => covers(leaf.certificate, each));
    if (leaf.isDue || lacksName || !leaf.certificate.verify(ca.certificate.publicKey))
      await save(name, await issue(load(folder, issuer), leaf.certificate));
  }
}

/** `names` are for the serving certificate. With `inMemory`, a folder that does not exist is not made. */
export async function openKeys(folder: string, names: readonly string[], inMemory: boolean): Promise<Keys> {
  if (existsSync(folder)) await renew(folder, names);
  else if (!inMemory) await makeFolder(folder, names);
  else {
    const pki = await generatePki(names);
    return { sourceOf: sourcesOf(pki), authority: async () => pki.ca };
  }
  let authority: Authority | undefined;
  return {
    sourceOf: (file) => ({ path: join(folder, file) }),
    authority: async () => (authority ??= load(folder, 'ca')),
  };
}
