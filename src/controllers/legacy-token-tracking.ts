import type { ConfigMap } from '#catalog/types/core.v1.ts';
import type { Environment } from '../contracts/environment.ts';
import { now } from '../machinery/time.ts';
import type { ControllerContext } from './controller.ts';
import { ensure, keepReconciled } from './keep-reconciled.ts';

const metadata = { name: 'kube-apiserver-legacy-service-account-token-tracking', namespace: 'kube-system' };

/** The controller manager removes unused tokens only once their use has been recorded for long enough. This says since when. */
export const trackLegacyTokens = (env: Environment, context: ControllerContext): Promise<void> =>
  keepReconciled(`keep ${metadata.name}`, context, async () => {
    const data = env.views.of<ConfigMap>('v1', 'configmaps').get(metadata.name, metadata.namespace)?.data;
    if (/^\d{4}-\d\d-\d\d$/.test(data?.since ?? '')) return;
    await ensure<ConfigMap>(env, 'v1', 'configmaps', { metadata, data: { ...data, since: now().slice(0, 10) } });
  });
