import type { Logger } from '../../observability/log.ts';
import type { Options } from '../options.ts';
import { settingsFromFlags } from './api-flags.ts';
import { auditFromFlags } from './audit-flags.ts';
import { authenticationFromFlags } from './authentication-flags.ts';
import { authorizationFromFlags } from './authorization-flags.ts';
import { kubeletsFromFlags } from './kubelet-flags.ts';
import { type FlagValues, optionalFile, optionalKeyPair } from './pflag.ts';
import { releaseFromFlags } from './release-flag.ts';
import type { SERVER_FLAGS } from './server-flags.ts';
import { servingFromFlags } from './serving-flags.ts';
import { storageFromFlags } from './storage-flags.ts';
import { trafficFromFlags } from './traffic-flags.ts';

export type ServerFlags = FlagValues<typeof SERVER_FLAGS>;

/** Throws a StartError for flags that do not go together. */
export function optionsFromFlags(flags: ServerFlags, log: Logger, { mayBeInMemory = false } = {}): Options {
  const storage = storageFromFlags(flags, mayBeInMemory);
  const serving = servingFromFlags(flags);
  return {
    log,
    flags,
    release: releaseFromFlags(flags),
    forcesDowngrade: flags['force-downgrade'],
    gates: flags['feature-gates'],
    apis: flags['runtime-config'],
    serving,
    storage,
    traffic: trafficFromFlags(flags),
    authentication: authenticationFromFlags(flags, serving.key),
    authorization: authorizationFromFlags(flags),
    admission: {
      enable: flags['enable-admission-plugins'],
      disable: flags['disable-admission-plugins'],
      configuration: optionalFile(flags['admission-control-config-file']),
    },
    housekeeping: flags.housekeeping,
    audit: auditFromFlags(flags, log),
    tracing: optionalFile(flags['tracing-config-file']),
    proxyClient: optionalKeyPair(flags, 'proxy-client-cert-file', 'proxy-client-key-file'),
    kubelets: kubeletsFromFlags(flags),
    egress: optionalFile(flags['egress-selector-config-file']),
    routesToEndpoints: flags['enable-aggregator-routing'],
    settings: settingsFromFlags(flags),
  };
}
