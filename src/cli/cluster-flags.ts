// What `up` and `envtest` take beyond the server's flags. `keelson FLAGS` takes none of it.

import {
  boolean,
  type FlagTable,
  type FlagValues,
  integer,
  list,
  parseFlags,
  splitFlags,
} from '../config/flags/pflag.ts';
import { SERVER_FLAGS } from '../config/flags/server-flags.ts';
import type { Options } from '../config/options.ts';
import type { Authority } from '../config/pki.ts';
import { checkNodeChoices, MAX_NODES, startNodes } from '../local/nodes.ts';
import { type Server, startServer } from '../server/server.ts';

export const CLUSTER_FLAGS = {
  nodes: integer(
    0,
    MAX_NODES,
  )('How many simulated nodes to have. With any, workloads get pods, which run and become ready.'),
  controllers: list('With --nodes, the controllers to run, such as kubelet, or to leave out, such as -scheduler.'),
  'test-api': boolean('Serve faults, snapshots, pod scripts and the record of requests as the group keelson.test/v1.'),
};

/** A command's own flags, and the arguments that are the server's. A flag that both have is among both. */
export function divideFlags<Table extends FlagTable>(
  table: Table,
  args: readonly string[],
): { own: FlagValues<Table>; server: string[] } {
  const uses = splitFlags({ ...SERVER_FLAGS, ...table }, args);
  const argsOf = (wanted: FlagTable): string[] =>
    uses.filter(([name]) => Object.hasOwn(wanted, name)).map(([name, value]) => `--${name}=${value}`);
  return { own: parseFlags(table, argsOf(table)), server: argsOf(SERVER_FLAGS) };
}

/** Starts a server whose nodes are ready, and whose test API is served, before its port opens. */
export async function startCluster(
  options: Options,
  flags: FlagValues<typeof CLUSTER_FLAGS>,
  authority: () => Promise<Authority>,
): Promise<Server> {
  await checkNodeChoices(flags);
  if (!flags['test-api']) return startServer(options, (built) => startNodes(built, options, flags, authority));
  const [{ Interceptor, Kit }, { TestApi }] = await Promise.all([
    import('../testing/kit.ts'),
    import('../testing/test-api/index.ts'),
  ]);
  const hooks = new Interceptor();
  return startServer({ ...options, hooks }, async (built) =>
    TestApi.serve(new Kit(built, hooks, await startNodes(built, options, flags, authority))),
  );
}
