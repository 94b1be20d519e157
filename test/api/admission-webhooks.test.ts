import { once } from 'node:events';
import { createServer } from 'node:net';
import { describe, expect, test } from 'vitest';
import { patchWith, REGISTRATION, rule, serveWebhooks } from '../support/admission.ts';
import { DEFINITIONS, definitionOf } from '../support/definition.ts';
import { scratchFolder, startTestServer, testServer } from '../support/server.ts';

const api = testServer();
const MAPS = '/api/v1/namespaces/default/configmaps';
const tryMap = (name, data = {}, labels = {}) => api.post(`${MAPS}?dryRun=All`, { metadata: { name, labels }, data });
const deny = () => ({ allowed: false, status: { code: 403, message: 'no' } });
const add = (path, value) => patchWith({ op: 'add', path, value });

describe('validating webhooks', () => {
  test('see each operation, with its objects and options', async () => {
    const calls = await serveWebhooks(api, 'validating', [{}]);
    await api.must.post(MAPS, { metadata: { name: 'a' }, data: { n: '1' } });
    await api.must.patch(`${MAPS}/a?dryRun=All`, { data: { n: '2' } });
    await api.must.delete(`${MAPS}/a`);
    expect(calls.map((c) => [c.operation, c.object?.data.n, c.oldObject?.data.n, c.options.kind, c.dryRun])).toEqual([
      ['CREATE', '1', undefined, 'CreateOptions', false],
      ['UPDATE', '2', '1', 'UpdateOptions', true],
      ['DELETE', undefined, '1', 'DeleteOptions', false],
    ]);
  });

  test('refuse, and pass on the warnings of all', async () => {
    await serveWebhooks(api, 'validating', [{ answer: deny }, { answer: () => ({ warnings: ['careful'] }) }]);
    const { status, body, warnings } = await api.post(MAPS, { metadata: { name: 'refused' } });
    expect([status, body.message]).toEqual([403, 'admission webhook "hook0.example.com" denied the request: no']);
    expect(warnings).toEqual(['careful']);
    expect((await api.get(`${MAPS}/refused`)).status).toBe(404);
  });

  test('are reached through a Service', async () => {
    await serveWebhooks(api, 'validating', [{ answer: deny }], { service: 'hooks' });
    expect((await tryMap('a')).status).toBe(403);
  });

  test('guard a CONNECT', async () => {
    const calls = await serveWebhooks(api, 'validating', [{ rules: [rule('pods/exec', ['CONNECT'])], answer: deny }]);
    expect((await api.post('/api/v1/namespaces/default/pods/p/exec?command=ls&stdout=true')).status).toBe(403);
    expect(calls[0].object).toMatchObject({ kind: 'PodExecOptions', command: ['ls'] });
  });

  test('never see their own configurations', async () => {
    await serveWebhooks(api, 'validating', [{ rules: [rule('*/*', ['*'], '*', '*')], answer: deny }]);
    expect((await tryMap('a')).status).toBe(403);
    await api.must.delete(`${REGISTRATION}/validatingwebhookconfigurations/hooks`);
    expect((await tryMap('a')).status).toBe(201);
  });
});

describe('a webhook is chosen', () => {
  test("by its object's labels, old or new", async () => {
    await api.must.post(MAPS, { metadata: { name: 'marked', labels: { on: 'yes' } } });
    await serveWebhooks(api, 'validating', [{ objectSelector: { matchLabels: { on: 'yes' } }, answer: deny }]);
    expect((await tryMap('a')).status).toBe(201);
    expect((await tryMap('a', {}, { on: 'yes' })).status).toBe(403);
    expect((await api.patch(`${MAPS}/marked`, { metadata: { labels: null } })).status).toBe(403);
  });

  test("by its namespace's labels, or a Namespace's own", async () => {
    const labels = { guarded: 'yes' };
    await api.must.post('/api/v1/namespaces', { metadata: { name: 'guarded', labels } });
    const rules = [rule('configmaps'), rule('namespaces')];
    await serveWebhooks(api, 'validating', [{ rules, namespaceSelector: { matchLabels: labels }, answer: deny }]);
    expect((await tryMap('a')).status).toBe(201);
    expect((await api.post('/api/v1/namespaces/guarded/configmaps', { metadata: { name: 'a' } })).status).toBe(403);
    expect((await api.post('/api/v1/namespaces', { metadata: { name: 'another', labels } })).status).toBe(403);
    expect((await api.delete('/api/v1/namespaces/guarded')).status).toBe(403);
  });

  test('by its conditions, which fail closed', async () => {
    const matchConditions = [{ name: 'on', expression: 'object.data.flag == "on"' }];
    const calls = await serveWebhooks(api, 'validating', [{ matchConditions }]);
    await tryMap('on', { flag: 'on' });
    await tryMap('off', { flag: 'off' });
    const unset = await tryMap('unset');
    expect(calls.map(({ name }) => name)).toEqual(['on']);
    expect([unset.status, unset.body.message]).toEqual([403, expect.stringContaining('no such key: data')]);
  });

  test('for an equivalent version, even one that is not served, unless it asks for an exact match', async () => {
    const schema = { properties: { size: { type: 'integer' } } };
    const versions = [
      { served: false, storage: false },
      { name: 'v2', storage: true },
    ];
    await api.must.post(DEFINITIONS, definitionOf('Hat', { schema, versions }));
    await expect.poll(async () => (await api.get('/apis/example.com/v2/hats')).status).toBe(200);
    const rules = [rule('hats', ['*'], 'example.com', 'v1')];
    const calls = await serveWebhooks(api, 'mutating', [
      { rules, answer: () => add('/size', 7) },
      { rules, matchPolicy: 'Exact' },
    ]);
    const hat = { apiVersion: 'example.com/v2', kind: 'Hat', metadata: { name: 'a' } };
    expect(await api.must.post('/apis/example.com/v2/hats', hat)).toMatchObject({ ...hat, size: 7 });
    expect(calls).toMatchObject([{ object: { apiVersion: 'example.com/v1' }, requestKind: { version: 'v2' } }]);
  });
});

