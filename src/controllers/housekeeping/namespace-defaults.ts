import type { ConfigMap, Namespace } from '#catalog/types/core.v1.ts';
import { splitKey } from '../../registry/repository.ts';
import { WorkQueue } from '../../registry/work-queue.ts';
import { ensure } from '../keep-reconciled.ts';
import type { HousekeepingParts } from './parts.ts';

const NAMES = new Map([
  ['serviceaccounts', 'default'],
  ['configmaps', 'kube-root-ca.crt'],
]);

/** Gives every namespace what its pods mount: the ServiceAccount `default` and the CA of this server. */
export function keepNamespaceDefaults({ env, inventory, context, rootCa }: HousekeepingParts): WorkQueue {
  const namespaces = env.views.of<Namespace>('v1', 'namespaces');
  const queue = new WorkQueue('furnish a namespace', context, async (namespace) => {
    if (namespaces.get(namespace)?.status.phase !== 'Active') return;
    const metadataIn = (resource: string): ConfigMap['metadata'] => ({ name: NAMES.get(resource), namespace });
    await Promise.all([
      ensure(env, 'v1', 'serviceaccounts', { metadata: metadataIn('serviceaccounts') }),
      ensure<ConfigMap>(env, 'v1', 'configmaps', { metadata: metadataIn('configmaps'), data: { 'ca.crt': rootCa } }),
    ]);
  });
  inventory.onChange(({ collection, key }) => {
    if (collection === 'namespaces') queue.add(key);
    else if (NAMES.get(collection) === splitKey(key).name) queue.add(splitKey(key).namespace);
  });
  return queue;
}
