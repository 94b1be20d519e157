import { createPrivateKey } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { readToken, SigningKey } from '../../src/authn/signing-keys.ts';
import { patchWith, REGISTRATION, rule } from '../support/admission.ts';
import { fileWith, peerWith, serverWith } from '../support/configured.ts';
import { mockServer } from '../support/mock-server.ts';
import { pki, scratchFolder } from '../support/server.ts';

const SECRETS = '/api/v1/namespaces/default/secrets';
const CONFIG_MAPS = '/api/v1/namespaces/default/configmaps';
const policy = (rules, more = {}) => fileWith({ apiVersion: 'audit.k8s.io/v1', kind: 'Policy', rules, ...more });

/** The events that `work` leaves in the log. */
async function audited(rules, work, more = { omitStages: ['RequestReceived'], omitManagedFields: true }) {
  const path = join(scratchFolder(), 'audit.log');
  const api = await serverWith({ 'audit-policy-file': policy(rules, more), 'audit-log-path': path });
  await work(api);
  await api.stop();
  return readFileSync(path, 'utf8')
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

test('the first rule that matches says how much is recorded', async () => {
  const rules = [
    { level: 'None', nonResourceURLs: ['/ready*'] },
    { level: 'Metadata', resources: [{ group: '', resources: ['secrets'] }] },
    { level: 'Request', verbs: ['patch'] },
    { level: 'RequestResponse', namespaces: ['default'] },
  ];
  const events = await audited(rules, async (api) => {
    await api.get('/readyz');
    await api.get('/api/v1/nodes');
    await api.must.post(SECRETS, { metadata: { name: 's' }, stringData: { password: 'hunter2' } });
    await api.must.post(CONFIG_MAPS, { metadata: { name: 'c' } });
    await api.must.patch(`${CONFIG_MAPS}/c`, { data: { a: 'b' } });
    await api.must.get(CONFIG_MAPS, { accept: 'application/vnd.kubernetes.protobuf' });
  });
  expect(events).toMatchObject([
    { level: 'Metadata', objectRef: { resource: 'secrets', name: 's' }, responseStatus: { code: 201 } },
    { requestObject: { kind: 'ConfigMap' }, responseObject: { metadata: { uid: expect.any(String) } } },
    { level: 'Request', requestObject: { data: { a: 'b' } } },
    { verb: 'list', responseObject: { items: [{ data: { a: 'b' } }] } },
  ]);
  expect(JSON.stringify(events)).not.toMatch(/hunter2|aHVudGVyMg|managedFields/);
  expect(events[2]).not.toHaveProperty('responseObject');
});

test('refusals are recorded, with who asked and without their token', async () => {
  const events = await audited([{ level: 'Metadata' }], async (api) => {
    await api.get(SECRETS, { 'impersonate-user': 'bob', 'x-forwarded-for': '127.0.0.9, nonsense' });
    await api.as({ token: 'wrong-token' }).get(SECRETS);
  });
  expect(events).toMatchObject([
    {
      user: { username: 'admin' },
      impersonatedUser: { username: 'bob' },
      sourceIPs: ['127.0.0.9', '127.0.0.1'],
      responseStatus: { code: 403, reason: 'Forbidden' },
      annotations: { 'authorization.k8s.io/decision': 'forbid' },
    },
    { stage: 'ResponseStarted', user: {}, responseStatus: { code: 401 } },
  ]);
  expect(JSON.stringify(events)).not.toContain('wrong-token');
});

test('a policy and PodSecurity add what they would have refused', async () => {
  const registration = '/apis/admissionregistration.k8s.io/v1';
  const events = await audited([{ level: 'Metadata', resources: [{ resources: ['podtemplates'] }] }], async (api) => {
    await api.must.patch('/api/v1/namespaces/default', {
      metadata: { labels: { 'pod-security.kubernetes.io/audit': 'baseline' } },
    });
    const spec = {
      matchConstraints: {
        resourceRules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['podtemplates'] }],
      },
      validations: [{ expression: 'true' }, { expression: 'false', message: 'never' }, { expression: '1 == 2' }],
      auditAnnotations: [{ key: 'name', valueExpression: 'string(object.metadata.name)' }],
    };
    await api.must.post(`${registration}/validatingadmissionpolicies`, { metadata: { name: 'p' }, spec });
    await api.must.post(`${registration}/validatingadmissionpolicybindings`, {
      metadata: { name: 'b' },
      spec: { policyName: 'p', validationActions: ['Audit'] },
    });
    const template = { spec: { hostPID: true, containers: [{ name: 'c', image: 'i' }] } };
    await api.must.post('/api/v1/namespaces/default/podtemplates', { metadata: { name: 't' }, template });
  });
  expect(events[0].annotations).toMatchObject({
    'p/name': 't',
    'validation.policy.admission.k8s.io/validation_failure':
      '[{"message":"never","policy":"p","binding":"b","expressionIndex":1,"validationActions":["Audit"]}]',
    'pod-security.kubernetes.io/audit-violations': expect.stringContaining('hostPID=true'),
  });
});

