// Validating admission is shown the object as it will take effect.
import { expect, test } from 'vitest';
import { rule, serveWebhooks } from '../support/admission.ts';
import { DEFINITIONS, definitionOf } from '../support/definition.ts';
import { testServer } from '../support/server.ts';

const DEFAULT = '/api/v1/namespaces/default';
const api = testServer();

test('a Namespace with a generated name has that name as its label', async () => {
  const calls = await serveWebhooks(api, 'validating', [{ rules: [rule('namespaces')] }]);
  const labels = { 'kubernetes.io/metadata.name': 'kube-system' };
  const { metadata } = await api.must.post('/api/v1/namespaces', { metadata: { generateName: 'a-', labels } });
  expect(calls.map(({ object }) => object.metadata.labels)).toEqual([{ 'kubernetes.io/metadata.name': metadata.name }]);
});

test('a TokenRequest has its account and its audiences, and one that is invalid is never shown', async () => {
  const calls = await serveWebhooks(api, 'validating', [{ rules: [rule('serviceaccounts/token')] }]);
  const path = `${DEFAULT}/serviceaccounts/default`;
  expect((await api.post(`${path}/token`, { spec: { expirationSeconds: 1 } })).status).toBe(422);
  const { spec } = await api.must.post(`${path}/token`, { spec: {}, status: { token: 'mine' } });
  const { uid } = (await api.must.get(path)).metadata;
  expect(spec.audiences).toHaveLength(1);
  expect(calls).toMatchObject([{ object: { metadata: { name: 'default', uid }, spec, status: { token: '' } } }]);
});

test('a delete of a collection stops at the first refusal', async () => {
  for (const name of 'abcd') await api.must.post(`${DEFAULT}/configmaps`, { metadata: { name } });
  await serveWebhooks(api, 'validating', [
    { answer: ({ oldObject }) => ({ allowed: oldObject.metadata.name !== 'b' }) },
  ]);
  expect((await api.delete(`${DEFAULT}/configmaps`)).status).toBe(400);
  const { items } = await api.must.get(`${DEFAULT}/configmaps`);
  expect(items.map(({ metadata }) => metadata.name)).toEqual(['b', 'c', 'd']);
});

test("the deletes of a collection have no name, and a Namespace's has its uid as a precondition", async () => {
  const { metadata } = await api.must.post('/api/v1/namespaces', { metadata: { name: 'doomed' } });
  await api.must.post('/api/v1/namespaces/doomed/secrets', { metadata: { name: 's' } });
  const calls = await serveWebhooks(api, 'validating', [{ rules: [rule('*', ['DELETE'])] }]);
  for (const rest of ['/secrets', '']) await api.must.delete(`/api/v1/namespaces/doomed${rest}`);
  expect(calls.map(({ name, options }) => [name, options.preconditions])).toEqual([
    [undefined, undefined],
    ['doomed', { uid: metadata.uid }],
  ]);
});

test('a rule for core Events also holds through events.k8s.io', async () => {
  const calls = await serveWebhooks(api, 'validating', [{ rules: [rule('events')] }]);
  const event = { eventTime: '2020-01-01T00:00:00.000000Z', type: 'Normal', reason: 'R', action: 'A', note: 'hello' };
  const source = { reportingController: 'a.test/b', reportingInstance: 'i', regarding: { namespace: 'default' } };
  await api.must.post('/apis/events.k8s.io/v1/namespaces/default/events', {
    metadata: { name: 'e' },
    ...event,
    ...source,
  });
  expect(calls).toMatchObject([{ object: { apiVersion: 'v1', message: 'hello' } }]);
});

test('a custom resource with the plural of a review still needs its namespace', async () => {
  await api.must.post(DEFINITIONS, definitionOf('LocalSubjectAccessReview', { scope: 'Namespaced' }));
  const object = { apiVersion: 'example.com/v1', kind: 'LocalSubjectAccessReview', metadata: { name: 'a' } };
  const create = () => api.post('/apis/example.com/v1/namespaces/absent/localsubjectaccessreviews', object);
  await expect.poll(async () => (await create()).body?.message).toBe('namespaces "absent" not found');
});
