import type { Service } from '#catalog/types/core.v1.ts';
import { on, type Plugin, refusal } from '../plugin.ts';

/** A Service keeps the external IPs that it has, and gains none. */
export const denyServiceExternalIps: Plugin = {
  name: 'DenyServiceExternalIPs',
  steps: () => ({
    validate: [
      on<Service>(['CREATE', 'UPDATE'], ['services'], (request) => {
        const had = new Set(request.old?.spec.externalIPs);
        if (request.object.spec.externalIPs?.some((ip) => !had.has(ip))) {
          throw refusal(request, 'Use of external IPs is denied by admission control');
        }
      }),
    ],
  }),
};
