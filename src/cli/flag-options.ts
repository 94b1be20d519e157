import { StartError } from '../machinery/errors/start-error.ts';
import type { Logger } from '../observability/log.ts';
import type { Options, Source } from '../server/options.ts';
import { auditFromFlags } from './audit-flags.ts';
import { authenticationFromFlags } from './authentication-flags.ts';
import { authorizationFromFlags } from './authorization-flags.ts';
import { type FlagValues, optionalFile, required } from './pflag.ts';
import type { SERVER_FLAGS } from './server-flags.ts';

export type ServerFlags = FlagValues<typeof SERVER_FLAGS>;

type FileFlag = `proxy-client-${'cert' | 'key'}-file` | `kubelet-client-${'certificate' | 'key'}`;

/** Throws a StartError for flags that do not go together. */
export function optionsFromFlags(flags: ServerFlags, log: Logger): Options {
  const file = (path: string): Source => ({ path });
  function keyPair(certificateFlag: FileFlag, keyFlag: FileFlag): Options['proxyClient'] {
    const path = flags[certificateFlag];
    return path
      ? { certificate: file(path), key: file(required(flags, keyFlag, ` with --${certificateFlag}`)) }
      : undefined;
  }

  if (flags['etcd-servers']?.length) throw new StartError('--etcd-servers is not supported yet: use --data-dir');
  const dataDir = required(flags, 'data-dir');
  const key = file(required(flags, 'tls-private-key-file'));
  return {
    log,
    serving: {
      bindAddress: flags['bind-address'],
      ports: [flags['secure-port']],
      advertiseAddress: flags['advertise-address'],
      certificate: file(required(flags, 'tls-cert-file')),
      key,
      named: flags['tls-sni-cert-key'],
      minVersion: flags['tls-min-version'] === 'VersionTLS13' ? 'TLSv1.3' : 'TLSv1.2',
    },
    storage: { dataDir, compactionIntervalMs: flags['etcd-compaction-interval'] },
    authentication: authenticationFromFlags(flags, key),
    authorization: authorizationFromFlags(flags),
    admission: {
      enable: flags['enable-admission-plugins'],
      disable: flags['disable-admission-plugins'],
      configuration: optionalFile(flags['admission-control-config-file']),
    },
    audit: auditFromFlags(flags),
    proxyClient: keyPair('proxy-client-cert-file', 'proxy-client-key-file'),
    kubelets: {
      addressTypes: flags['kubelet-preferred-address-types'],
      client: keyPair('kubelet-client-certificate', 'kubelet-client-key'),
      ca: optionalFile(flags['kubelet-certificate-authority']),
    },
    settings: settingsFromFlags(flags),
  };
}

export const settingsFromFlags = (flags: ServerFlags): Options['settings'] => ({
  allowPrivileged: flags['allow-privileged'],
  eventTtlMs: flags['event-ttl'],
  serviceIpRanges: flags['service-cluster-ip-range'],
  nodePortRange: flags['service-node-port-range'],
  notReadyTolerationSeconds: flags['default-not-ready-toleration-seconds'],
  unreachableTolerationSeconds: flags['default-unreachable-toleration-seconds'],
});
