import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fileWith, peerWith, serverWith } from './support/configured.ts';
import { scratchFolder } from './support/server.ts';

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
      validations: [{ expression: 'true' }, { expression: 'false', message: 'never' }],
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
