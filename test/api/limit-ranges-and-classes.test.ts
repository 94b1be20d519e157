import { expect, test } from 'vitest';
import { NAMESPACE } from '../../src/resources/core/pods/fixtures.ts';
import { testServer } from '../support/server.ts';

const api = testServer();
const RANGES = `${NAMESPACE}/limitranges`;
const PRIORITIES = '/apis/scheduling.k8s.io/v1/priorityclasses';
const RUNTIMES = '/apis/node.k8s.io/v1/runtimeclasses';
const range = (item) => ({ spec: { limits: [item] } });

test.each([
  [RANGES, range({ type: 'Pod', min: { cpu: '2' }, max: { cpu: '1' } }), 'min value 2 is greater than max value 1'],
  [RANGES, range({ type: 'Pod', default: { cpu: '1' } }), "may not be specified when `type` is 'Pod'"],
  [
    RANGES,
    range({ type: 'Pod', min: { cpu: '1' }, max: { cpu: '2' }, maxLimitRequestRatio: { cpu: '3' } }),
    'max/min = 2.0',
  ],
  [RANGES, range({ type: 'PersistentVolumeClaim' }), 'either minimum or maximum storage'],
  [PRIORITIES, { value: 1_000_000_001 }, 'maximum allowed value'],
  [PRIORITIES, { metadata: { name: 'system-mine' } }, 'reserved for system use only'],
  [RUNTIMES, { handler: 'a.b' }, 'must not contain dots'],
  [RUNTIMES, { handler: 'a', scheduling: { tolerations: [{ key: 'a' }, { key: 'a' }] } }, 'Duplicate value'],
])('%s refuses %j', async (path, fields, cause) => {
  expect((await api.post(path, { metadata: { name: 'a' }, ...fields })).causes).toEqual([
    expect.stringContaining(cause),
  ]);
});

test('a LimitRange gets a name, and its defaults from its maximum', async () => {
  const { metadata, spec } = await api.must.post(RANGES, range({ type: 'Container', max: { cpu: '1' } }));
  expect(spec.limits).toMatchObject([{ default: { cpu: '1' }, defaultRequest: { cpu: '1' } }]);
  expect((await api.must.get(`${RANGES}/${metadata.name}`)).spec).toEqual(spec);
});

test("the system's priority classes stay as they are", async () => {
  expect((await api.delete(`${PRIORITIES}/system-node-critical`)).status).toBe(403);
  expect((await api.patch(`${PRIORITIES}/system-node-critical`, { value: 1 })).causes).toEqual([
    'value: Forbidden: may not be changed in an update.',
  ]);
});
