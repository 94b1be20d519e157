import { expect, test } from 'vitest';
import { testServer } from '../../../test/support/server.ts';

const api = testServer();
const LEASES = '/apis/coordination.k8s.io/v1/namespaces/default/leases';

test('an update creates a lease, and after that needs its version', async () => {
  const lease = { metadata: { name: 'leader' }, spec: { holderIdentity: 'me', strategy: 'behind a closed gate' } };
  const created = await api.put(`${LEASES}/leader`, lease);
  expect([created.status, created.body.spec]).toEqual([201, { holderIdentity: 'me' }]);
  expect((await api.put(`${LEASES}/leader`, lease)).causes).toEqual([
    'metadata.resourceVersion: Invalid value: 0: must be specified for an update',
  ]);
});

test('its numbers are checked', async () => {
  const { causes } = await api.post(LEASES, {
    metadata: { name: 'a' },
    spec: { leaseDurationSeconds: 0, leaseTransitions: -1 },
  });
  expect(causes).toEqual([
    'spec.leaseDurationSeconds: Invalid value: 0: must be greater than 0',
    'spec.leaseTransitions: Invalid value: -1: must be greater than or equal to 0',
  ]);
});
