import { isIP } from 'node:net';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { createSecureContext, getCiphers } from 'node:tls';
import { StartError } from '../../machinery/errors/start-error.ts';
import type { NamedCertificate, Options } from '../options.ts';
import { TLS13_SUITES } from '../serving-tls.ts';
import {
  boolean,
  choice,
  duration,
  type FlagValues,
  flagType,
  integer,
  ip,
  list,
  noEffect,
  optionalKeyPair,
  refused,
  text,
} from './pflag.ts';

const namedCertificates = flagType<NamedCertificate[]>('namedCertKey', (value, earlier = []) => {
  const [, certificate, key, listed] = /^([^,:]+),([^,:]+)(?::(.+))?$/.exec(value.trim()) ?? [];
  if (!certificate || !key) throw new Error('it must be CERTIFICATE,KEY or CERTIFICATE,KEY:NAME,NAME');
  const names = listed?.split(',').map((name) => name.trim()) ?? [];
  if (names.some((name) => isIP(name))) throw new Error('a certificate cannot be chosen by IP address');
  return [...earlier, { certificate: { path: certificate.trim() }, key: { path: key.trim() }, names }];
});

export const SERVING_FLAGS = {
  'bind-address': ip('The address to listen on.', '0.0.0.0'),
  'secure-port': integer(1, 65535)('The port to serve HTTPS on.', '6443'),
  'advertise-address': ip(
    "The address in the kubernetes Endpoints. By default --bind-address, or the machine's first.",
  ),
  'external-hostname': text('The host in the URLs that discovery gives. By default --advertise-address.'),
  'tls-cert-file': text('The serving certificate in PEM, followed by any intermediates.'),
  'tls-private-key-file': text('The key of --tls-cert-file.'),
  'cert-dir': text(
    'Without --tls-cert-file, the folder of a self-signed certificate, which is made if need be.',
    '/var/run/kubernetes',
  ),
  'tls-sni-cert-key': namedCertificates(
    'A certificate for some host names, as CERTIFICATE,KEY[:NAME,...]. By default its own names.',
  ),
  'tls-min-version': choice(
    'VersionTLS10',
    'VersionTLS11',
    'VersionTLS12',
    'VersionTLS13',
  )('The oldest TLS to accept. Nothing older than 1.2 ever is.', 'VersionTLS12'),
  'tls-cipher-suites': list(
    'The cipher suites for TLS 1.2, by their IANA names. Those with RC4 or 3DES are never used.',
  ),
  'tls-curve-preferences': list(
    'The groups for key exchange, by their IANA numbers, such as 29,23. One that this Node lacks is never used.',
  ),
  'disable-http2-serving': boolean('Serve HTTP/1.1 alone.', 'false'),
  'permit-address-sharing': noEffect(boolean, 'Node always sets SO_REUSEADDR'),
  'permit-port-sharing': refused(boolean, 'Node 20 cannot set SO_REUSEPORT', 'false'),
  'shutdown-delay-duration': duration('How long the server goes on serving after SIGTERM, while /readyz fails.', '0s'),
  'shutdown-watch-termination-grace-period': duration(
    'The time over which a shutdown may spread the ends of watches.',
    '0s',
  ),
  'livez-grace-period': noEffect(duration, 'the port opens only once the start is over'),
};

/** In OpenSSL's names. As in Go, those of TLS 1.3 cannot be chosen. */
function ciphersOf(suites: readonly string[]): string {
  const chosen = suites
    .filter((suite) => !TLS13_SUITES.includes(suite) && !/^TLS_\w+_WITH_(?:RC4|3DES)_/.test(suite))
    .map((suite) => {
      const name = suite
        .replace(/^TLS_(?:RSA_)?|WITH_|CBC_|(?<=POLY1305)_SHA256/g, '')
        .replace('AES_', 'AES')
        .replaceAll('_', '-');
      if (suite.startsWith('TLS_') && getCiphers().includes(name.toLowerCase())) return name;
      throw new StartError(`--tls-cipher-suites has ${JSON.stringify(suite)}, which is not a known cipher suite`);
    });
  return [...TLS13_SUITES, ...chosen].join(':');
}

const CURVES: ReadonlyMap<string, string> = new Map([
  ['4588', 'X25519MLKEM768'],
  ['4587', 'SecP256r1MLKEM768'],
  ['4589', 'SecP384r1MLKEM1024'],
  ['29', 'X25519'],
  ['23', 'P-256'],
  ['24', 'P-384'],
  ['25', 'P-521'],
]);

function isAvailable(ecdhCurve: string): boolean {
  try {
    return Boolean(createSecureContext({ ecdhCurve }));
  } catch {
    return false;
  }
}

/** As in Go, the order in which they are given does not count. */
function curvesOf(numbers: readonly string[]): string {
  const unknown = numbers.find((number) => !CURVES.has(number));
  if (unknown !== undefined)
    throw new StartError(
      `--tls-curve-preferences has ${JSON.stringify(unknown)}, which is none of ${[...CURVES.keys()].join(', ')}`,
    );
  const usable = [...CURVES].filter(([number, name]) => numbers.includes(number) && isAvailable(name));
  if (usable.length === 0) throw new StartError('--tls-curve-preferences has no group that this version of Node has');
  return usable.map(([, name]) => name).join(':');
}

function addressOfMachine(bindAddress: string): string {
  if (bindAddress !== '0.0.0.0' && bindAddress !== '::') return bindAddress;
  const usable = Object.values(networkInterfaces())
    .flatMap((addresses) => addresses ?? [])
    .filter(({ internal, address }) => !internal && !/^(?:fe80:|169\.254\.)/.test(address));
  return (usable.find(({ family }) => family === 'IPv4') ?? usable[0])?.address ?? '127.0.0.1';
}

export function servingFromFlags(flags: FlagValues<typeof SERVING_FLAGS>): Options['serving'] {
  const given = optionalKeyPair(flags, 'tls-cert-file', 'tls-private-key-file');
  if (!given && flags['tls-private-key-file'])
    throw new StartError('--tls-cert-file is required with --tls-private-key-file');
  const inFolder = (name: string): { path: string } => ({ path: join(flags['cert-dir'], name) });
  const { 'tls-cipher-suites': suites, 'tls-curve-preferences': curves } = flags;
  return {
    ...(given ?? { certificate: inFolder('apiserver.crt'), key: inFolder('apiserver.key'), isSelfSigned: true }),
    bindAddress: flags['bind-address'],
    ports: [flags['secure-port']],
    advertiseAddress: flags['advertise-address'] ?? addressOfMachine(flags['bind-address']),
    externalHost: flags['external-hostname'] || undefined,
    named: flags['tls-sni-cert-key'],
    minVersion: flags['tls-min-version'] === 'VersionTLS13' ? 'TLSv1.3' : 'TLSv1.2',
    ciphers: suites?.length ? ciphersOf(suites) : undefined,
    curves: curves?.length ? curvesOf(curves) : undefined,
    isHttp1Only: flags['disable-http2-serving'],
    shutdownDelayMs: flags['shutdown-delay-duration'],
    watchGraceMs: flags['shutdown-watch-termination-grace-period'],
  };
}