test('an event has the fields that kube-apiserver gives it', async () => {
  const patch = { metadata: { managedFields: [{}] } };
  const [, table, patched, missing, deleted, forwarded] = await audited([{ level: 'RequestResponse' }], async (api) => {
    await api.must.post(CONFIG_MAPS, { metadata: { name: 'c' }, data: { a: 'b' } });
    await api.get(CONFIG_MAPS, { accept: 'application/json;as=Table;g=meta.k8s.io;v=v1' });
    await api.patch(`${CONFIG_MAPS}/c`, patch);
    await api.get(`${CONFIG_MAPS}/none`);
    await api.delete(`${CONFIG_MAPS}/c`, { gracePeriodSeconds: 1 });
    await api.get('/api/v1/endpoints', {
      'x-forwarded-for': '127.0.0.7, 127.0.0.7,0:0::1',
      'user-agent': 'a'.repeat(1025),
    });
  });
  expect(table.responseObject.rows[0].object.metadata).not.toHaveProperty('managedFields');
  expect(patched.requestObject).toEqual(patch);
  expect(missing.responseStatus.details).toEqual({ name: 'none', kind: 'configmaps' });
  expect(deleted.requestObject.apiVersion).toBe('meta.k8s.io/__internal');
  expect(forwarded).toMatchObject({
    sourceIPs: ['127.0.0.7', '127.0.0.7', '::1', '127.0.0.1'],
    userAgent: `${'a'.repeat(1024)}...TRUNCATED`,
    annotations: { 'k8s.io/deprecated': 'true' },
  });
});

test('a token can be traced to its request, and an old kind of token stands out', async () => {
  const accounts = '/api/v1/namespaces/default/serviceaccounts';
  const key = new SigningKey(createPrivateKey(pki.files['sa.key']));
  const rules = [
    { level: 'Metadata', resources: [{ resources: ['serviceaccounts/token'] }] },
    { level: 'Metadata', verbs: ['get'] },
  ];
  let id = '';
  const [issued, stale, manual, generated] = await audited(rules, async (api) => {
    const { metadata } = await api.must.post(accounts, { metadata: { name: 'a' } });
    const { claims } = readToken((await api.must.post(`${accounts}/a/token`, { spec: {} })).status.token);
    id = claims.jti;
    const own = { ...claims['kubernetes.io'], warnafter: claims.iat - 100 };
    await api.as({ token: key.sign({ ...claims, 'kubernetes.io': own }) }).get('/api');
    const fields = {
      namespace: 'default',
      'secret.name': 's',
      'service-account.name': 'a',
      'service-account.uid': metadata.uid,
    };
    const named = Object.entries(fields).map(([name, value]) => [`kubernetes.io/serviceaccount/${name}`, value]);
    const token = key.sign({ iss: 'kubernetes/serviceaccount', sub: claims.sub, ...Object.fromEntries(named) });
    await api.must.post(SECRETS, { metadata: { name: 's' }, stringData: { token } });
    expect((await api.as({ token }).get('/api')).headers.warning).toBeUndefined();
    await api.must.patch(`${accounts}/a`, { secrets: [{ name: 's' }] });
    expect((await api.as({ token }).get('/api')).headers.warning).toMatch('instead of auto-generated');
  });
  expect(issued.annotations['authentication.kubernetes.io/issued-credential-id']).toBe(`JTI=${id}`);
  expect(stale.user.extra['authentication.kubernetes.io/credential-id']).toEqual([`JTI=${id}`]);
  expect(stale.annotations['authentication.k8s.io/stale-token']).toMatch(
    /^subject: system:serviceaccount:default:a, seconds after warning threshold: 1\d\d$/,
  );
  expect(manual.annotations).toMatchObject({
    'authentication.k8s.io/legacy-token': 'system:serviceaccount:default:a',
    'authentication.k8s.io/legacy-token-manual-secret': 's',
  });
  expect(generated.annotations['authentication.k8s.io/legacy-token-autogenerated-secret']).toBe('s');
});

