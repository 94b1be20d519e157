// RBAC and certificate requests. Bindings name subjects and roles that do not exist.
import { condition, matchNothing, TIME } from './parts.ts';
import { certificate, certificateRequest } from './pem.ts';

const apiGroup = 'rbac.authorization.k8s.io';
const apiVersion = `${apiGroup}/v1`;
const rule = {
  apiGroups: ['fields.test'],
  resources: ['widgets', 'widgets/status'],
  resourceNames: ['one'],
  verbs: ['get', 'update'],
};
const subjects = [
  { kind: 'User', apiGroup, name: 'fields-nobody' },
  { kind: 'Group', name: 'fields:nobody' },
  { kind: 'ServiceAccount', namespace: 'fields', name: 'absent' },
];
const bindings = (kind) => ({
  minimal: { roleRef: { kind, name: 'fields-absent' } },
  rich: { roleRef: { apiGroup, kind: 'ClusterRole', name: 'fields-absent' }, subjects },
});

export default [
  { apiVersion, kind: 'Role', samples: { minimal: {}, rich: { rules: [rule] } } },
  {
    apiVersion,
    kind: 'ClusterRole',
    samples: {
      minimal: {},
      rich: { rules: [rule, { nonResourceURLs: ['/fields', '/fields/*'], verbs: ['get'] }] },
      aggregated: { aggregationRule: { clusterRoleSelectors: [matchNothing] } },
    },
  },
  { apiVersion, kind: 'RoleBinding', samples: bindings('Role') },
  { apiVersion, kind: 'ClusterRoleBinding', samples: bindings('ClusterRole') },
  {
    apiVersion: 'certificates.k8s.io/v1',
    kind: 'CertificateSigningRequest',
    samples: {
      minimal: {
        spec: { request: certificateRequest, signerName: 'fields.test/signer', usages: ['client auth'] },
        status: { conditions: [condition('Failed', { lastUpdateTime: TIME })] },
      },
      rich: {
        spec: {
          request: certificateRequest,
          signerName: 'kubernetes.io/kube-apiserver-client',
          expirationSeconds: 3600,
          usages: ['digital signature', 'key encipherment', 'client auth'],
          username: 'overwritten',
          uid: 'overwritten',
          groups: ['overwritten'],
          extra: { scope: ['overwritten'] },
        },
        status: { certificate, conditions: [condition('Checked', { lastUpdateTime: TIME })] },
      },
    },
  },
];
