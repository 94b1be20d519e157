import { isIP } from 'node:net';
import { boolean, duration, flagType, integer, ip, list, repeated, text } from './pflag.ts';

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

const seconds = integer(0, Number.MAX_SAFE_INTEGER);

/** kube-apiserver's flags, with their meanings there, and `--data-dir`. */
export const SERVER_FLAGS = {
  'data-dir': text('The folder of the embedded store. It is made if it does not exist.'),
  'etcd-servers': list('Not supported yet: use --data-dir.'),
  'etcd-compaction-interval': duration(
    'How long past versions of objects stay readable, at least. 0 limits them by size alone.',
    '5m0s',
  ),
  'event-ttl': duration('How long an Event is kept.', '1h0m0s'),

  'bind-address': ip('The address to listen on.', '0.0.0.0'),
  'secure-port': integer(1, 65535)('The port to serve HTTPS on.', '6443'),
  'advertise-address': ip('The address that clients are told. By default --bind-address.'),
  'tls-cert-file': text('The serving certificate in PEM, followed by any intermediates.'),
  'tls-private-key-file': text('The key of --tls-cert-file.'),

  'anonymous-auth': boolean(
    'Treat requests with no credential as system:anonymous. Off when the only authorizer is AlwaysAllow.',
    'true',
  ),
  'client-ca-file': text('The CAs whose client certificates name a user and groups.'),
  'enable-bootstrap-token-auth': boolean('Accept the bootstrap tokens that are Secrets in kube-system.', 'false'),
  'requestheader-client-ca-file': text('The CAs of front proxies, whose headers then name the user.'),
  'requestheader-allowed-names': list('The common names that a front proxy may have. Empty allows any.', ''),
  'requestheader-username-headers': list('The headers in which a front proxy names the user.', ''),
  'requestheader-uid-headers': list("The headers in which a front proxy gives the user's uid.", ''),
  'requestheader-group-headers': list("The headers in which a front proxy names the user's groups.", ''),
  'requestheader-extra-headers-prefix': list(
    'What the headers begin with in which a front proxy says more of the user.',
    '',
  ),
  'proxy-client-cert-file': text('The certificate that the server shows to aggregated API servers.'),
  'proxy-client-key-file': text('The key of --proxy-client-cert-file.'),
  'kubelet-client-certificate': text('The certificate that the server shows to kubelets.'),
  'kubelet-client-key': text('The key of --kubelet-client-certificate.'),
  'kubelet-certificate-authority': text("The CAs of kubelets' certificates. Without it they are not checked."),
  'kubelet-preferred-address-types': list(
    "The types of a node's addresses, best first. By default Hostname, InternalDNS, InternalIP, ExternalDNS, ExternalIP.",
  ),
  'api-audiences': list('The audiences for which a token is accepted here. By default the issuers.'),
  'service-account-issuer': repeated(
    'The issuer of service account tokens. If repeated, the first issues and all are accepted.',
  ),
  'service-account-signing-key-file': text('The private key that signs service account tokens.'),
  'service-account-key-file': repeated('Keys that verify service account tokens. By default --tls-private-key-file.'),
  'service-account-max-token-expiration': duration('The longest life that a token is given. 0 is no limit.', '0s'),
  'service-account-extend-token-expiration': boolean("Let pods' projected tokens live for a year.", 'true'),

  'authorization-mode': list('The authorizers, in order: AlwaysAllow, AlwaysDeny, Node, RBAC.', 'AlwaysAllow'),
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