describe('a failed call', () => {
  test.each([
    ['a foreign uid', { answer: () => ({ uid: 'other' }) }, 'expected response.uid='],
    ['a verdict that is no boolean', { answer: () => ({ allowed: 'yes' }) }, 'cannot unmarshal string'],
    ['a patch from a validator', { answer: () => add('/data', {}) }, 'may not return response.patch'],
    ['no answer', { timeoutSeconds: 1, answer: () => new Promise(() => {}) }, 'context deadline exceeded'],
  ])('refuses the request: %s', async (_, hook, message) => {
    await serveWebhooks(api, 'validating', [hook]);
    const { status, body } = await tryMap('a');
    expect([status, body.message]).toEqual([500, expect.stringContaining(message)]);
  });

  test('says that nothing listens', async () => {
    const closed = createServer().listen(0, '127.0.0.1');
    await once(closed, 'listening');
    const address = `127.0.0.1:${closed.address().port}`;
    await once(closed.close(), 'close');
    await serveWebhooks(api, 'validating', [{ clientConfig: { url: `https://${address}` } }]);
    expect((await tryMap('a')).body.message).toContain(
      `Post "https://${address}/?timeout=10s": dial tcp ${address}: connect: connection refused`,
    );
  });

  test('sends nothing to a server that it cannot trust', async () => {
    const calls = await serveWebhooks(api, 'validating', [{}]);
    const untrust = [{ op: 'remove', path: '/webhooks/0/clientConfig/caBundle' }];
    await api.must.patch(`${REGISTRATION}/validatingwebhookconfigurations/hooks`, untrust, 'json');
    expect((await tryMap('a')).body.message).toContain('certificate signed by unknown authority');
    expect(calls).toEqual([]);
  });

  test('is logged and passed over if the policy is Ignore', async () => {
    const clientConfig = { service: { namespace: 'default', name: 'absent' } };
    await serveWebhooks(api, 'mutating', [{ failurePolicy: 'Ignore', clientConfig }]);
    expect((await tryMap('a')).status).toBe(201);
    expect(api.logs.join('')).toMatch(/Failed calling webhook, failing open hook0\.example\.com: .*absent.* not found/);
  });

  test('does not keep the server from starting', async () => {
    const dataDir = scratchFolder();
    const first = await startTestServer({ dataDir });
    const clientConfig = { service: { namespace: 'default', name: 'absent' } };
    const rules = [rule('*/*', ['*'], '*', '*')];
    await first.must.post(`${REGISTRATION}/validatingwebhookconfigurations`, {
      metadata: { name: 'broken' },
      webhooks: [{ name: 'a.example.com', sideEffects: 'None', admissionReviewVersions: ['v1'], clientConfig, rules }],
    });
    await first.stop();
    const second = await startTestServer({ dataDir });
    const refused = await second.post(MAPS, { metadata: { name: 'a' } });
    const removed = await second.delete(`${REGISTRATION}/validatingwebhookconfigurations/broken`);
    await second.stop();
    expect([refused.status, removed.status]).toEqual([500, 200]);
  });
});

