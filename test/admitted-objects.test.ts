// Validating admission is shown the object as it will take effect.
import { expect, test } from 'vitest';
import { rule, serveWebhooks } from './support/admission.ts';
import { DEFINITIONS, definitionOf } from './support/definition.ts';
import { testServer } from './support/server.ts';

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

test('a custom resource with the plural of a review still needs its namespace', async () => {
  await api.must.post(DEFINITIONS, definitionOf('LocalSubjectAccessReview', { scope: 'Namespaced' }));
  const object = { apiVersion: 'example.com/v1', kind: 'LocalSubjectAccessReview', metadata: { name: 'a' } };
  const create = () => api.post('/apis/example.com/v1/namespaces/absent/localsubjectaccessreviews', object);
  await expect.poll(async () => (await create()).body?.message).toBe('namespaces "absent" not found');
});
