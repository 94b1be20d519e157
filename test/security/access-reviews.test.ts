import { beforeAll, expect, test } from 'vitest';
import { testServer } from '../support/server.ts';

const api = testServer();
const REVIEWS = '/apis/authorization.k8s.io/v1';
const RBAC = '/apis/rbac.authorization.k8s.io/v1/namespaces/default';
const rule = { verbs: ['get'], apiGroups: [''], resources: ['pods'] };
const getPods = { verb: 'get', resource: 'pods', namespace: 'default' };

beforeAll(async () => {
  await api.must.post(`${RBAC}/roles`, { metadata: { name: 'reader' }, rules: [rule] });
  await api.must.post(`${RBAC}/rolebindings`, {
    metadata: { name: 'reader' },
    roleRef: { kind: 'Role', name: 'reader' },
    subjects: [{ kind: 'User', name: 'ann' }],
  });
});

test('a review answers for the user that it names', async () => {
  const ask = async (user) =>
    (await api.must.post(`${REVIEWS}/subjectaccessreviews`, { spec: { user, resourceAttributes: getPods } })).status;
  expect(await ask('ann')).toEqual({
    allowed: true,
    reason: 'RBAC: allowed by RoleBinding "reader/default" of Role "reader" to User "ann"',
  });
  expect(await ask('bob')).toEqual({ allowed: false });
});

test('a user reviews only their own access, whatever the body says', async () => {
  const bob = await api.asUser('bob');
  const body = { spec: { user: 'ann', resourceAttributes: getPods }, status: { allowed: true } };
  expect((await bob.must.post(`${REVIEWS}/selfsubjectaccessreviews`, body)).status).toEqual({ allowed: false });
  expect((await bob.post(`${REVIEWS}/subjectaccessreviews`, body)).status).toBe(403);
});

test('a local review cannot ask about another namespace', async () => {
  const { causes } = await api.post(`${REVIEWS}/namespaces/other/localsubjectaccessreviews`, {
    spec: { user: 'ann', resourceAttributes: getPods },
  });
  expect(causes).toEqual([
    'spec.resourceAttributes.namespace: Invalid value: "default": must match metadata.namespace',
  ]);
});

test('a selector that cannot be read is reported', async () => {
  const { status } = await api.must.post(`${REVIEWS}/subjectaccessreviews`, {
    spec: { user: 'ann', resourceAttributes: { ...getPods, labelSelector: { rawSelector: 'a b' } } },
  });
  expect(status.evaluationError).toBe('spec.resourceAttributes.labelSelector ignored due to parse error');
});

test('a rules review lists what is granted in one namespace', async () => {
  const ann = await api.asUser('ann');
  const rulesIn = async (namespace) =>
    (await ann.must.post(`${REVIEWS}/selfsubjectrulesreviews`, { spec: { namespace } })).status.resourceRules;
  expect(await rulesIn('default')).toContainEqual(rule);
  expect(await rulesIn('other')).not.toContainEqual(rule);
});
