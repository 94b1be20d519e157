// A real kine from the PATH, on Unix sockets. Without it and PostgreSQL its tests are skipped, unless KEELSON_NO_SKIP is set.

import { execFile, spawn } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { onTestFinished, vi } from 'vitest';
import { silentLogger } from '../../src/observability/log.ts';
import { EtcdClient } from '../../src/storage/etcd/client.ts';
import { range } from '../../src/storage/etcd/protocol.ts';
import { lacks, restartable, soon } from './etcd.ts';
import { scratchFolder } from './server.ts';

export const lacksKine = lacks('kine', '--version') || lacks('initdb', '--version');

const run = promisify(execFile);
/** PostgreSQL refuses to run as root. */
const asUser = (...command) => (process.getuid() === 0 ? ['unshare', '--map-user=1000', ...command] : command);

async function startPostgres(folder) {
  const [init, ...initArgs] = asUser('initdb', '--no-sync', '--username=kine', join(folder, 'postgres'));
  await run(init, initArgs);
  const [program, ...args] = asUser('postgres', '-D', join(folder, 'postgres'), '-k', folder, '-h', '');
  const { kill } = restartable(program, args);
  // Its own signal for an immediate end, which also frees its shared memory.
  onTestFinished(() => kill('SIGQUIT'));
  await vi.waitFor(() => run('pg_isready', [`--host=${folder}`, '--username=kine']), 20_000);
  return `postgres://kine@/postgres?host=${folder}`;
}

/** With PostgreSQL there are two kines on one database, as each API server has its own. */
export async function startKine(database, flags = []) {
  const folder = scratchFolder();
  const endpoint =
    database === 'postgres'
      ? await startPostgres(folder)
      : `sqlite://${folder}/sqlite/state.db?_journal_mode=WAL&_busy_timeout=30000&_txlock=immediate`;
  await run('mkdir', [join(folder, 'sqlite')]);
  async function startOne(name) {
    const url = `unix://${join(folder, name)}`;
    const own = [`--endpoint=${endpoint}`, `--listen-address=${url}`, '--metrics-bind-address=0'];
    const member = restartable('kine', [...own, '--datastore-max-open-connections=40', ...flags]);
    const client = new EtcdClient({ servers: [url] }, silentLogger);
    onTestFinished(() => client.close());
    await client.read(range({ key: 'ready' }), soon());
    return { ...member, urls: [url], client };
  }
  const first = await startOne('first.sock');
  return {
    ...first,
    folder,
    second: database === 'postgres' ? await startOne('second.sock') : first,
    psql: () => spawn('psql', [`--host=${folder}`, '--username=kine', '--quiet', '--tuples-only', 'postgres']),
  };
}
