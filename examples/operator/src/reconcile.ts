// A Database gets an account on the database server, and a Secret with its password.
import { randomBytes } from 'node:crypto';
import { ApiException, type CoreV1Api, type CustomObjectsApi, type V1Secret } from '@kubernetes/client-node';
import { type Accounts, DATABASES, type Database } from './database.ts';

const FINALIZER = 'shop.example.com/account';

export interface Context {
  core: CoreV1Api;
  custom: CustomObjectsApi;
  namespace: string;
  accounts: Accounts;
}

async function ensureSecret({ core, namespace }: Context, { apiVersion, kind, metadata }: Database): Promise<V1Secret> {
  const { name, uid } = metadata;
  try {
    return await core.readNamespacedSecret({ namespace, name });
  } catch (error) {
    if (!(error instanceof ApiException && error.code === 404)) throw error;
  }
  const body = {
    // The garbage collector deletes the Secret with its owner.
    metadata: { name, ownerReferences: [{ apiVersion, kind, name, uid, controller: true }] },
    stringData: { password: randomBytes(16).toString('hex') },
  };
  return core.createNamespacedSecret({ namespace, body });
}

/** Takes one step. Each write comes back through the informer, which calls this again. */
export async function reconcile(context: Context, database: Database): Promise<void> {
  const { custom, namespace, accounts } = context;
  const { metadata, spec, status } = database;
  const { name, finalizers = [] } = metadata;
  const target = { ...DATABASES, namespace, name };
  const setFinalizers = (finalizers: string[]) =>
    custom.replaceNamespacedCustomObject({ ...target, body: { ...database, metadata: { ...metadata, finalizers } } });

  if (metadata.deletionTimestamp) {
    if (!finalizers.includes(FINALIZER)) return;
    await accounts.drop(spec.user);
    await setFinalizers(finalizers.filter((each) => each !== FINALIZER));
  } else if (!finalizers.includes(FINALIZER)) {
    await setFinalizers([...finalizers, FINALIZER]);
  } else if (!status?.ready) {
    const { data } = await ensureSecret(context, database);
    await accounts.ensure(spec.user, Buffer.from(data?.password ?? '', 'base64').toString());
    await custom.replaceNamespacedCustomObjectStatus({ ...target, body: { ...database, status: { ready: true } } });
  }
}
