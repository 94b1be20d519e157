// A server that needs no set-up: its own PKI, loopback only, RBAC on.

import { createPrivateKey } from 'node:crypto';
import type { Options } from '../config/options.ts';
import { Authority, generateKey } from '../config/pki.ts';
import type { Source } from '../config/read-source.ts';
import type { KeyPair } from '../contracts/destination.ts';
import type { Settings } from '../contracts/environment.ts';
import { MASTERS } from '../contracts/user.ts';
import { joinHostPort } from '../machinery/host-port.ts';
import type { Logger } from '../observability/log.ts';

export const LOOPBACK = '127.0.0.1';

export const LOCAL_NAMES = ['localhost', LOOPBACK, '::1'];

/** By the names that kubeadm gives such files. */
export const PKI_FILES = [
  ...['ca.crt', 'ca.key', 'apiserver.crt', 'apiserver.key', 'admin.crt', 'admin.key', 'sa.key'],
  ...['front-proxy-ca.crt', 'front-proxy-ca.key', 'front-proxy-client.crt', 'front-proxy-client.key'],
] as const;

export type PkiFile = (typeof PKI_FILES)[number];

export const FRONT_PROXY = 'front-proxy-client';

export const LOCAL_ISSUER = 'https://kubernetes.default.svc.cluster.local';

/** With cluster IPs on loopback, a call to a Service never leaves this machine. */
export const LOCAL_SETTINGS = ['--allow-privileged', '--service-cluster-ip-range=127.96.0.0/16'];

export interface Pki {
  readonly files: Readonly<Record<PkiFile, string>>;
  readonly ca: Authority;
  readonly frontProxyCa: Authority;
}

/** `names` are for the serving certificate, beside those of loopback. */
export async function generatePki(names: readonly string[] = []): Promise<Pki> {
  const [ca, frontProxyCa] = await Promise.all([
    Authority.create('keelson-ca'),
    Authority.create('keelson-front-proxy-ca'),
  ]);
  const [apiserver, admin, frontProxy, accountKey] = await Promise.all([
    ca.serving('keelson', [...LOCAL_NAMES, ...names]),
    ca.client('admin', [MASTERS]),
    frontProxyCa.client(FRONT_PROXY),
    generateKey(),
  ]);
  const pairs = { ca: ca.own, apiserver, admin, 'front-proxy-ca': frontProxyCa.own, [FRONT_PROXY]: frontProxy };
  const files = Object.entries(pairs).flatMap(([name, { certificate, key }]) => [
    [`${name}.crt`, certificate],
    [`${name}.key`, key],
  ]);
  return { files: Object.fromEntries([...files, ['sa.key', accountKey]]), ca, frontProxyCa };
}

/** Always gives the same object for a file, so that each is parsed once. */
export function sourcesOf({ files }: Pki): (file: PkiFile) => Source {
  const sources = new Map(Object.entries(files).map(([file, text]) => [file, { text }]));
  return (file) => sources.get(file) as Source;
}

export interface LocalChoices {
  readonly log: Logger;
  readonly ports: readonly number[];
  readonly dataDir?: string;
  readonly settings: Settings;
  pki(file: PkiFile): Source;
}

export function localOptions({ log, ports, dataDir, settings, pki }: LocalChoices): Options {
  return {
    log,
    serving: { bindAddress: LOOPBACK, ports, certificate: pki('apiserver.crt'), key: pki('apiserver.key') },
    storage: { dataDir },
    authentication: {
      clientCa: pki('ca.crt'),
      frontProxy: {
        ca: pki('front-proxy-ca.crt'),
        allowedNames: [FRONT_PROXY],
        usernameHeaders: ['X-Remote-User'],
        uidHeaders: [],
        groupHeaders: ['X-Remote-Group'],
        extraPrefixes: ['X-Remote-Extra-'],
      },
      bootstrapTokens: false,
      serviceAccounts: {
        issuers: [LOCAL_ISSUER],
        signingKey: pki('sa.key'),
        verifyingKeys: [pki('sa.key')],
        extendsProjected: true,
      },
    },
    authorization: { modes: ['RBAC'] },
    admission: { enable: [], disable: [] },
    proxyClient: { certificate: pki('front-proxy-client.crt'), key: pki('front-proxy-client.key') },
    settings,
  };
}

/** fabric8 takes a key for RSA unless its header says otherwise. */
function withNamedAlgorithm(pem: string): string {
  const key = createPrivateKey(pem);
  return key.asymmetricKeyType === 'ec' ? key.export({ type: 'sec1', format: 'pem' }).toString() : pem;
}

/** A kubeconfig with its credentials inside, so that it can be moved. */
export function kubeconfigOf(
  port: number,
  ca: string,
  credential: KeyPair | { token: string },
  host = LOOPBACK,
  namespace = 'default',
): string {
  const base64 = (text: string): string => Buffer.from(text).toString('base64');
  const user =
    'token' in credential
      ? `token: ${credential.token}`
      : `client-certificate-data: ${base64(credential.certificate)}\n    client-key-data: ${base64(withNamedAlgorithm(credential.key))}`;
  return `apiVersion: v1
kind: Config
current-context: keelson
clusters:
- name: keelson
  cluster:
    server: https://${joinHostPort(host, port)}
    certificate-authority-data: ${base64(ca)}
users:
- name: keelson
  user:
    ${user}
contexts:
- name: keelson
  context:
    cluster: keelson
    user: keelson
    namespace: ${JSON.stringify(namespace)}
`;
}
