import { readCertificates } from '../config/credentials.ts';
import { optionsFromFlags } from '../config/flags/flag-options.ts';
import { parseFlags } from '../config/flags/pflag.ts';
import { SERVER_FLAGS } from '../config/flags/server-flags.ts';
import type { Options } from '../config/options.ts';
import type { Source } from '../config/read-source.ts';
import { FRONT_PROXY, LOCAL_ISSUER, LOCAL_SETTINGS, LOOPBACK, type PkiFile } from '../local/local-cluster.ts';
import { jsonLogger, silentLogger, textLogger } from '../observability/log.ts';
import type { StartOptions } from './api.ts';
import type { SharedPki } from './shared-setup.ts';

/** Stands for a path in a flag, where the text is in memory. No file's name has this character. */
const IN_MEMORY = '\0';
const own = (file: PkiFile): string => `${IN_MEMORY}${file}`;

/** Each group holds unless the user gives a flag that is in it, or one in `unless`. */
const DEFAULTS: readonly { flags: Record<string, string>; unless?: string[] }[] = [
  { flags: { 'bind-address': LOOPBACK } },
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

function namesIn(args: readonly string[]): Set<string> {
  const table = Object.entries(SERVER_FLAGS).map(([name, flag]) => [name, { ...flag, default: undefined }]);
  return new Set(Object.keys(parseFlags(Object.fromEntries(table), args)));
}

/** What `keelson up` would be, in memory, with the user's flags over it. */
export function kitOptions(
  { flags: args = [], release, housekeeping = true, log }: StartOptions,
  { files, sources }: SharedPki,
): Options {
  const given = namesIn(args);
  const defaults = DEFAULTS.flatMap(({ flags, unless = [] }) =>
    [...Object.keys(flags), ...unless].some((name) => given.has(name)) ? [] : Object.entries(flags),
  );
  const flags = parseFlags(SERVER_FLAGS, [
    ...LOCAL_SETTINGS,
    ...defaults.map(([name, value]) => `--${name}=${value}`),
    ...(release === undefined ? [] : [`--emulated-version=${release}`]),
    `--housekeeping=${housekeeping}`,
    ...args,
  ]);
  const loggerOf = flags['logging-format'] === 'json' ? jsonLogger : textLogger;
  const logger = log ? loggerOf((line) => log(line.trimEnd()), { verbosity: flags.v }) : silentLogger;
  const options = optionsFromFlags(flags, logger, { mayBeInMemory: true });

  const load = (source: Source): Source =>
    ('path' in source && source.path.startsWith(IN_MEMORY) && sources.get(source.path.slice(1))) || source;
  const { serving, authentication, proxyClient } = options;
  const { clientCa, frontProxy, serviceAccounts } = authentication;
  const signingKey = load(serviceAccounts.signingKey);
  return {
    ...options,
    serving: {
      ...serving,
      ports: given.has('secure-port') ? serving.ports : [0],
      certificate: load(serving.certificate),
      key: load(serving.key),
    },
    // The kit's kubeconfigs must work, whichever other CAs and keys are trusted.
    authentication: {
      ...authentication,
      clientCa: clientCa
        ? { text: files['ca.crt'] + readCertificates(clientCa, 'the client CA') }
        : sources.get('ca.crt'),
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
