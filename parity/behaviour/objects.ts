// Small valid objects, and the URLs they live at.

const CLUSTER_SCOPED = new RegExp(
  '^(Namespace|Node|PersistentVolume|Cluster\\w+|\\w+Class|CSI(Driver|Node)|CustomResourceDefinition|APIService|CertificateSigningRequest|' +
    '\\w+Configuration|\\w+AdmissionPolicy(Binding)?|FlowSchema|IPAddress|ServiceCIDR|(Token|Self\\w+|SubjectAccess)Review)$',
);

export const pluralOf = (kind) =>
  kind === 'Endpoints' ? 'endpoints' : `${kind.toLowerCase().replace(/s$/, 'se').replace(/y$/, 'ie')}s`;

export function collectionPath({ apiVersion, kind, metadata }, namespace) {
  const scope = CLUSTER_SCOPED.test(kind) ? '' : `/namespaces/${metadata?.namespace ?? namespace}`;
  return `${apiVersion === 'v1' ? '/api' : '/apis'}/${apiVersion}${scope}/${pluralOf(kind)}`;
}

/** A deep copy of `base` with `changes` laid over it. Lists are replaced, and undefined removes. */
export function merge(base, changes) {
  const isMap = (value) => value && typeof value === 'object' && !Array.isArray(value);
  if (!isMap(base) || !isMap(changes)) return structuredClone(changes);
  const result = structuredClone(base);
  for (const [key, value] of Object.entries(changes)) result[key] = merge(base[key], value);
  return result;
}

const object = (apiVersion, kind, name, rest = {}) => merge({ apiVersion, kind, metadata: { name } }, rest);
const container = (name = 'app', rest = {}) => ({ name, image: `${name}:1`, ...rest });
const template = (spec = {}) => ({
  metadata: { labels: { app: 'demo' } },
  spec: { containers: [container()], ...spec },
});
const withSpec =
  (apiVersion, kind, defaults) =>
  (name, spec = {}, metadata = {}) =>
    object(apiVersion, kind, name, { metadata, spec: merge(defaults, spec) });
const replicated = { replicas: 2, selector: { matchLabels: { app: 'demo' } }, template: template() };

/** Unless shown otherwise, a builder takes (name, spec, metadata). */
export const builders = {
  object,
  container,
  template,
  merge,
  base64: (text) => Buffer.from(text).toString('base64'),
  configMap: (name, data = { a: '1' }, metadata = {}) => object('v1', 'ConfigMap', name, { metadata, data }),
  secret: (name, rest) => object('v1', 'Secret', name, rest),
  rbac: (kind, name, rest) => object('rbac.authorization.k8s.io/v1', kind, name, rest),
  pod: withSpec('v1', 'Pod', { containers: [container()] }),
  node: withSpec('v1', 'Node', {}),
  service: withSpec('v1', 'Service', { ports: [{ port: 80 }] }),
  claim: withSpec('v1', 'PersistentVolumeClaim', {
    accessModes: ['ReadWriteOnce'],
    resources: { requests: { storage: '1Gi' } },
  }),
  volume: withSpec('v1', 'PersistentVolume', {
    accessModes: ['ReadWriteOnce'],
    capacity: { storage: '1Gi' },
    hostPath: { path: '/data' },
  }),
  deployment: withSpec('apps/v1', 'Deployment', replicated),
  replicaSet: withSpec('apps/v1', 'ReplicaSet', replicated),
  statefulSet: withSpec('apps/v1', 'StatefulSet', { ...replicated, serviceName: 'demo' }),
  daemonSet: withSpec('apps/v1', 'DaemonSet', { ...replicated, replicas: undefined }),
  job: withSpec('batch/v1', 'Job', { template: template({ restartPolicy: 'Never' }) }),
  lease: withSpec('coordination.k8s.io/v1', 'Lease', {}),
  budget: withSpec('policy/v1', 'PodDisruptionBudget', { selector: { matchLabels: { app: 'demo' } } }),
  autoscaler: withSpec('autoscaling/v2', 'HorizontalPodAutoscaler', {
    maxReplicas: 5,
    scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' },
  }),
  ingress: withSpec('networking.k8s.io/v1', 'Ingress', {
    defaultBackend: { service: { name: 'web', port: { number: 80 } } },
  }),
  /** OpenAPI schemas. */
  schema: {
    string: (rest) => ({ type: 'string', ...rest }),
    integer: (rest) => ({ type: 'integer', ...rest }),
    array: (items, rest) => ({ type: 'array', items, ...rest }),
    map: (additionalProperties, rest) => ({ type: 'object', additionalProperties, ...rest }),
    object: (properties, rest) => ({ type: 'object', properties, ...rest }),
    anything: () => ({ type: 'object', 'x-kubernetes-preserve-unknown-fields': true }),
    keyedBy: (...keys) => ({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': keys }),
    rules: (...rules) => ({
      'x-kubernetes-validations': rules.map((rule) => (typeof rule === 'string' ? { rule } : rule)),
    }),
  },
};
