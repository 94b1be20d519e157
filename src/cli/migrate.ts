import { choice, type FlagValues, required } from '../config/flags/pflag.ts';
import { RELEASE_FLAG } from '../config/flags/release-flag.ts';
import { LOCATION_FLAGS, locationFromFlags } from '../config/flags/storage-flags.ts';
import { StartError } from '../machinery/errors/start-error.ts';
import { StatusError } from '../machinery/errors/status-error.ts';
import type { Logger } from '../observability/log.ts';
import { Catalog, NEWEST_RELEASE } from '../releases/catalog.ts';
import { openLocal, storageContext } from '../server/storage.ts';
import { progressOf } from './progress.ts';

export const MIGRATE_FLAGS = {
  to: choice('etcd', 'data-dir')('Where the objects are copied to: etcd or data-dir. It must hold none.'),
  ...LOCATION_FLAGS,
  ...RELEASE_FLAG,
};

export async function migrate(flags: FlagValues<typeof MIGRATE_FLAGS>, log: Logger): Promise<void> {
  const to = required(flags, 'to', ': etcd or data-dir');
  const dataDir = required(flags, 'data-dir');
  const location = locationFromFlags(flags);
  const { etcd } = location;
  if (!etcd) throw new StartError('--etcd-servers is required');
  const { migrateFromEtcd, migrateToEtcd } = await import('../storage/migrate.ts');
  const { requireData } = await import('../storage/embedded/folder.ts');
  const { connectEtcd, etcdCodec } = await import('../server/etcd.ts');
  const { markRelease } = await import('../storage/embedded/release-file.ts');
  const { GrpcError } = await import('../net/grpc/connection.ts');
  const catalog = new Catalog(flags['emulated-version']);
  if (to === 'etcd') requireData(dataDir);
  else (await import('../storage/embedded/fill-folder.ts')).requireNoData(dataDir);
  const context = await storageContext(location, catalog, log);
  try {
    if (catalog.name !== NEWEST_RELEASE && !flags['force-downgrade']) {
      const source = to === 'etcd' ? { ...location, etcd: undefined, dataDir } : { ...location, dataDir: undefined };
      await (await import('../server/downgrade.ts')).checkDowngrade(catalog, source, log);
    }
    const run = to === 'etcd' ? migrateToEtcd : migrateFromEtcd;
    const { moved, skipped } = await run({
      dataDir,
      prefix: etcd.prefix,
      codec: etcdCodec(context.catalog, etcd),
      transformer: context.transformer,
      connect: async () => (await connectEtcd(etcd, context)).client,
      openFolder: async () => (await openLocal(dataDir, { ...context, compactionIntervalMs: 0 })).store,
      progress: progressOf('Copying'),
    });
    if (to !== 'etcd') await markRelease(dataDir, context.catalog.name);
    if (skipped.length > 0)
      process.stderr.write(`Left behind, since this release does not serve them: ${skipped.join(', ')}\n`);
    process.stdout.write(`Copied ${moved} objects to ${to === 'etcd' ? 'etcd' : dataDir}.\n`);
  } catch (error) {
    if (!(error instanceof StatusError || error instanceof GrpcError)) throw error;
    throw new StartError(`the migration stopped, and can be run again: ${error.message}`);
  } finally {
    context.encryption?.close();
  }
}
