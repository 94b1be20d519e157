// For `keelson check`: the steps of a start that read, without those that write or listen.
import { existsSync } from 'node:fs';
import { readEgressSelections } from '../config/files/egress-config.ts';
import type { Options } from '../config/options.ts';
import { Authority } from '../config/pki.ts';
import { Reloader } from '../config/reloader.ts';
import { StartError } from '../machinery/errors/start-error.ts';
import { messageOf } from '../machinery/errors/status-error.ts';
import { Egress } from '../net/egress/egress.ts';
import { Keys } from '../storage/etcd/keys.ts';
import { type Survey, survey } from '../storage/etcd/survey.ts';
import { DEFAULT_PREFIX, noEncryption } from '../storage/transformer.ts';
import { buildCore, type CoreParts } from './core.ts';
import { collectionOf, connectEtcd, etcdCodec } from './etcd.ts';
import { catalogFor } from './gates.ts';
import { buildServing } from './serving.ts';
import { openStorage, storageContext } from './storage.ts';

/** etcd, KMS plugins and a signer are running already, or else will not come. */
const PATIENCE_MS = 5000;

async function withParts<T>(options: Options, use: (parts: CoreParts) => Promise<T>): Promise<T> {
  const stopping = new AbortController();
  const reloader = new Reloader(options.log, stopping.signal);
  try {
    const egress = new Egress(options.egress && readEgressSelections(options.egress, reloader));
    return await use({ catalog: catalogFor(options), egress, reloader, stopping: stopping.signal });
  } finally {
    stopping.abort();
  }
}

/** A certificate that the start would make is made in memory. */
async function withCertificate(options: Options): Promise<Options> {
  const { serving, authentication } = options;
  if (!serving.isSelfSigned || !('path' in serving.certificate) || existsSync(serving.certificate.path)) return options;
  const pair = await (await Authority.create('trial')).serving('trial', ['localhost']);
  const [certificate, key] = [{ text: pair.certificate }, { text: pair.key }];
  const verifyingKeys = authentication.serviceAccounts.verifyingKeys.map((each) => (each === serving.key ? key : each));
  return {
    ...options,
    serving: { ...serving, certificate, key },
    authentication: { ...authentication, serviceAccounts: { ...authentication.serviceAccounts, verifyingKeys } },
  };
}

/** Builds a server on an empty store in memory, and so reads every file. Rejects with the first StartError. */
export async function tryFiles(given: Options): Promise<void> {
  const { audit, storage, log } = given;
  const options: Options = {
    ...(await withCertificate(given)),
    storage: { encryption: storage.encryption, patienceMs: PATIENCE_MS },
    audit: audit && { ...audit, file: undefined },
  };
  await withParts(options, async (parts) => {
    for (const resource of storage.etcd?.overrides?.keys() ?? []) collectionOf(parts.catalog, resource);
    const { store, close } = await openStorage(options.storage, parts.catalog, log);
    try {
      const core = await buildCore(options, parts, store);
      const serving = await buildServing(options, core, { health: [], stopping: parts.stopping, ownAddress: () => '' });
      await serving.close(0);
    } finally {
      await close();
    }
  });
}

/** One for each cluster of etcd. Rejects with a StartError. */
export function surveyEtcd(options: Options): Promise<Survey[]> {
  const { storage, log } = options;
  return withParts(options, async ({ catalog, egress }) => {
    const { etcd } = storage;
    if (!etcd) return [];
    const clusters = new Map([etcd.servers, ...(etcd.overrides?.values() ?? [])].map((each) => [each.join(), each]));
    const [keys, codec] = [new Keys(etcd.prefix ?? DEFAULT_PREFIX), etcdCodec(catalog, etcd)];
    const { encryption } = await storageContext({ ...storage, patienceMs: PATIENCE_MS }, catalog, log);
    const surveys: Survey[] = [];
    try {
      for (const servers of clusters.values()) {
        const target = { ...etcd, servers, via: egress.selections.etcd?.dial };
        const { client } = await connectEtcd(target, { log, deadline: performance.now() + PATIENCE_MS });
        try {
          surveys.push(await survey(client, keys, codec, encryption?.transformer ?? noEncryption));
        } catch (error) {
          throw new StartError(`cannot read etcd: ${messageOf(error)}`);
        } finally {
          client.close();
        }
      }
      return surveys;
    } finally {
      encryption?.close();
    }
  });
}
