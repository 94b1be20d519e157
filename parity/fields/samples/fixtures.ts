// Objects that samples depend on, as [collection path, object]. They are created once and left in place.
import { container } from './parts.ts';

const named = (apiVersion, kind, name, fields) => ({ apiVersion, kind, metadata: { name }, ...fields });
const pods = '/api/v1/namespaces/fields/pods';

export const fixtures = [
  ['/api/v1/namespaces', named('v1', 'Namespace', 'fields')],
  ['/api/v1/namespaces', named('v1', 'Namespace', 'fields-limits')],
  ['/api/v1/namespaces/fields/serviceaccounts', named('v1', 'ServiceAccount', 'default')],
  ['/api/v1/namespaces/fields/serviceaccounts', named('v1', 'ServiceAccount', 'runner')],
  [
    '/apis/scheduling.k8s.io/v1/priorityclasses',
    named('scheduling.k8s.io/v1', 'PriorityClass', 'fields-fixture', { value: 500 }),
  ],
  [
    '/apis/node.k8s.io/v1/runtimeclasses',
    named('node.k8s.io/v1', 'RuntimeClass', 'fields-fixture', {
      handler: 'sandbox',
      overhead: { podFixed: { cpu: '50m' } },
      scheduling: { nodeSelector: { sandbox: 'yes' } },
    }),
  ],
  // Last, because admission accepts it only once it has seen the others. Bindings refer to it.
  [
    pods,
    named('v1', 'Pod', 'fixture', {
      spec: {
        containers: [container()],
        serviceAccountName: 'runner',
        priorityClassName: 'fields-fixture',
        runtimeClassName: 'fields-fixture',
      },
    }),
  ],
];
