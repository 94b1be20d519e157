// networking.k8s.io.
import { condition, selector, simpleSelector } from './parts.ts';

const backend = (port) => ({ service: { name: 'web', port } });
const controller = 'fields.test/ingress';

export default [
  {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'Ingress',
    samples: {
      minimal: { spec: { defaultBackend: backend({ number: 80 }) } },
      rich: {
        spec: {
          ingressClassName: 'public',
          defaultBackend: { resource: { apiGroup: 'fields.test', kind: 'Bucket', name: 'static' } },
          tls: [{ hosts: ['web.fields.test', '*.fields.test'], secretName: 'tls' }],
          rules: [
            {
              host: 'web.fields.test',
              http: {
                paths: [
                  { path: '/api', pathType: 'Prefix', backend: backend({ name: 'http' }) },
                  { path: '/index.html', pathType: 'Exact', backend: backend({ number: 8080 }) },
                ],
              },
            },
            {
              host: '*.fields.test',
              http: { paths: [{ pathType: 'ImplementationSpecific', backend: backend({ number: 80 }) }] },
            },
          ],
        },
        status: {
          loadBalancer: {
            ingress: [
              {
                ip: '192.0.2.30',
                hostname: 'lb.fields.test',
                ports: [{ port: 443, protocol: 'TCP', error: 'fields.test/Busy' }],
              },
            ],
          },
        },
      },
    },
  },
  {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'IngressClass',
    samples: {
      minimal: { spec: { controller } },
      rich: {
        spec: {
          controller,
          parameters: {
            apiGroup: 'fields.test',
            kind: 'Settings',
            name: 'public',
            scope: 'Namespace',
            namespace: 'fields',
          },
        },
      },
      default: {
        dryRunOnly: true,
        metadata: { annotations: { 'ingressclass.kubernetes.io/is-default-class': 'true' } },
        spec: { controller, parameters: { kind: 'ConfigMap', name: 'public' } },
      },
    },
  },
  {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'NetworkPolicy',
    samples: {
      minimal: { spec: { podSelector: {} } },
      rich: {
        spec: {
          podSelector: selector,
          policyTypes: ['Ingress', 'Egress'],
          ingress: [
            {
              from: [
                { podSelector: simpleSelector, namespaceSelector: selector },
                { ipBlock: { cidr: '198.51.100.0/24', except: ['198.51.100.128/25'] } },
              ],
              ports: [{ port: 'http' }, { protocol: 'UDP', port: 5000, endPort: 5010 }],
            },
          ],
          egress: [{ to: [{ ipBlock: { cidr: '2001:db8::/32' } }], ports: [{ protocol: 'SCTP', port: 9000 }] }],
        },
      },
    },
  },
  {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'IPAddress',
    samples: {
      minimal: { metadata: { name: '192.0.2.77' }, spec: { parentRef: { resource: 'gateways', name: 'edge' } } },
      rich: {
        metadata: { name: '2001:db8::77' },
        spec: { parentRef: { group: 'fields.test', resource: 'gateways', namespace: 'fields', name: 'edge' } },
      },
    },
  },
  {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'ServiceCIDR',
    // Both lie inside the range that `serve` configures, or in a family it does not use, so they add no addresses.
    samples: {
      minimal: { spec: { cidrs: ['127.96.200.0/24'] } },
      rich: {
        spec: { cidrs: ['127.96.201.0/24', '2001:db8:96::/112'] },
        status: { conditions: [condition('Ready', { observedGeneration: 1 })] },
      },
    },
  },
];
