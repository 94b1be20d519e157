import { expect, test } from 'vitest';
import { cellsOf, condition, containing, releaseServer } from '../../../test/support/release-server.ts';

const [first, api] = [releaseServer('1.35', { StorageVersionMigrator: true }), releaseServer('1.37')];
const [BETA, V1] = ['v1beta1', 'v1'].map(
  (version) => `/apis/storagemigration.k8s.io/${version}/storageversionmigrations`,
);
const migration = (name, resource = { group: 'apps', resource: 'deployments' }) => ({
  metadata: { name },
  spec: { resource },
});

test('a migration names one resource for good', async () => {
  const { causes } = await api.post(V1, migration('a', { group: 'A', resource: '' }));
  expect(causes).toEqual(containing('resource is required to be set', 'spec.resource.group: Invalid value: "A"'));
  await api.must.post(V1, migration('a'));
  expect((await api.patch(`${V1}/a`, { spec: { resource: { group: 'b' } } })).causes).toEqual([
    'spec: Invalid value: {"Resource":{"group":"b","resource":"deployments"}}: field is immutable',
  ]);
});

test('its outcome and its revision are set once', async () => {
  await api.must.post(V1, migration('b'));
  const report = async (status) => (await api.patch(`${V1}/b/status`, { status })).causes;
  expect(await report({ resourceVersion: '07' })).toEqual(containing('not well formed: 07'));
  expect(await report({ conditions: [condition('Succeeded'), condition('Failed')] })).toEqual(
    containing('Both success'),
  );
  expect(await report({ resourceVersion: '7', conditions: [condition('Succeeded')] })).toEqual([]);
  expect(await report({ resourceVersion: '8', conditions: null })).toEqual(
    containing('immutable', 'Success condition cannot'),
  );
  expect(await cellsOf(api, `${V1}/b`)).toEqual(['b', 'deployments.apps', 'Succeeded']);
});

test('only 1.35 needs the revision at once, and refuses a finished one that still runs', async () => {
  const status = { conditions: [condition('Running'), condition('Failed')] };
  for (const each of [first, api]) await each.must.post(BETA, migration('c'));
  expect((await first.patch(`${BETA}/c/status`, { status })).causes).toEqual(
    containing('not well formed', 'when failed condition'),
  );
  expect((await api.patch(`${BETA}/c/status`, { status })).status).toBe(200);
});
