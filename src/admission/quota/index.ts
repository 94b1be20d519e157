import type { ResourceQuota } from '#catalog/types/core.v1.ts';
import type { AdmissionRequest } from '../../contracts/admission.ts';
import type { Plugin } from '../plugin.ts';
import { type LimitedResource, readLimitedResources } from './configuration.ts';

/** The updates that can make an object use more. */
const GROWING = ['pods', 'pods/resize', 'services', 'persistentvolumeclaims', 'persistentvolumeclaims/status'];

const resourceQuotaWith = (limited: readonly LimitedResource[]): Plugin => ({
  name: 'ResourceQuota',
  configured: (settings) => resourceQuotaWith(readLimitedResources(settings)),
  steps(env) {
    const quotas = env.views.of<ResourceQuota>('v1', 'resourcequotas');

    async function run(request: AdmissionRequest): Promise<void> {
      if (!request.namespace || !request.resource.namespaced) return;
      if (limited.length > 0 || quotas.list(request.namespace).length > 0)
        await (await import('./charge.ts')).charge(request, quotas, limited, env);
    }

    return {
      validate: [
        { operations: ['CREATE'], run: (request) => (request.subresource ? undefined : run(request)) },
        { operations: ['UPDATE'], resources: GROWING, run },
      ],
    };
  },
});

/** Charges each write to its namespace's quotas. The quota controller gives back what is no longer used. */
export const resourceQuota: Plugin = resourceQuotaWith([]);
