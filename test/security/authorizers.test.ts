import { describe, expect, test } from 'vitest';
import { fileWith, peerWith, rewrite, serverWith } from '../support/configured.ts';

const NAMESPACE = '/api/v1/namespaces/default';
const statuses = (client, ...paths) => Promise.all(paths.map(async (path) => (await client.get(path)).status));

describe('ABAC', () => {
  const line = (spec) =>
    JSON.stringify({ apiVersion: 'abac.authorization.kubernetes.io/v1beta1', kind: 'Policy', spec });
  const withPolicies = (...specs) =>
    serverWith({
      'authorization-mode': 'ABAC',
      'authorization-policy-file': fileWith(['# rules', ...specs.map(line)].join('\n')),
    });

  test('allows what a line says, and no more', async () => {
    const api = await withPolicies(
      { user: 'jo', group: 'team', namespace: 'default', resource: 'configmaps', readonly: true },
      { user: '*', nonResourcePath: '/livez*' },
      { namespace: '*', resource: '*', apiGroup: '*' },
    );
    const jo = await api.asUser('jo', ['team']);
    const paths = [`${NAMESPACE}/configmaps`, '/livez/ping', `${NAMESPACE}/secrets`, '/api/v1/configmaps', '/readyz'];
    expect(await statuses(jo, ...paths)).toEqual([200, 200, 403, 403, 403]);
    expect((await jo.post(paths[0], { metadata: { name: 'a' } })).status).toBe(403);
    expect(await statuses(await api.asUser('jo'), paths[0])).toEqual([403]);
    expect(await statuses(api.as({}), paths[1])).toEqual([403]);
  });

  test('can be named in an AuthorizationConfiguration', async () => {
    const api = await serverWith({
      'authorization-policy-file': fileWith('{"user": "jo", "resource": "secrets"}'),
      'authorization-config': fileWith(
        'apiVersion: apiserver.config.k8s.io/v1\nkind: AuthorizationConfiguration\nauthorizers: [{type: ABAC, name: abac}]',
      ),
    });
    expect(await statuses(await api.asUser('jo'), `${NAMESPACE}/secrets`, `${NAMESPACE}/pods`)).toEqual([200, 403]);
  });
});

describe('a webhook by flags', () => {
  test('is told what is asked, once, and a denial is final', async () => {
    const hook = await peerWith(({ spec }) => ({
      status: spec.resourceAttributes
        ? { allowed: spec.user === 'jo' }
        : { allowed: true, denied: true, reason: 'not today' },
    }));
    const api = await serverWith({
      'authorization-mode': 'Webhook,RBAC',
      'authorization-webhook-config-file': hook.kubeconfig(),
    });
    const jo = await api.asUser('jo');
    const path = `${NAMESPACE}/pods?labelSelector=a=b`;
    expect([...(await statuses(jo, path, path)), ...(await statuses(jo, path))]).toEqual([200, 200, 200]);
    expect(hook.received.map(({ body }) => body.spec)).toEqual([
      {
        user: 'jo',
        group: ['system:authenticated'],
        extra: { 'authentication.kubernetes.io/credential-id': [expect.any(String)] },
        resourceAttributes: {
          ...{ namespace: 'default', verb: 'list', version: 'v1', resource: 'pods' },
          labelSelector: { requirements: [{ key: 'a', operator: 'In', values: ['b'] }] },
        },
      },
    ]);
    expect(await statuses(await api.asUser('al'), path)).toEqual([403]);
    expect((await jo.get('/version')).body).toMatchObject({ code: 403, message: expect.stringContaining('not today') });
  });

  test.each([false, true])('is told of selectors only if AuthorizeWithSelectors is open: %s', async (isOpen) => {
    const hook = await peerWith(() => ({ status: { allowed: true } }));
    const api = await serverWith({
      'emulated-version': '1.31',
      'feature-gates': `AuthorizeWithSelectors=${isOpen}`,
      'authorization-mode': 'Webhook',
      'authorization-webhook-config-file': hook.kubeconfig(),
    });
    await (await api.asUser('jo')).must.get(`${NAMESPACE}/pods?labelSelector=a=b`);
    expect(hook.received.map(({ body }) => 'labelSelector' in body.spec.resourceAttributes)).toEqual([isOpen]);
  });

  test('that no mode would use stops the start', () =>
    expect(serverWith({ 'authorization-webhook-config-file': 'hook.yaml' })).rejects.toThrow('to have Webhook'));
});

