import type { ConfigMap } from '#catalog/types/core.v1.ts';
import type { Environment } from '../contracts/environment.ts';
import { deepEqual } from '../machinery/json/value.ts';
import type { ControllerContext } from './index.ts';
import { keepReconciled } from './keep-reconciled.ts';

const metadata = { name: 'extension-apiserver-authentication', namespace: 'kube-system' };

/** Aggregated API servers read here whose certificates and headers to believe. */
export const publishAuthentication = ({ views, client }: Environment, context: ControllerContext): Promise<void> =>
  keepReconciled(`publish ${metadata.name}`, context, async () => {
    const data = context.trustedClients();
    const existing = views.of<ConfigMap>('v1', 'configmaps').get(metadata.name, metadata.namespace);
    if (!existing) await client.create<ConfigMap>('v1', 'configmaps', { metadata, data });
    else if (!deepEqual(existing.data ?? {}, data)) await client.update('v1', 'configmaps', { ...existing, data });
  });
