import { hasReason, notFound } from '../../machinery/errors/status-error.ts';
import type { Plugin } from '../plugin.ts';

export const namespaceExists: Plugin = {
  name: 'NamespaceExists',
  steps: ({ views }) => ({
    validate: [
      {
        operations: ['CREATE', 'UPDATE', 'DELETE'],
        run({ namespace }) {
          if (namespace && !views.of('v1', 'namespaces').has(namespace))
            throw notFound({ group: '', name: 'namespaces' }, namespace);
        },
      },
    ],
  }),
};

/** The first object of a namespace creates it. */
export const namespaceAutoProvision: Plugin = {
  name: 'NamespaceAutoProvision',
  steps({ views, client }) {
    async function provide(name: string): Promise<void> {
      try {
        await client.create('v1', 'namespaces', { metadata: { name } });
      } catch (error) {
        if (!hasReason(error, 'AlreadyExists')) throw error;
      }
    }
    return {
      mutate: [
        {
          operations: ['CREATE'],
          run: ({ namespace, dryRun }) =>
            !namespace || dryRun || views.of('v1', 'namespaces').has(namespace) ? undefined : provide(namespace),
        },
      ],
    };
  },
};
