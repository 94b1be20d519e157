import { StartError } from '../machinery/errors/start-error.ts';
import type { Logger } from '../observability/log.ts';
import type { Options, Source } from '../server/options.ts';
import type { FlagValues } from './pflag.ts';
import type { SERVER_FLAGS } from './server-flags.ts';

export type ServerFlags = FlagValues<typeof SERVER_FLAGS>;

type FileFlag = `proxy-client-${'cert' | 'key'}-file` | `kubelet-client-${'certificate' | 'key'}`;

/** Throws a StartError for flags that do not go together. */
export function optionsFromFlags(flags: ServerFlags, log: Logger): Options {
  function required<Name extends keyof ServerFlags>(name: Name, when = ''): NonNullable<ServerFlags[Name]> {
    const value = flags[name];
    if (!value || (Array.isArray(value) && !value[0])) throw new StartError(`--${name} is required${when}`);
    return value;
  }
  const file = (path: string): Source => ({ path });
  function keyPair(certificateFlag: FileFlag, keyFlag: FileFlag): Options['proxyClient'] {
    const path = flags[certificateFlag];
    return path ? { certificate: file(path), key: file(required(keyFlag, ` with --${certificateFlag}`)) } : undefined;
  }

  if (flags['etcd-servers']?.length) throw new StartError('--etcd-servers is not supported yet: use --data-dir');
  const dataDir = required('data-dir');
  const key = file(required('tls-private-key-file'));
  const modes = required('authorization-mode');
  const frontProxyCa = flags['requestheader-client-ca-file'];
  return {
    log,
    serving: {
      bindAddress: flags['bind-address'],
      ports: [flags['secure-port']],
      advertiseAddress: flags['advertise-address'],
      certificate: file(required('tls-cert-file')),
      key,
    },
    storage: { dataDir, compactionIntervalMs: flags['etcd-compaction-interval'] },
    authentication: {
      // Otherwise anyone at all could do anything.
      anonymous: flags['anonymous-auth'] && !modes.includes('AlwaysAllow'),
      clientCa: flags['client-ca-file'] ? file(flags['client-ca-file']) : undefined,
      frontProxy: frontProxyCa
        ? {
            ca: file(frontProxyCa),
            allowedNames: flags['requestheader-allowed-names'],
            usernameHeaders: flags['requestheader-username-headers'],
            uidHeaders: flags['requestheader-uid-headers'],
            groupHeaders: flags['requestheader-group-headers'],
            extraPrefixes: flags['requestheader-extra-headers-prefix'],
          }
        : undefined,
      bootstrapTokens: flags['enable-bootstrap-token-auth'],
      audiences: flags['api-audiences']?.length ? flags['api-audiences'] : undefined,
      serviceAccounts: {
        issuers: required('service-account-issuer'),
        signingKey: file(required('service-account-signing-key-file')),
        verifyingKeys: flags['service-account-key-file']?.map(file) ?? [key],
        maxSeconds: flags['service-account-max-token-expiration'] / 1000,
        extendsProjected: flags['service-account-extend-token-expiration'],
      },
    },
    authorization: { modes },
    admission: {
      enable: flags['enable-admission-plugins'],
      disable: flags['disable-admission-plugins'],
      configuration: flags['admission-control-config-file'] ? file(flags['admission-control-config-file']) : undefined,
    },
    proxyClient: keyPair('proxy-client-cert-file', 'proxy-client-key-file'),
    kubelets: {
      addressTypes: flags['kubelet-preferred-address-types'],
      client: keyPair('kubelet-client-certificate', 'kubelet-client-key'),
      ca: flags['kubelet-certificate-authority'] ? file(flags['kubelet-certificate-authority']) : undefined,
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