test('webhooks leave what they said, changed and failed at, and a patch only where bodies are recorded', async () => {
  const operation = { op: 'add', path: '/metadata/labels', value: { a: 'b' } };
  const { port, caBundle } = await mockServer(async ({ url, body }) => {
    if (url.startsWith('/broken')) return sleep(510, { status: 500 });
    const { request, ...header } = JSON.parse(body);
    const said = { auditAnnotations: { key: 'value', 'other/key': 'dropped' }, ...patchWith(operation) };
    return { body: { ...header, response: { uid: request.uid, allowed: true, ...said } } };
  });
  const hook = (name, resources = ['configmaps', 'secrets']) => ({
    name: `${name}.example.com`,
    clientConfig: { url: `https://127.0.0.1:${port}/${name}`, caBundle },
    rules: resources.map((resource) => rule(resource)),
    failurePolicy: 'Ignore',
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
  });
  const rules = [
    { level: 'Metadata', resources: [{ resources: ['secrets'] }] },
    { level: 'Request', namespaces: ['default'] },
  ];
  const [configMap, secret] = await audited(rules, async (api) => {
    const add = (type, ...webhooks) =>
      api.must.post(`${REGISTRATION}/${type}webhookconfigurations`, { metadata: { name: 'c' }, webhooks });
    await add('mutating', hook('unused', ['pods']), hook('labels'));
    await add('validating', hook('unused', ['pods']), hook('broken', ['configmaps']));
    for (const path of [CONFIG_MAPS, SECRETS]) await api.must.post(path, { metadata: { name: 'a' } });
  });
  const whose = '"configuration":"c","webhook":"labels.example.com"';
  const always = {
    'labels.example.com/key': 'value',
    'mutation.webhook.admission.k8s.io/round_0_index_1': `{${whose},"mutated":true}`,
  };
  expect(configMap.annotations).toMatchObject({
    ...always,
    'patch.webhook.admission.k8s.io/round_0_index_1': `{${whose},"patch":[${JSON.stringify(operation)}],"patchType":"JSONPatch"}`,
    'failed-open.validating.webhook.admission.k8s.io/round_0_index_0': 'broken.example.com',
    'apiserver.latency.k8s.io/validating-webhook': expect.stringMatching(/s$/),
    'apiserver.latency.k8s.io/total': expect.stringMatching(/s$/),
  });
  expect(secret.annotations).toMatchObject(always);
  expect(Object.keys(secret.annotations).join()).not.toMatch(/patch|other/);
});

test('in a blocking mode, a backend that falls behind holds requests back and loses nothing', async () => {
  const peer = await peerWith(() => sleep(20, {}));
  const api = await serverWith({
    'audit-policy-file': policy([{ level: 'Metadata', omitStages: ['RequestReceived'] }]),
    'audit-webhook-config-file': peer.kubeconfig(),
    'audit-webhook-mode': 'blocking',
    'audit-webhook-batch-buffer-size': 2,
  });
  for (let count = 0; count < 12; count++) await api.must.get('/api');
  await api.stop();
  expect(peer.received.flatMap(({ body }) => body.items)).toHaveLength(12);
});

test('a watch has three stages under one id', async () => {
  const watch = async (api) => (await api.watch(`${CONFIG_MAPS}?timeoutSeconds=1`, { 'audit-id': 'mine' })).take();
  const events = await audited([{ level: 'Metadata' }], watch, {});
  expect(events.map(({ auditID, stage }) => `${auditID} ${stage}`)).toEqual(
    ['RequestReceived', 'ResponseStarted', 'ResponseComplete'].map((stage) => `mine ${stage}`),
  );
});

test('a webhook gets batches, is tried again, and gets the rest at shutdown', async () => {
  let calls = 0;
  const peer = await peerWith(() => (++calls === 1 ? 503 : {}));
  const api = await serverWith({
    'audit-policy-file': policy([{ level: 'Metadata', omitStages: ['RequestReceived'] }]),
    'audit-webhook-config-file': peer.kubeconfig(),
    'audit-webhook-batch-max-size': 2,
    'audit-webhook-initial-backoff': '1ms',
  });
  for (const path of ['/api', '/apis']) await api.get(path);
  await expect.poll(() => calls, { timeout: 10_000 }).toBe(2);
  await api.get('/version');
  await api.stop();
  const batches = peer.received.map(({ body }) => body.items.map(({ requestURI }) => requestURI));
  expect(batches).toEqual([['/api', '/apis'], ['/api', '/apis'], ['/version']]);
});

test('in the strict mode, a request that cannot be recorded is not made', async () => {
  const peer = await peerWith(() => 400);
  const api = await serverWith({
    'audit-policy-file': policy([{ level: 'Metadata', verbs: ['create'] }]),
    'audit-webhook-config-file': peer.kubeconfig(),
    'audit-webhook-mode': 'blocking-strict',
    'audit-webhook-initial-backoff': '1ms',
  });
  expect((await api.post(CONFIG_MAPS, { metadata: { name: 'c' } })).status).toBe(500);
  expect((await api.get(`${CONFIG_MAPS}/c`)).status).toBe(404);
});

test.each([
  [[{ level: 'All' }], 'rules[0].level'],
  [[{ level: 'None', nonResourceURLs: ['/a*b'] }], 'rules[0].nonResourceURLs'],
  [[], 'rules: at least one'],
])('the policy %j stops the start', (rules, message) =>
  expect(serverWith({ 'audit-policy-file': policy(rules), 'audit-log-path': '-' })).rejects.toThrow(message),
);
