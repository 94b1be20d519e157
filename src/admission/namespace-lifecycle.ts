import type { Namespace } from '#catalog/types/core.v1.ts';
import type { AdmissionRequest } from '../contracts/admission.ts';
import { notFound } from '../machinery/errors/status-error.ts';
import { on, type Plugin, refusal } from './plugin.ts';

const IMMORTAL = ['default', 'kube-system', 'kube-public'];

/** Objects live only in namespaces that exist, and none is added to one that is being deleted. */
export const namespaceLifecycle: Plugin = {
  name: 'NamespaceLifecycle',
  steps({ views, features }) {
    const namespaces = views.of<Namespace>('v1', 'namespaces');

    function requireNamespace(request: AdmissionRequest): void {
      const { namespace: name, operation, resource, transaction } = request;
      // A review must not tell who may not know whether a namespace exists.
      if (!name || (resource.name === 'localsubjectaccessreviews' && resource.group === 'authorization.k8s.io')) return;
      // Read through the transaction, a deletion that begins before the commit makes this run again.
      const namespace = operation === 'CREATE' ? transaction.read(namespaces, name) : namespaces.get(name);
      if (!namespace) throw notFound({ group: '', name: 'namespaces' }, name);
      if (operation !== 'CREATE' || namespace.status.phase !== 'Terminating') return;
      const cause = {
        reason: 'NamespaceTerminating',
        message: `namespace ${name} is being terminated`,
        field: 'metadata.namespace',
      };
      throw refusal(request, `unable to create new content in namespace ${name} because it is being terminated`, [
        cause,
      ]);
    }

    return {
      mutate: [
        on(['DELETE'], ['namespaces'], (request) => {
          if (IMMORTAL.includes(request.name)) throw refusal(request, 'this namespace may not be deleted');
        }),
        {
          operations: features.has('UpdatesNeedNoNamespace') ? ['CREATE'] : ['CREATE', 'UPDATE'],
          run: requireNamespace,
        },
      ],
    };
  },
};