test('a configuration file stops the start if its gate was closed', () =>
  expect(
    serverWith({ 'emulated-version': '1.31', 'feature-gates': 'AllBeta=false', 'authorization-config': 'a.yaml' }),
  ).rejects.toThrow('--authorization-config requires the StructuredAuthorizationConfiguration feature'));

describe('a configuration file', () => {
  const configuration = (...authorizers) => ({
    apiVersion: 'apiserver.config.k8s.io/v1',
    kind: 'AuthorizationConfiguration',
    authorizers,
  });
  const allowAll = { type: 'AlwaysAllow', name: 'alwaysallow' };
  const calling = (hook, fields) => ({
    type: 'Webhook',
    name: 'hook',
    webhook: {
      timeout: '3s',
      failurePolicy: 'Deny',
      subjectAccessReviewVersion: 'v1',
      matchConditionSubjectAccessReviewVersion: 'v1',
      connectionInfo: { type: 'KubeConfigFile', kubeConfigFile: hook.kubeconfig() },
      ...fields,
    },
  });
  const joUnder = async (...authorizers) =>
    (await serverWith({ 'authorization-config': fileWith(configuration(...authorizers)) })).asUser('jo');

  test('a webhook is asked only if its conditions hold, and one that cannot be judged denies', async () => {
    const hook = await peerWith(() => ({ status: { denied: true } }));
    const matchConditions = [
      { expression: 'request.resourceAttributes.namespace == "default"' },
      { expression: '!has(request.nonResourceAttributes) || request.nonResourceAttributes.path != "/version"' },
    ];
    const jo = await joUnder(calling(hook, { matchConditions }), allowAll);
    expect(await statuses(jo, `${NAMESPACE}/pods`, '/api/v1/pods', '/version', '/livez')).toEqual([403, 200, 200, 500]);
    expect(hook.received).toMatchObject([{ body: { spec: { groups: ['system:authenticated'] } } }]);
  });

  test.each([
    ['Deny', 500],
    ['NoOpinion', 200],
  ])('a webhook that does not answer, with the policy %s', async (failurePolicy, status) => {
    const hook = await peerWith(() => new Promise(() => {}));
    expect(
      await statuses(await joUnder(calling(hook, { failurePolicy, timeout: '50ms' }), allowAll), '/version'),
    ).toEqual([status]);
  });

  test('neither a failure nor an answer that must not be cached is remembered', async () => {
    const answers = [503, { status: { allowed: true } }, { status: { denied: true } }];
    const jo = await joUnder(calling(await peerWith(() => answers.shift()), { cacheAuthorizedRequests: false }));
    for (const status of [500, 200, 403]) expect(await statuses(jo, '/version')).toEqual([status]);
  });

  test('a change is followed, unless it is bad', async () => {
    const hook = await peerWith(() => ({ status: { denied: true } }));
    const path = fileWith(configuration(allowAll));
    const api = await serverWith({ 'authorization-config': path });
    const jo = await api.asUser('jo');
    rewrite(path, configuration(calling(hook, { matchConditions: [{ expression: 'request.name == "a"' }] }), allowAll));
    await expect.poll(() => api.logs.join('')).toContain('authorizers[0].webhook.matchConditions[0].expression');
    expect(await statuses(jo, '/version')).toEqual([200]);
    rewrite(path, configuration(calling(hook), allowAll));
    await expect.poll(() => statuses(jo, '/version')).toEqual([403]);
  });

  test('cannot be given with a mode', () =>
    expect(serverWith({ 'authorization-config': 'a.yaml', 'authorization-mode': 'RBAC' })).rejects.toThrow(
      '--authorization-mode cannot be given with --authorization-config',
    ));
});
