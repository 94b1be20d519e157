import type { ConfigMap } from '#catalog/types/core.v1.ts';
import type { Environment } from '../contracts/environment.ts';
import { writePem } from '../machinery/pem.ts';
import { Pool } from '../machinery/x509/pool.ts';
import type { ControllerContext } from './controller.ts';
import { ensure, keepReconciled } from './keep-reconciled.ts';

const metadata = { name: 'extension-apiserver-authentication', namespace: 'kube-system' };

function joinAuthorities(stored: string, own: string): string {
  const current = Pool.of(`${stored}\n${own}`).certificates.filter(({ notAfter }) => notAfter > Date.now());
  return [...new Set(current.map(({ der }) => writePem({ type: 'CERTIFICATE', bytes: der })))].join('');
}

const joinLists = (stored: string, own: string): string =>
  JSON.stringify([...new Set([stored, own].flatMap((list) => (JSON.parse(list) ?? []) as string[]))]);

/**
 * Aggregated API servers read here whose certificates and headers to believe. What other servers have put there stays,
 * until a CA expires or the ConfigMap is deleted.
 */
export const publishAuthentication = (env: Environment, context: ControllerContext): Promise<void> =>
  keepReconciled(`publish ${metadata.name}`, context, async () => {
    const data = { ...env.views.of<ConfigMap>('v1', 'configmaps').get(metadata.name, metadata.namespace)?.data };
    for (const [key, own] of Object.entries(context.trustedClients())) {
      const stored = data[key];
      data[key] =
        !stored || stored === own ? own : (key.endsWith('-ca-file') ? joinAuthorities : joinLists)(stored, own);
    }
    await ensure<ConfigMap>(env, 'v1', 'configmaps', {
      metadata,
      data: Object.keys(data).length > 0 ? data : undefined,
    });
  });
