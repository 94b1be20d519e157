import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fileWith, serverWith } from '../support/configured.ts';
import { grant } from '../support/grants.ts';
import { scratchFolder, testServer } from '../support/server.ts';

const OWN = 'authentication.k8s.io';
const WHO = `/apis/${OWN}/v1/selfsubjectreviews`;
const ACCOUNT = 'system:serviceaccount:default:default';
const api = testServer({ change: (options) => ({ ...options, release: '1.36' }) });

const onReviews = (mode) => ({
  verbs: [`impersonate-on:${mode}:create`],
  apiGroups: [OWN],
  resources: ['selfsubjectreviews'],
});
const whom = (mode, resource, resourceNames?) => ({
  verbs: [`impersonate:${mode}`],
  apiGroups: [OWN],
  resources: [resource],
  resourceNames,
});

let serial = 0;
async function callerWith(...rules) {
  const name = `caller-${++serial}`;
  await grant(api, name, ...rules);
  return api.asUser(name);
}

/** Whom the server takes `caller` for, or why not. */
async function seenAs(caller, user, more = {}) {
  const { body } = await caller.post(WHO, {}, { 'impersonate-user': user, ...more });
  return body.status.userInfo ?? body.message;
}

test('it takes a grant for the user, and one for the request', async () => {
  expect(await seenAs(await callerWith(whom('user-info', 'users')), 'jo')).toContain(
    'cannot impersonate-on:user-info:create',
  );
  expect(await seenAs(await callerWith(onReviews('user-info')), 'jo')).toContain(
    'cannot impersonate:user-info resource "users"',
  );
  const caller = await callerWith(onReviews('user-info'), whom('user-info', 'users', ['jo']));
  expect(await seenAs(caller, 'jo')).toEqual({ username: 'jo', groups: ['system:authenticated'] });
  expect(await seenAs(caller, 'al')).toContain('users.authentication.k8s.io "al" is forbidden');
  expect((await caller.get('/api', { 'impersonate-user': 'jo' })).body.message).toContain(
    'cannot impersonate-on:user-info:get path',
  );
});

test('a grant for users is none for nodes or service accounts', async () => {
  const caller = await callerWith(onReviews('user-info'), whom('user-info', '*'));
  for (const user of ['system:node:a', ACCOUNT]) expect(await seenAs(caller, user)).toContain('forbidden');
});

test('groups, a uid and extra values each need their own grant', async () => {
  const caller = await callerWith(
    onReviews('user-info'),
    whom('user-info', 'users'),
    whom('user-info', 'groups', ['a', '*']),
  );
  const inGroups = (...groups) => seenAs(caller, 'jo', { 'impersonate-group': groups });
  expect((await inGroups('a')).groups).toEqual(['a', 'system:authenticated']);
  expect(await inGroups('a', 'b')).toContain('"b" is forbidden');
  expect((await inGroups('b', 'c', 'd', 'e')).groups).toHaveLength(5);
  expect(await inGroups('b', 'c', 'd', 'system:masters')).toContain('the system:masters group is not allowed');
  expect(await seenAs(caller, 'jo', { 'impersonate-uid': '1' })).toContain('resource "uids"');
  expect(await seenAs(caller, 'jo', { 'impersonate-extra-a.test%2fb': 'c' })).toContain(
    'resource "userextras/a.test/b"',
  );
  expect(await seenAs(caller, 'jo', { 'impersonate-extra-b': 'c' })).toContain('invalid key in extra');
});

test('a node or a service account has its own groups, and can be given no others', async () => {
  const caller = await callerWith(
    ...[onReviews('arbitrary-node'), whom('arbitrary-node', '*')],
    ...[onReviews('serviceaccount'), whom('serviceaccount', '*')],
  );
  expect((await seenAs(caller, 'system:node:a')).groups).toEqual(['system:nodes', 'system:authenticated']);
  expect((await seenAs(caller, ACCOUNT)).groups).toContain('system:serviceaccounts:default');
  for (const user of ['system:node:a', ACCOUNT])
    expect(await seenAs(caller, user, { 'impersonate-group': 'a' })).toContain('cannot impersonate resource');
});

test('a service account may be granted only the node that its token is bound to', async () => {
  await grant(api, ACCOUNT, onReviews('associated-node'), whom('associated-node', 'nodes'));
  await api.must.post('/api/v1/nodes', { metadata: { name: 'own' } });
  const withToken = async (spec) =>
    api.as((await api.must.post('/api/v1/namespaces/default/serviceaccounts/default/token', { spec })).status);
  const bound = await withToken({ boundObjectRef: { apiVersion: 'v1', kind: 'Node', name: 'own' } });
  expect((await seenAs(bound, 'system:node:own')).username).toBe('system:node:own');
  expect(await seenAs(bound, 'system:node:other')).toContain('forbidden');
  expect(await seenAs(await withToken({}), 'system:node:own')).toContain('forbidden');
});

test('the plain verb still allows any request', async () => {
  const caller = await callerWith({ verbs: ['impersonate'], apiGroups: [''], resources: ['users'] });
  expect(await seenAs(caller, 'system:node:a')).toEqual({
    username: 'system:node:a',
    groups: ['system:authenticated'],
  });
});

test.each([
  ['1.35', 'ConstrainedImpersonation=true', { impersonationConstraint: 'impersonate:user-info' }],
  ['1.36', 'ConstrainedImpersonation=false', undefined],
])('in %s with %s, the audit log says what allowed it', async (release, gates, metadata) => {
  const path = join(scratchFolder(), 'audit.log');
  const policy = {
    apiVersion: 'audit.k8s.io/v1',
    kind: 'Policy',
    rules: [{ level: 'Metadata' }],
    omitStages: ['RequestReceived'],
  };
  const own = await serverWith({
    'emulated-version': release,
    'feature-gates': gates,
    'audit-policy-file': fileWith(policy),
    'audit-log-path': path,
  });
  await seenAs(own, 'jo');
  await own.stop();
  const { impersonatedUser, authenticationMetadata } = JSON.parse(readFileSync(path, 'utf8'));
  expect([impersonatedUser.username, authenticationMetadata]).toEqual(['jo', metadata]);
});
