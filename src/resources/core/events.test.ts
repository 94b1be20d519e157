import { expect, test } from 'vitest';
import { testServer } from '../../../test/support/server.ts';

const api = testServer();
const CORE = '/api/v1/namespaces/default/events';
const NEW = '/apis/events.k8s.io/v1/namespaces/default/events';
const eventTime = '2020-01-01T00:00:00.000000Z';
const event = (name, fields = {}) => ({
  metadata: { name },
  eventTime,
  regarding: { kind: 'Pod', namespace: 'default', name },
  type: 'Normal',
  reason: 'Pulled',
  action: 'Pull',
  reportingController: 'kubelet',
  reportingInstance: 'one',
  ...fields,
});

test('both forms show and select the same events', async () => {
  await api.must.post(NEW, event('pulled', { note: 'done' }));
  await api.must.post(CORE, { metadata: { name: 'Old:style' }, count: 3 });
  expect((await api.get(`${CORE}?fieldSelector=source=kubelet,involvedObject.name=pulled`)).body.items).toMatchObject([
    { message: 'done', reportingComponent: 'kubelet' },
  ]);
  expect((await api.get(`${NEW}?fieldSelector=regarding.kind!=Pod`)).body.items).toMatchObject([
    { deprecatedCount: 3 },
  ]);
  expect((await api.get(`${NEW}?fieldSelector=source=kubelet`)).status).toBe(400);
});

test.each([
  [{ eventTime: null }, 'eventTime: Required value'],
  [{ type: 'Odd' }, 'has invalid value: Odd'],
  [{ deprecatedCount: 1 }, 'count: Invalid value: "": needs to be unset'],
  [{ series: { count: 1, lastObservedTime: eventTime } }, 'should be at least 2'],
  [{ note: 'a'.repeat(1025) }, 'can have at most 1024 characters'],
  [{ metadata: { name: 'A' } }, 'metadata.name: Invalid value'],
])('the new form refuses case %#', async (fields, cause) => {
  expect((await api.post(NEW, event('a', fields))).causes).toEqual([expect.stringContaining(cause)]);
});

test('the new form changes only a series, and the core form anything', async () => {
  await api.must.post(NEW, event('kept'));
  expect((await api.patch(`${NEW}/kept`, { note: 'a' })).causes).toEqual([
    'message: Invalid value: "a": field is immutable',
  ]);
  expect((await api.patch(`${NEW}/kept`, { series: { count: 2, lastObservedTime: eventTime } })).status).toBe(200);
  expect((await api.patch(`${CORE}/kept`, { message: 'a' })).status).toBe(200);
});
