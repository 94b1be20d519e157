import { StartError } from '../machinery/errors/start-error.ts';
import type { StorageOptions } from '../server/storage.ts';
import { duration, type FlagValues, list, required, text } from './pflag.ts';

export const STORAGE_FLAGS = {
  'data-dir': text('The folder of the embedded store. It is made if it does not exist.'),
  'etcd-servers': list('Not supported yet: use --data-dir.'),
  'etcd-compaction-interval': duration(
    'How long past versions of objects stay readable, at least. 0 limits them by size alone.',
    '5m0s',
  ),
};

export function storageFromFlags(flags: FlagValues<typeof STORAGE_FLAGS>): StorageOptions {
  if (flags['etcd-servers']?.length) throw new StartError('--etcd-servers is not supported yet: use --data-dir');
  return { dataDir: required(flags, 'data-dir'), compactionIntervalMs: flags['etcd-compaction-interval'] };
}
