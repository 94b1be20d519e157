import { readCertificates } from '../../config/credentials.ts';
import { optionsFromFlags } from '../../config/flags/flag-options.ts';
import { loggerFromFlags } from '../../config/flags/log-flags.ts';
import { parseFlags } from '../../config/flags/pflag.ts';
import { SERVER_FLAGS } from '../../config/flags/server-flags.ts';
import type { Options } from '../../config/options.ts';
import { Authority } from '../../config/pki.ts';
import type { Server } from '../../server/server.ts';
import { CLUSTER_FLAGS, divideFlags, startCluster } from '../cluster-flags.ts';
import { askStandIn } from './etcd.ts';

function trusting(options: Options, { own }: Authority): Options {
  const { authentication } = options;
  const given = authentication.clientCa ? readCertificates(authentication.clientCa, 'the client CA') : '';
  return { ...options, authentication: { ...authentication, clientCa: { text: given + own.certificate } } };
}

/** `keelson FLAGS`, except that the store is its own if --etcd-servers names the stand-in, and that it can have nodes. */
export async function startForEnvtest(args: string[]): Promise<Server> {
  const { own, server } = divideFlags(CLUSTER_FLAGS, args);
  // Without garbage collection, pods would outlive their owners.
  const given = parseFlags(SERVER_FLAGS, [...(own.nodes ? ['--housekeeping'] : []), ...server]);
  const standIn = await askStandIn(given['etcd-servers']?.[0] ?? '');
  const flags = standIn
    ? { ...given, 'etcd-servers': undefined, 'data-dir': given['data-dir'] ?? standIn.dataDir }
    : given;
  const options = optionsFromFlags(flags, loggerFromFlags(flags), { mayBeInMemory: standIn !== undefined });
  // envtest keeps the key of its own CA, so certificate requests need another.
  const signer = own.nodes ? await Authority.create('keelson-signer') : undefined;
  return startCluster(signer ? trusting(options, signer) : options, own, async () => signer as Authority);
}
