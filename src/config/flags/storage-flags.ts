import { StartError } from '../../machinery/errors/start-error.ts';
import type { EtcdOptions, StorageOptions } from '../storage-options.ts';
import {
  boolean,
  choice,
  duration,
  type FlagValues,
  integer,
  list,
  optionalFile,
  optionalKeyPair,
  text,
} from './pflag.ts';

const RELOAD_INTERVAL_MS = 5000;

/** Where the objects are and how they are encrypted, which is all that `keelson migrate` needs too. */
export const LOCATION_FLAGS = {
  'data-dir': text('The folder of the embedded store. It is made if it does not exist.'),
  'etcd-servers': list('The URLs of the members of an etcd cluster, best first.'),
  'etcd-prefix': text('What all keys in etcd begin with.', '/registry'),
  'etcd-cafile': text("The CAs of etcd's certificates. By default those that Node trusts."),
  'etcd-certfile': text('The certificate that the server shows to etcd.'),
  'etcd-keyfile': text('The key of --etcd-certfile.'),
  'storage-media-type': choice('application/vnd.kubernetes.protobuf', 'application/json')(
    'How built-in kinds are written to etcd. Both are read.',
    'application/vnd.kubernetes.protobuf',
  ),
  'storage-initialization-timeout': duration('How long the start waits for etcd and for KMS plugins.', '1m0s'),
  'encryption-provider-config': text('Which resources are encrypted at rest and how, as an EncryptionConfiguration.'),
};

export const STORAGE_FLAGS = {
  ...LOCATION_FLAGS,
  'storage-backend': choice('etcd3')('The protocol of --etcd-servers.', 'etcd3'),
  'etcd-servers-overrides': list('Another etcd cluster for a built-in resource, as GROUP/RESOURCE#URL;URL.'),
  'etcd-compaction-interval': duration(
    'How long past versions of objects stay readable, at least. 0 limits them by size alone, and never compacts etcd.',
    '5m0s',
  ),
  'etcd-healthcheck-timeout': duration('How long the check "etcd" waits.', '2s'),
  'etcd-readycheck-timeout': duration('How long the check "etcd-readiness" waits.', '2s'),
  'lease-reuse-duration-seconds': integer(0, 86_400)('For how long Events share one lease in etcd, at most.', '60'),
  'encryption-provider-config-automatic-reload': boolean('Follow changes of --encryption-provider-config.', 'false'),
};

type LocationFlags = FlagValues<typeof LOCATION_FLAGS>;

/** An address without a scheme uses TLS if any of etcd's TLS flags is given. */
function serverUrl(given: string, flags: LocationFlags): string {
  const scheme = flags['etcd-cafile'] || flags['etcd-certfile'] ? 'https' : 'http';
  const address = given.trim();
  if (/^unix:./.test(address)) return address;
  const url = address.includes('://') ? address : `${scheme}://${address}`;
  if (!/^https?:/.test(url) || !URL.canParse(url))
    throw new StartError(`${JSON.stringify(given)} is not the URL of an etcd, such as https://127.0.0.1:2379`);
  return new URL(url).origin;
}

function etcdFromFlags(flags: LocationFlags): EtcdOptions | undefined {
  const servers = flags['etcd-servers']?.map((each) => serverUrl(each, flags));
  if (!servers?.length) return undefined;
  return {
    servers,
    prefix: flags['etcd-prefix'],
    ca: optionalFile(flags['etcd-cafile']),
    client: optionalKeyPair(flags, 'etcd-certfile', 'etcd-keyfile'),
    media: flags['storage-media-type'] === 'application/json' ? 'json' : 'protobuf',
  };
}

export function locationFromFlags(flags: LocationFlags): StorageOptions {
  const configuration = optionalFile(flags['encryption-provider-config']);
  return {
    dataDir: flags['data-dir'] || undefined,
    etcd: etcdFromFlags(flags),
    encryption: configuration && { configuration },
    patienceMs: flags['storage-initialization-timeout'],
  };
}

function overrideOf(given: string, flags: LocationFlags): [string, string[]] {
  const [, resource, servers] = /^([^/#]*\/[^/#]+)#([^#]+)$/.exec(given) ?? [];
  if (!resource || !servers) throw new StartError('--etcd-servers-overrides must be GROUP/RESOURCE#URL;URL');
  return [resource, servers.split(';').map((each) => serverUrl(each, flags))];
}

export function storageFromFlags(flags: FlagValues<typeof STORAGE_FLAGS>, mayBeInMemory = false): StorageOptions {
  const location = locationFromFlags(flags);
  const { dataDir, etcd, encryption } = location;
  const reloads = flags['encryption-provider-config-automatic-reload'];
  const overrides = flags['etcd-servers-overrides'] ?? [];
  if (dataDir ? etcd : !etcd && !mayBeInMemory)
    throw new StartError('exactly one of --data-dir and --etcd-servers is required');
  if (!etcd && overrides.length > 0) throw new StartError('--etcd-servers-overrides needs --etcd-servers');
  if (reloads && !encryption)
    throw new StartError('--encryption-provider-config-automatic-reload needs --encryption-provider-config');
  return {
    ...location,
    compactionIntervalMs: flags['etcd-compaction-interval'],
    encryption: encryption && { ...encryption, reloadIntervalMs: reloads ? RELOAD_INTERVAL_MS : undefined },
    etcd: etcd && {
      ...etcd,
      overrides: new Map(overrides.map((each) => overrideOf(each, flags))),
      leaseReuseMs: flags['lease-reuse-duration-seconds'] * 1000,
      healthTimeoutMs: flags['etcd-healthcheck-timeout'],
      readyTimeoutMs: flags['etcd-readycheck-timeout'],
    },
  };
}
