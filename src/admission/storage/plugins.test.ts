import { beforeAll, expect, test } from 'vitest';
import { testServer } from '../../../test/support/server.ts';

const api = testServer();
const CLAIMS = '/api/v1/namespaces/default/persistentvolumeclaims';
const resources = (storage) => ({ requests: { storage } });
const createClaim = (name, storageClassName?) =>
  api.must.post(CLAIMS, {
    metadata: { name },
    spec: { accessModes: ['ReadWriteOnce'], resources: resources('1Gi'), storageClassName },
  });

beforeAll(async () => {
  const annotations = { 'storageclass.kubernetes.io/is-default-class': 'true' };
  const CLASSES = '/apis/storage.k8s.io/v1/storageclasses';
  await api.must.post(CLASSES, { metadata: { name: 'fixed', annotations }, provisioner: 'a' });
  await api.must.post(CLASSES, { metadata: { name: 'growing' }, provisioner: 'a', allowVolumeExpansion: true });
});

test('a claim is protected, and given the default class unless it asks for none', async () => {
  expect(await createClaim('unsaid')).toMatchObject({
    metadata: { finalizers: ['kubernetes.io/pvc-protection'] },
    spec: { storageClassName: 'fixed' },
  });
  expect((await createClaim('none', '')).spec.storageClassName).toBe('');
});

test.each([
  ['growing', 200],
  ['fixed', 403],
  ['missing', 403],
])('a bound claim of the class %s that grows gets a %i', async (name, status) => {
  await createClaim(name, name);
  await api.must.patch(`${CLAIMS}/${name}/status`, { status: { phase: 'Bound' } });
  expect((await api.patch(`${CLAIMS}/${name}`, { spec: { resources: resources('2Gi') } })).status).toBe(status);
});
