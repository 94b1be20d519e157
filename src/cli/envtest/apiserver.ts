import { optionsFromFlags } from '../../config/flags/flag-options.ts';
import { loggerFromFlags } from '../../config/flags/log-flags.ts';
import { parseFlags } from '../../config/flags/pflag.ts';
import { SERVER_FLAGS } from '../../config/flags/server-flags.ts';
import { type Server, startServer } from '../../server/server.ts';
import { askStandIn } from './etcd.ts';

/** `keelson FLAGS`, except that the store is its own if --etcd-servers names the stand-in. */
export async function startForEnvtest(args: string[]): Promise<Server> {
  const given = parseFlags(SERVER_FLAGS, args);
  const standIn = await askStandIn(given['etcd-servers']?.[0] ?? '');
  const flags = standIn
    ? { ...given, 'etcd-servers': undefined, 'data-dir': given['data-dir'] ?? standIn.dataDir }
    : given;
  return startServer(optionsFromFlags(flags, loggerFromFlags(flags), { mayBeInMemory: standIn !== undefined }));
}
