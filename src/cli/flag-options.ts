import type { Logger } from '../observability/log.ts';
import type { Options, Source } from '../server/options.ts';
import { auditFromFlags } from './audit-flags.ts';
import { authenticationFromFlags } from './authentication-flags.ts';
import { authorizationFromFlags } from './authorization-flags.ts';
import { kubeletsFromFlags } from './kubelet-flags.ts';
import { type FlagValues, optionalFile, optionalKeyPair, required } from './pflag.ts';
import type { SERVER_FLAGS } from './server-flags.ts';
import { storageFromFlags } from './storage-flags.ts';
import { trafficFromFlags } from './traffic-flags.ts';

export type ServerFlags = FlagValues<typeof SERVER_FLAGS>;

/** Throws a StartError for flags that do not go together. */
export function optionsFromFlags(flags: ServerFlags, log: Logger): Options {
  const file = (path: string): Source => ({ path });
  const storage = storageFromFlags(flags);
  const key = file(required(flags, 'tls-private-key-file'));
  return {
    log,
    release: flags['emulated-version'],
    serving: {
      bindAddress: flags['bind-address'],
      ports: [flags['secure-port']],
      advertiseAddress: flags['advertise-address'],
      certificate: file(required(flags, 'tls-cert-file')),
      key,
      named: flags['tls-sni-cert-key'],
      minVersion: flags['tls-min-version'] === 'VersionTLS13' ? 'TLSv1.3' : 'TLSv1.2',
    },
    storage,
    traffic: trafficFromFlags(flags),
    authentication: authenticationFromFlags(flags, key),
    authorization: authorizationFromFlags(flags),
    admission: {
      enable: flags['enable-admission-plugins'],
      disable: flags['disable-admission-plugins'],
      configuration: optionalFile(flags['admission-control-config-file']),
    },
    audit: auditFromFlags(flags),
    proxyClient: optionalKeyPair(flags, 'proxy-client-cert-file', 'proxy-client-key-file'),
    kubelets: kubeletsFromFlags(flags),
    routesToEndpoints: flags['enable-aggregator-routing'],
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
