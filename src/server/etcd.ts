import { readCertificates, readKeyPair } from '../config/credentials.ts';
import type { EtcdOptions } from '../config/storage-options.ts';
import type { Tls } from '../contracts/destination.ts';
import { StartError } from '../machinery/errors/start-error.ts';
import { messageOf } from '../machinery/errors/status-error.ts';
import { GrpcError } from '../net/grpc/connection.ts';
import { type EtcdCalls, EtcdMetrics } from '../observability/etcd-metrics.ts';
import type { Logger } from '../observability/log.ts';
import type { MetricSource } from '../observability/metrics.ts';
import type { HealthCheck } from '../pipeline/health.ts';
import { EtcdCodec } from '../registry/etcd-codec.ts';
import type { Catalog } from '../releases/catalog.ts';
import { resourceFinder } from '../releases/stored-resources.ts';
import { EtcdClient } from '../storage/etcd/client.ts';
import { EtcdStore, type EtcdStoreOptions } from '../storage/etcd/etcd-store.ts';
import { UNFINISHED_MIGRATION } from '../storage/etcd/keys.ts';
import { memberNames, type Status, status } from '../storage/etcd/protocol.ts';
import { SplitStore } from '../storage/split-store.ts';
import type { Store } from '../storage/store.ts';
import type { Transformer } from '../storage/transformer.ts';
import { allDefinitions } from './definitions.ts';
import { etcdStateMetrics } from './storage-metrics.ts';

/** Before this, a watch could report progress ahead of its events, and a consistent read would miss them. */
const OLDEST_ETCD = '3.5.13';
/** After so many entries in etcd's log, every client from before a restore has long been back. */
const RESTORE_FORGOTTEN_AFTER = 1_000_000;
/** A Service and its addresses must commit together. */
const INSEPARABLE = ['services/specs', 'ipaddresses'];

export interface EtcdContext {
  readonly catalog: Catalog;
  readonly log: Logger;
  /** Until when etcd is waited for, since it often starts with the server. */
  readonly deadline: number;
  readonly transformer: Transformer | undefined;
  readonly compactionIntervalMs?: number;
}

export interface OpenStore {
  readonly store: Store;
  readonly health: readonly HealthCheck[];
  readonly metrics: readonly MetricSource[];
}

export const etcdCodec = (catalog: Catalog, { media }: EtcdOptions): EtcdCodec =>
  new EtcdCodec(catalog, allDefinitions(), media);

function unlessRefused(error: unknown): undefined {
  if (!(error instanceof GrpcError) || error.isPassing) throw error;
  return undefined;
}

/** `undefined` if it is refused, as etcd 3.6.0 to 3.6.11 do to every user but root. */
const statusOf = (client: EtcdClient, deadline: number): Promise<Status | undefined> =>
  client.read(status(), deadline).catch(unlessRefused);

const isKine = async (client: EtcdClient, deadline: number): Promise<boolean> =>
  (await client.read(memberNames(), deadline).catch(unlessRefused))?.includes('kine') ?? false;

/** Each revision takes an entry in etcd's log, and a restore starts that log anew. */
const wasLatelyRestored = ({ raftIndex, revision }: Status): boolean =>
  raftIndex < Math.min(revision, RESTORE_FORGOTTEN_AFTER);

/** Throws a StartError unless a recent enough etcd answers. */
export async function connectEtcd(
  { servers, ca, client: identity, via }: EtcdOptions,
  { log, deadline }: Pick<EtcdContext, 'log' | 'deadline'>,
): Promise<{ client: EtcdClient; mayBeRestored: boolean }> {
  const tls = (): Tls => ({
    ...(identity && readKeyPair(identity, 'etcd client')),
    authorities: ca && readCertificates(ca, "etcd's CA"),
  });
  tls();
  const client = new EtcdClient({ servers, tls, via }, log);
  try {
    const found = await statusOf(client, deadline);
    // kine's status has no revision, and whatever version it was told to claim.
    client.isKine = !found?.revision && (await isKine(client, deadline));
    if (client.isKine) return { client, mayBeRestored: false };
    if (found && found.version.localeCompare(OLDEST_ETCD, 'en', { numeric: true }) < 0)
      throw new Error(`it is version ${found.version}, and keelson needs ${OLDEST_ETCD} or later`);
    if (found?.isOutOfSpace) log.warn('etcd is full, and takes only deletes', { endpoints: servers.join() });
    return { client, mayBeRestored: !found || wasLatelyRestored(found) };
  } catch (error) {
    client.close();
    throw new StartError(`cannot use etcd: ${client.problem ?? messageOf(error)}`);
  }
}

