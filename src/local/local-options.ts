import { readCertificates, servingAuthority } from '../config/credentials.ts';
import { optionsFromFlags, type ServerFlags } from '../config/flags/flag-options.ts';
import { parseFlags, splitFlags } from '../config/flags/pflag.ts';
import { SERVER_FLAGS } from '../config/flags/server-flags.ts';
import type { Options } from '../config/options.ts';
import type { Source } from '../config/read-source.ts';
import type { Logger } from '../observability/log.ts';
import { FRONT_PROXY, LOCAL_ISSUER, LOCAL_SETTINGS, LOOPBACK, type PkiFile } from './local-cluster.ts';

/** Stands in a flag for one of the server's own files, which may be in memory. No file's name has this character. */
const OWN = '\0';
const own = (file: PkiFile): string => `${OWN}${file}`;

/** Each group holds unless the user gives a flag that is in it, or one in `unless`. */
const DEFAULTS: readonly { flags: Record<string, string>; unless?: string[] }[] = [
  { flags: { 'bind-address': LOOPBACK } },
  { flags: { housekeeping: 'true' } },
  {
    flags: { 'tls-cert-file': own('apiserver.crt'), 'tls-private-key-file': own('apiserver.key') },
    unless: ['cert-dir'],
  },
  { flags: { 'authorization-mode': 'RBAC' }, unless: ['authorization-config'] },
  { flags: { 'service-account-issuer': LOCAL_ISSUER } },
  { flags: { 'service-account-signing-key-file': own('sa.key') } },
  { flags: { 'requestheader-client-ca-file': own('front-proxy-ca.crt') } },
  { flags: { 'requestheader-allowed-names': FRONT_PROXY }, unless: ['requestheader-client-ca-file'] },
  { flags: { 'requestheader-username-headers': 'X-Remote-User' } },
  { flags: { 'requestheader-group-headers': 'X-Remote-Group' } },
  { flags: { 'requestheader-extra-headers-prefix': 'X-Remote-Extra-' } },
  {
    flags: {
      'proxy-client-cert-file': own('front-proxy-client.crt'),
      'proxy-client-key-file': own('front-proxy-client.key'),
    },
  },
];

const namesIn = (args: readonly string[]): Set<string> => new Set(splitFlags(SERVER_FLAGS, args).map(([name]) => name));

/** The options of `keelson up` and the test kit, with the server's flags in `args` over them. */
export function optionsOver(
  args: readonly string[],
  pki: (file: PkiFile) => Source,
  loggerFor: (flags: ServerFlags) => Logger,
  /** Tried in turn, unless a flag names one. */
  ports: readonly number[] = [0],
): Options {
  const given = namesIn(args);
  const defaults = DEFAULTS.flatMap(({ flags, unless = [] }) =>
    [...Object.keys(flags), ...unless].some((name) => given.has(name)) ? [] : Object.entries(flags),
  );
  const flags = parseFlags(SERVER_FLAGS, [
    ...LOCAL_SETTINGS,
    ...defaults.map(([name, value]) => `--${name}=${value}`),
    ...args,
  ]);
  const options = optionsFromFlags(flags, loggerFor(flags), { mayBeInMemory: true });

  const load = (source: Source): Source =>
    'path' in source && source.path.startsWith(OWN) ? pki(source.path.slice(1) as PkiFile) : source;
  const { serving, authentication, proxyClient } = options;
  const { clientCa, frontProxy, serviceAccounts } = authentication;
  const signingKey = load(serviceAccounts.signingKey);
  return {
    ...options,
    serving: {
      ...serving,
      ports: given.has('secure-port') ? serving.ports : ports,
      certificate: load(serving.certificate),
      key: load(serving.key),
    },
    // Its own kubeconfigs must work, whichever other CAs and keys are trusted.
    authentication: {
      ...authentication,
      clientCa: clientCa
        ? { text: readCertificates(pki('ca.crt'), 'the CA') + readCertificates(clientCa, 'the client CA') }
        : pki('ca.crt'),
      frontProxy: frontProxy && { ...frontProxy, ca: load(frontProxy.ca) },
      serviceAccounts: {
        ...serviceAccounts,
        signingKey,
        verifyingKeys: [signingKey, ...(given.has('service-account-key-file') ? serviceAccounts.verifyingKeys : [])],
      },
    },
    proxyClient: proxyClient && { certificate: load(proxyClient.certificate), key: load(proxyClient.key) },
  };
}

/** Where a client on this machine finds a server that was started from `optionsOver`, and what it trusts it by. */
export function whereToFind(options: Options): { host: string; ca: string } {
  const { bindAddress } = options.serving;
  return {
    host: bindAddress === '0.0.0.0' || bindAddress === '::' ? LOOPBACK : bindAddress,
    ca: servingAuthority(options),
  };
}
