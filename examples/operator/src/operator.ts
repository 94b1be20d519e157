import { setTimeout as sleep } from 'node:timers/promises';
import { CoreV1Api, CustomObjectsApi, type KubeConfig, makeInformer } from '@kubernetes/client-node';
import { type Accounts, DATABASES, type Database } from './database.ts';
import { reconcile } from './reconcile.ts';

const RETRY_MS = 100;

export interface OperatorOptions {
  config: KubeConfig;
  namespace: string;
  accounts: Accounts;
  onError?(error: unknown): void;
}

/** Reconciles the Databases of one namespace, until it is stopped. */
export async function startOperator({ config, namespace, accounts, onError = console.error }: OperatorOptions) {
  const [core, custom] = [config.makeApiClient(CoreV1Api), config.makeApiClient(CustomObjectsApi)];
  const path = `/apis/${DATABASES.group}/${DATABASES.version}/namespaces/${namespace}/${DATABASES.plural}`;
  const list = () => custom.listNamespacedCustomObject({ ...DATABASES, namespace });
  const informer = makeInformer<Database>(config, path, list);
  const due = new Set<string>();
  let working = Promise.resolve();
  let isStopped = false;

  function retry(error: unknown, again: () => unknown): void {
    if (isStopped) return;
    onError(error);
    void sleep(RETRY_MS).then(() => isStopped || again());
  }

  /** One at a time, and always with the latest that the informer has. */
  function enqueue(name: string): void {
    if (due.has(name)) return;
    due.add(name);
    working = working
      .then(() => {
        due.delete(name);
        const database = informer.get(name, namespace);
        return database && reconcile({ core, custom, namespace, accounts }, database);
      })
      .catch((error) => retry(error, () => enqueue(name)));
  }

  informer.on('add', ({ metadata }) => enqueue(metadata.name));
  informer.on('update', ({ metadata }) => enqueue(metadata.name));
  informer.on('error', (error) => retry(error, () => informer.start()));
  await informer.start();
  return {
    async stop() {
      isStopped = true;
      await informer.stop();
      await working;
    },
  };
}