/** Throws a StartError for a resource that cannot have an etcd of its own. */
export function collectionOf({ allGroupVersions }: Catalog, groupResource: string): string {
  const prefix = allGroupVersions.flatMap(({ group, resources }) =>
    resources.flatMap(({ name, storage }) => (storage && `${group}/${name}` === groupResource ? storage.prefix : [])),
  )[0];
  if (!prefix)
    throw new StartError(`--etcd-servers-overrides: ${groupResource} is not a built-in resource that is stored`);
  if (INSEPARABLE.includes(prefix))
    throw new StartError(`--etcd-servers-overrides: ${groupResource} must stay in the main etcd, with the allocations`);
  return prefix;
}

function timerOf(metrics: EtcdMetrics, catalog: Catalog): EtcdStoreOptions['timer'] {
  const resourceOf = resourceFinder(catalog);
  const known = new Map<string, EtcdCalls>();
  return (operation, collection) => {
    const id = `${operation} ${collection}`;
    if (!known.has(id)) {
      const { group, name } = resourceOf(collection) ?? { group: '', name: collection };
      known.set(id, metrics.calls(operation, group, name));
    }
    return known.get(id) as EtcdCalls;
  };
}

export async function openEtcd(options: EtcdOptions, context: EtcdContext): Promise<OpenStore> {
  const { prefix, leaseReuseMs, healthTimeoutMs = 2000, readyTimeoutMs = 2000 } = options;
  const codec = etcdCodec(context.catalog, options);
  const metrics = new EtcdMetrics();
  const timer = timerOf(metrics, context.catalog);
  const stores = new Map<string, EtcdStore>();

  async function storeAt(servers: readonly string[]): Promise<EtcdStore> {
    const known = stores.get(servers.join());
    if (known) return known;
    const { client, mayBeRestored } = await connectEtcd({ ...options, servers }, context);
    const store = await EtcdStore.open({ ...context, client, codec, prefix, leaseReuseMs, timer, mayBeRestored }).catch(
      (error: unknown) => {
        client.close();
        throw new StartError(`cannot read etcd: ${messageOf(error)}`);
      },
    );
    stores.set(servers.join(), store);
    if (store.collection(UNFINISHED_MIGRATION).size > 0)
      throw new StartError('etcd holds part of an interrupted migration: run keelson migrate again');
    return store;
  }

  try {
    const main = await storeAt(options.servers);
    const others = new Map<string, Store>();
    for (const [resource, servers] of options.overrides ?? [])
      others.set(collectionOf(context.catalog, resource), await storeAt(servers));
    const health = [...stores.values()].flatMap((store, index): HealthCheck[] => {
      const suffix = index > 0 ? `-${index - 1}` : '';
      const name = index > 0 ? 'etcd-override' : 'etcd';
      return [
        { name: `${name}${suffix}`, problem: () => store.check(healthTimeoutMs) },
        { name: `${name}-readiness${suffix}`, probes: ['readyz'], problem: () => store.check(readyTimeoutMs) },
      ];
    });
    return {
      store: others.size > 0 ? new SplitStore(main, others) : main,
      health,
      metrics: [metrics, etcdStateMetrics([...stores.values()])],
    };
  } catch (error) {
    await Promise.all([...stores.values()].map((store) => store.close()));
    throw error;
  }
}