describe('mutating webhooks', () => {
  test('have what they add defaulted, and completed by the built-in plugins', async () => {
    const answer = () => add('/spec/containers/-', { name: 'sidecar', image: 'b:1', unknown: 1 });
    await serveWebhooks(api, 'mutating', [{ rules: [rule('pods')], answer }]);
    const { spec } = await api.must.post('/api/v1/namespaces/default/pods?dryRun=All', {
      metadata: { name: 'p' },
      spec: { containers: [{ name: 'app', image: 'a:1' }] },
    });
    expect(spec.containers.map((each) => [each.imagePullPolicy, each.volumeMounts.length, each.unknown])).toEqual([
      ['IfNotPresent', 1, undefined],
      ['IfNotPresent', 1, undefined],
    ]);
    expect([spec.volumes.length, spec.tolerations.length]).toEqual([1, 2]);
  });

  test('are called once more if they ask, and never a third time', async () => {
    const answer = ({ object }) => add('/data/n', `${object.data.n}+`);
    const again = { reinvocationPolicy: 'IfNeeded', answer };
    const calls = await serveWebhooks(api, 'mutating', [again, { answer }, again]);
    expect((await tryMap('a', { n: '' })).body.data.n).toBe('+++++');
    expect(calls.map(({ index }) => index)).toEqual([0, 1, 2, 0, 2]);
  });

  test('are not called again when nothing changed after them', async () => {
    const calls = await serveWebhooks(api, 'mutating', [
      { reinvocationPolicy: 'IfNeeded', answer: () => add('/data/n', '1') },
      { answer: () => add('/data/n', '1') },
    ]);
    await tryMap('a', { n: '' });
    expect(calls.map(({ index }) => index)).toEqual([0, 1]);
  });

  test('patch a built-in kind in the version that they name', async () => {
    const rules = [rule('horizontalpodautoscalers', ['CREATE'], 'autoscaling', 'v1')];
    await serveWebhooks(api, 'mutating', [{ rules, answer: () => add('/spec/targetCPUUtilizationPercentage', 33) }]);
    const { spec } = await api.must.post('/apis/autoscaling/v2/namespaces/default/horizontalpodautoscalers', {
      metadata: { name: 'h' },
      spec: { maxReplicas: 2, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' } },
    });
    expect(spec.metrics[0].resource.target.averageUtilization).toBe(33);
  });

  test.each([
    [add('/data/n', 1), 500, 'cannot unmarshal number'],
    [add('/spec/size', 1), 500, 'doc is missing path: "/spec/size"'],
    [add('/kind', 'Secret'), 500, 'no longer a ConfigMap'],
    [add('/data/bad key', ''), 422, 'data[bad key]'],
    [add('/metadata/namespace', 'kube-system'), 400, 'does not match the namespace'],
  ])('cannot make a bad object, even under Ignore: %#', async (response, code, message) => {
    await serveWebhooks(api, 'mutating', [{ failurePolicy: 'Ignore', answer: () => response }]);
    const { status, body } = await tryMap('a', { n: '' });
    expect([status, body.message]).toEqual([code, expect.stringContaining(message)]);
  });
});

test('a configuration is checked when it is written', async () => {
  const { causes } = await api.post(`${REGISTRATION}/mutatingwebhookconfigurations`, {
    metadata: { name: 'bad' },
    webhooks: [
      {
        name: 'short.name',
        admissionReviewVersions: ['v1'],
        clientConfig: { url: 'http://127.0.0.1' },
        matchConditions: [{ name: 'a', expression: 'request.name' }],
      },
    ],
  });
  expect(causes).toEqual([
    expect.stringMatching(/^webhooks\[0].name: .*three segments/),
    'webhooks[0].sideEffects: Required value: must specify one of None, NoneOnDryRun',
    expect.stringContaining("'https' is the only allowed URL scheme"),
    expect.stringContaining('must evaluate to bool but got string'),
  ]);
});

describe('an object that a webhook renames', () => {
  const rename = () => serveWebhooks(api, 'mutating', [{ answer: () => add('/metadata/name', 'renamed') }]);

  test('is validated under the name that was sent', async () => {
    const calls = await serveWebhooks(api, 'validating', [{}]);
    await rename();
    await tryMap('sent');
    expect([calls.at(-1).name, calls.at(-1).object.metadata.name]).toEqual(['sent', 'renamed']);
  });

  test('cannot be created by an apply', async () => {
    await rename();
    const applied = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'sent' } };
    const { body } = await api.patch(`${MAPS}/sent?fieldManager=me`, applied, 'apply');
    expect(body.message).toBe('the name of the object (renamed) does not match the name on the URL (sent)');
  });
});

test('match conditions are evaluated again on what a webhook has changed', async () => {
  const matchConditions = [{ name: 'c', expression: 'object.data.a == "1"' }];
  await serveWebhooks(api, 'mutating', [{ matchConditions, answer: () => add('/data', { b: '2' }) }]);
  expect((await tryMap('a', { a: '1' })).body.message).toContain('resulted in error: no such key: a');
});

test('a webhook may remove the kind of a built-in object', async () => {
  await serveWebhooks(api, 'mutating', [{ answer: () => patchWith({ op: 'remove', path: '/kind' }) }]);
  expect((await tryMap('a')).body.kind).toBe('ConfigMap');
});
