// What the benchmarks write: about 1 kB as sent, and 4.5 kB once it has its defaults and managedFields.

export const PODS = '/api/v1/namespaces/bench/pods';
export const LEASES = '/apis/coordination.k8s.io/v1/namespaces/bench/leases';

export const podSpec = (version: number, nodeName?: string): object => ({
  nodeName,
  containers: [
    {
      name: 'shop',
      image: `images.example.com/shop:${version}`,
      args: ['serve', '--settings=/etc/shop/settings.toml'],
      ports: [{ name: 'web', containerPort: 8000 }],
      env: Array.from({ length: 9 }, (_, index) => ({ name: `SHOP_OPTION_${index}`, value: `the option ${index}` })),
      resources: { requests: { cpu: '250m', memory: '256Mi' }, limits: { memory: '1Gi' } },
      livenessProbe: { httpGet: { path: '/alive', port: 'web' } },
      volumeMounts: [{ name: 'settings', mountPath: '/etc/shop' }],
      securityContext: { readOnlyRootFilesystem: true, runAsUser: 1000 },
    },
  ],
  volumes: [{ name: 'settings', configMap: { name: 'shop' } }],
});

export const pod = (index: number, nodeName?: string): object => ({
  metadata: { name: `shop-${index}`, labels: { app: 'shop', cell: `c${index % 100}` } },
  spec: podSpec(index, nodeName),
});

export const deployment = (name: string, version: number): object => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name },
  spec: { selector: { matchLabels: { name } }, template: { metadata: { labels: { name } }, spec: podSpec(version) } },
});

const route = {
  type: 'object',
  required: ['name', 'weight'],
  properties: {
    name: { type: 'string', maxLength: 40, pattern: '^[a-z][a-z0-9]*$' },
    weight: { type: 'integer', minimum: 0 },
    scheme: { type: 'string', enum: ['plain', 'secure'], default: 'secure' },
  },
};

const routes = {
  type: 'array',
  maxItems: 32,
  items: route,
  'x-kubernetes-validations': [
    { rule: 'self.map(each, each.weight).sum() == 100' },
    { rule: 'self.all(a, self.exists_one(b, a.name == b.name))' },
  ],
};

export const splitDefinition = {
  metadata: { name: 'splits.example.com' },
  spec: {
    group: 'example.com',
    scope: 'Namespaced',
    names: { plural: 'splits', kind: 'Split' },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        schema: {
          openAPIV3Schema: { type: 'object', properties: { spec: { type: 'object', properties: { routes } } } },
        },
      },
    ],
  },
};

export const split = (index: number): object => ({
  apiVersion: 'example.com/v1',
  kind: 'Split',
  metadata: { name: `split-${index}` },
  spec: { routes: Array.from({ length: 5 }, (_, at) => ({ name: `route${at}`, weight: 20 })) },
});

export const leaseSpec = (holderIdentity: string): object => ({
  holderIdentity,
  leaseDurationSeconds: 40,
  renewTime: new Date().toISOString().replace('Z', '000Z'),
});
