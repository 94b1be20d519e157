import { expect, test } from 'vitest';
import { testServer } from '../../../test/support/server.ts';

const api = testServer();
const GROUP = 'rbac.authorization.k8s.io';
const [CLUSTER, LOCAL] = [`/apis/${GROUP}/v1`, `/apis/${GROUP}/v1/namespaces/default`];
const rule = (verb, resource, group = '', resourceNames?) => ({
  verbs: [verb],
  apiGroups: [group],
  resources: [resource],
  resourceNames,
});
const view = { kind: 'ClusterRole', name: 'view' };

test.each([
  [`${LOCAL}/roles`, { rules: [{}] }, ['rules[0].verbs', 'rules[0].apiGroups', 'rules[0].resources']],
  [`${LOCAL}/roles`, { rules: [{ verbs: ['get'], nonResourceURLs: ['/a'] }] }, ['rules[0].nonResourceURLs']],
  [
    `${CLUSTER}/clusterroles`,
    { metadata: { name: 'Any:name' }, rules: [{ verbs: ['get'], nonResourceURLs: ['/a'] }] },
    [],
  ],
  [`${CLUSTER}/clusterroles`, { metadata: { name: '..' } }, ['metadata.name']],
  [`${CLUSTER}/clusterroles`, { aggregationRule: {} }, ['aggregationRule.clusterRoleSelectors']],
  [`${CLUSTER}/clusterrolebindings`, { roleRef: { kind: 'Role', name: 'a' } }, ['roleRef.kind']],
  [
    `${CLUSTER}/clusterrolebindings`,
    { roleRef: view, subjects: [{ kind: 'ServiceAccount', name: 'a' }] },
    ['subjects[0].namespace'],
  ],
  [
    `${LOCAL}/rolebindings`,
    {
      roleRef: view,
      subjects: [
        { kind: 'Robot', name: 'a' },
        { kind: 'User', apiGroup: 'x' },
      ],
    },
    ['subjects[0].kind', 'subjects[1].name', 'subjects[1].apiGroup'],
  ],
])('%s with %j is refused at %j', async (path, fields, refused) => {
  const { causes } = await api.post(`${path}?dryRun=All`, { metadata: { name: 'a' }, ...fields });
  expect(causes.map((cause) => cause.split(':')[0])).toEqual(refused);
});

test("a binding's role cannot change", async () => {
  await api.must.post(`${LOCAL}/rolebindings`, { metadata: { name: 'fixed' }, roleRef: view });
  expect((await api.patch(`${LOCAL}/rolebindings/fixed`, { roleRef: { name: 'edit' } })).text).toContain(
    'cannot change roleRef',
  );
});

async function grant(user, rules) {
  const { metadata } = await api.must.post(`${LOCAL}/roles`, { metadata: { generateName: 'grant-' }, rules });
  await api.must.post(`${LOCAL}/rolebindings`, {
    metadata: { name: metadata.name },
    roleRef: { kind: 'Role', name: metadata.name },
    subjects: [{ kind: 'User', name: user }],
  });
}

test('a role gives no more than its author holds, unless they may escalate', async () => {
  const jo = await api.asUser('jo');
  await grant('jo', [rule('create', 'roles', GROUP), rule('get', 'pods', '', ['one'])]);
  const create = (rules) => jo.post(`${LOCAL}/roles?dryRun=All`, { metadata: { name: 'a' }, rules });
  expect((await create([rule('get', 'pods', '', ['one'])])).status).toBe(201);
  for (const wider of [rule('get', 'pods'), rule('*', 'pods', '', ['one']), rule('get', 'pods/log', '', ['one'])]) {
    expect((await create([wider])).body.message).toContain('attempting to grant RBAC permissions not currently held');
  }
  await grant('jo', [rule('escalate', 'roles', GROUP)]);
  expect((await create([rule('*', '*')])).status).toBe(201);
});

test('a binding needs the rights that it gives, or the verb bind', async () => {
  const kim = await api.asUser('kim');
  await grant('kim', [rule('create', 'rolebindings', GROUP)]);
  const bind = () =>
    kim.post(`${LOCAL}/rolebindings?dryRun=All`, {
      metadata: { name: 'a' },
      roleRef: { kind: 'ClusterRole', name: 'cluster-admin' },
    });
  expect((await bind()).status).toBe(403);
  await grant('kim', [rule('bind', 'clusterroles', GROUP, ['cluster-admin'])]);
  expect((await bind()).status).toBe(201);
});
