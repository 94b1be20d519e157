import { setTimeout as sleep } from 'node:timers/promises';
import { type KmsSettings, readEncryptionConfig } from '../config/files/encryption-config.ts';
import { readYamlSource, warnOf } from '../config/read-source.ts';
import { Reloader } from '../config/reloader.ts';
import type { EncryptionOptions } from '../config/storage-options.ts';
import { StartError } from '../machinery/errors/start-error.ts';
import type { Logger } from '../observability/log.ts';
import type { HealthCheck } from '../pipeline/health.ts';
import type { Catalog } from '../releases/catalog.ts';
import { resourceFinder } from '../releases/stored-resources.ts';
import { ProviderChain, type Rules } from '../storage/encryption/chain.ts';
import { KmsProvider } from '../storage/encryption/kms.ts';
import { KmsPlugin } from '../storage/encryption/kms-plugin.ts';
import type { Transformer } from '../storage/transformer.ts';

const KMS_REFRESH_MS = 10_000;
const KMS_RETRY_MS = 500;

export interface Encryption {
  readonly transformer: Transformer;
  readonly health: HealthCheck;
  close(): void;
}

/** Resolves once every KMS plugin has answered, which may take until `deadline` when they start with the server. */
export async function buildEncryption(
  { configuration, reloadIntervalMs }: EncryptionOptions,
  { catalog, log, deadline }: { catalog: Catalog; log: Logger; deadline: number },
): Promise<Encryption> {
  const chain = new ProviderChain(resourceFinder(catalog));
  // They outlive a reload, with the seeds that they have unwrapped.
  const known = new Map<string, KmsProvider>();
  const closing = new AbortController();
  let loads = 0;

  function kmsFor(settings: KmsSettings): KmsProvider {
    if (!catalog.features.has('KMSv2')) throw new Error(`the plugin ${settings.name} needs the feature gate KMSv2`);
    const id = JSON.stringify(settings);
    const provider =
      known.get(id) ?? new KmsProvider(settings.name, new KmsPlugin(settings.socketPath, settings.timeoutMs));
    known.set(id, provider);
    return provider;
  }

  /** The rules take effect only when they can be followed, and unless newer ones have come. */
  async function adopt(rules: Rules, until: number): Promise<void> {
    const load = ++loads;
    for (let tries = 0; load === loads && !closing.signal.aborted; tries++) {
      await Promise.all(pluginsIn(rules).map((provider) => provider.refresh()));
      const problem = problemIn(rules);
      if (!problem && load === loads) chain.rules = rules;
      if (!problem) return;
      if (performance.now() > until) throw new StartError(problem);
      if (tries === 0) log.warn('Waiting for a KMS plugin', { err: problem });
      await sleep(KMS_RETRY_MS);
    }
  }

  const what = 'the encryption configuration';
  const warn = catalog.features.has('StrictEncryptionConfiguration') ? undefined : warnOf(log, what);
  const read = (): Rules => readYamlSource(configuration, what, (text) => readEncryptionConfig(text, kmsFor, warn));
  const timer = setInterval(() => {
    for (const provider of pluginsIn(chain.rules)) void provider.refresh();
  }, KMS_REFRESH_MS).unref();
  function close(): void {
    closing.abort();
    clearInterval(timer);
    for (const { plugin } of known.values()) plugin.close();
  }

  try {
    let first: Promise<void> | undefined;
    const load = (): void => {
      const adopting = adopt(read(), first ? Infinity : deadline);
      first ??= adopting;
    };
    if (reloadIntervalMs)
      new Reloader(log, closing.signal, reloadIntervalMs).keep('the encryption configuration', [configuration], load);
    else load();
    await first;
  } catch (error) {
    close();
    throw error;
  }
  const health: HealthCheck = {
    name: 'kms-providers',
    probes: ['healthz', 'readyz'],
    problem: () => problemIn(chain.rules),
  };
  return { transformer: chain, health, close };
}

const pluginsIn = (rules: Rules): KmsProvider[] =>
  [...new Set([...rules.values()].flat())].filter((provider) => provider instanceof KmsProvider);

const problemIn = (rules: Rules): string | undefined => pluginsIn(rules).find(({ problem }) => problem)?.problem;
