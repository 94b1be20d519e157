import { expect, test } from 'vitest';
import { configMapsOf, resourceClaimsOf, secretsOf, volumeClaimsOf } from './pod-references.ts';

const pod = {
  metadata: { name: 'web' },
  spec: {
    imagePullSecrets: [{ name: 'pull' }, {}],
    containers: [{ envFrom: [{ configMapRef: { name: 'env' } }] }],
    ephemeralContainers: [{ env: [{ valueFrom: { secretKeyRef: { name: 'debug' } } }] }],
    volumes: [
      { projected: { sources: [{ secret: { name: 'projected' } }, { configMap: { name: 'ca' } }] } },
      { rbd: { secretRef: { name: 'ceph' } } },
      { persistentVolumeClaim: { claimName: 'data' } },
      { name: 'scratch', ephemeral: {} },
    ],
    resourceClaims: [{ name: 'a', resourceClaimName: 'shared' }, { name: 'b' }, { name: 'c' }],
  },
  status: { resourceClaimStatuses: [{ name: 'b', resourceClaimName: 'made' }] },
};

test.each([
  [secretsOf, ['pull', 'debug', 'projected', 'ceph']],
  [configMapsOf, ['env', 'ca']],
  [volumeClaimsOf, ['data', 'web-scratch']],
  [resourceClaimsOf, ['shared', 'made']],
])('%o', (find, names) => {
  expect([...find(pod)]).toEqual(names);
});
