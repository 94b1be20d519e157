import { isIP } from 'node:net';
import type { NamedCertificate } from '../server/options.ts';
import { AUDIT_FLAGS } from './audit-flags.ts';
import { AUTHENTICATION_FLAGS } from './authentication-flags.ts';
import { AUTHORIZATION_FLAGS } from './authorization-flags.ts';
import { KUBELET_FLAGS } from './kubelet-flags.ts';
import { LOG_FLAGS } from './log-flags.ts';
import { boolean, choice, duration, flagType, integer, ip, list, text } from './pflag.ts';
import { RELEASE_FLAG } from './release-flag.ts';
import { STORAGE_FLAGS } from './storage-flags.ts';
import { TRAFFIC_FLAGS } from './traffic-flags.ts';

const portRange = flagType('portRange', (value) => {
  const [, from, sign, other] = /^\s*(\d+)(?:([-+])(\d+))?\s*$/.exec(value) ?? [];
  const first = Number(from);
  const last = sign === '+' ? first + Number(other) : Number(other ?? first);
  if (!(first >= 1 && first <= last && last <= 65535))
    throw new Error('it must be a range of ports such as 30000-32767');
  return { first, last };
});

const cidrs = flagType('cidrs', (value) => {
  const ranges = value.split(',').map((range) => range.trim());
  const families = ranges.map((range) => {
    const [, address = '', bits] = /^(.*)\/(\d+)$/.exec(range) ?? [];
    const family = isIP(address);
    if (!family || Number(bits) > (family === 4 ? 29 : 125))
      throw new Error('it must be a CIDR of at least 8 addresses, such as 10.96.0.0/12');
    return family;
  });
  if (new Set(families).size < families.length) throw new Error('it can have one range of each IP family');
  return ranges;
});

const namedCertificates = flagType<NamedCertificate[]>('namedCertKey', (value, earlier = []) => {
  const [, certificate, key, listed] = /^([^,:]+),([^,:]+)(?::(.+))?$/.exec(value.trim()) ?? [];
  if (!certificate || !key) throw new Error('it must be CERTIFICATE,KEY or CERTIFICATE,KEY:NAME,NAME');
  const names = listed?.split(',').map((name) => name.trim()) ?? [];
  if (names.some((name) => isIP(name))) throw new Error('a certificate cannot be chosen by IP address');
  return [...earlier, { certificate: { path: certificate.trim() }, key: { path: key.trim() }, names }];
});

const seconds = integer(0, Number.MAX_SAFE_INTEGER);

/** kube-apiserver's flags, with their meanings there, and `--data-dir`. */
export const SERVER_FLAGS = {
  ...RELEASE_FLAG,
  ...STORAGE_FLAGS,
  'event-ttl': duration('How long an Event is kept.', '1h0m0s'),

  'bind-address': ip('The address to listen on.', '0.0.0.0'),
  'secure-port': integer(1, 65535)('The port to serve HTTPS on.', '6443'),
  'advertise-address': ip('The address that clients are told. By default --bind-address.'),
  'tls-cert-file': text('The serving certificate in PEM, followed by any intermediates.'),
  'tls-private-key-file': text('The key of --tls-cert-file.'),
  'tls-sni-cert-key': namedCertificates(
    'A certificate for some host names, as CERTIFICATE,KEY[:NAME,...]. By default its own names.',
  ),
  'tls-min-version': choice(
    'VersionTLS10',
    'VersionTLS11',
    'VersionTLS12',
    'VersionTLS13',
  )('The oldest TLS to accept. Nothing older than 1.2 ever is.', 'VersionTLS12'),

  ...AUTHENTICATION_FLAGS,
  ...AUDIT_FLAGS,

  'proxy-client-cert-file': text('The certificate that the server shows to aggregated API servers.'),
  'proxy-client-key-file': text('The key of --proxy-client-cert-file.'),
  ...KUBELET_FLAGS,
  ...TRAFFIC_FLAGS,
  ...LOG_FLAGS,

  ...AUTHORIZATION_FLAGS,

  'enable-admission-plugins': list('Admission plugins to run besides the default ones.', ''),
  'disable-admission-plugins': list('Default admission plugins not to run.', ''),
  'admission-control-config-file': text('The settings of admission plugins, as an AdmissionConfiguration.'),
  'allow-privileged': boolean('Allow privileged containers.', 'false'),
  'default-not-ready-toleration-seconds': seconds(
    'How long a pod that does not say stays on a node that is not ready.',
    '300',
  ),
  'default-unreachable-toleration-seconds': seconds(
    'How long a pod that does not say stays on a node that is unreachable.',
    '300',
  ),
  'service-cluster-ip-range': cidrs('The range of cluster IPs, or one of each IP family.', '10.0.0.0/24'),
  'service-node-port-range': portRange('The range of node ports.', '30000-32767'),
};
