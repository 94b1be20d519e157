import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { fileWith } from '../../../test/support/configured.ts';
import { pki, scratchFolder, startTestServer } from '../../../test/support/server.ts';
import { pod } from '../../resources/core/pods/fixtures.ts';

const POD_SECURITY = { apiVersion: 'pod-security.admission.config.k8s.io/v1', kind: 'PodSecurityConfiguration' };

const webhookSettings = (kubeConfigFile) => ({
  name: 'ValidatingAdmissionWebhook',
  configuration: { apiVersion: 'apiserver.config.k8s.io/v1', kind: 'WebhookAdmissionConfiguration', kubeConfigFile },
});

async function startWith(plugins, files = {}, enable = []) {
  const folder = scratchFolder();
  const all = {
    ...files,
    'admission.yaml': { apiVersion: 'apiserver.config.k8s.io/v1', kind: 'AdmissionConfiguration', plugins },
  };
  for (const [name, content] of Object.entries(all)) writeFileSync(join(folder, name), JSON.stringify(content));
  const admission = { enable, disable: ['ServiceAccount'], configuration: { path: join(folder, 'admission.yaml') } };
  const api = await startTestServer({ change: (options) => ({ ...options, admission }) });
  onTestFinished(() => api.stop());
  return api;
}

test('PodSecurity takes defaults and exemptions from a file beside the first', async () => {
  const api = await startWith([{ name: 'PodSecurity', path: 'pods.yaml' }], {
    'pods.yaml': { ...POD_SECURITY, defaults: { enforce: 'baseline' }, exemptions: { namespaces: ['kube-system'] } },
  });
  const statusIn = async (namespace) =>
    (await api.post(`/api/v1/namespaces/${namespace}/pods`, pod('a', { hostPID: true }))).status;
  expect([await statusIn('default'), await statusIn('kube-system')]).toEqual([403, 201]);
});

test('a limited resource needs a quota', async () => {
  const matchScopes = [{ scopeName: 'PriorityClass', operator: 'In', values: ['system-node-critical'] }];
  const limitedResources = [
    { resource: 'pods', matchScopes },
    { resource: 'secrets', matchContains: ['count/'] },
  ];
  const api = await startWith([
    {
      name: 'ResourceQuota',
      configuration: { apiVersion: 'apiserver.config.k8s.io/v1', kind: 'ResourceQuotaConfiguration', limitedResources },
    },
  ]);
  const create = async (resource, body) =>
    (await api.post(`/api/v1/namespaces/default/${resource}`, body)).body.message;
  expect(await create('pods', pod('a'))).toBeUndefined();
  expect(await create('pods', pod('b', { priorityClassName: 'system-node-critical' }))).toContain(
    'insufficient quota to match',
  );
  expect(await create('secrets', { metadata: { name: 'a' } })).toContain(
    'insufficient quota to consume: count/secrets',
  );
});

test("a webhook gets the credentials that its plugin's kubeconfig has for its host", async () => {
  const seen = [];
  const tls = { cert: pki.files['apiserver.crt'], key: pki.files['apiserver.key'], ca: pki.files['ca.crt'] };
  const hook = createServer({ ...tls, requestCert: true, rejectUnauthorized: false }, async (request, response) => {
    const { apiVersion, kind, request: asked } = await json(request);
    seen.push([request.headers.authorization, request.socket.authorized]);
    response.end(JSON.stringify({ apiVersion, kind, response: { uid: asked.uid, allowed: true } }));
  });
  await once(hook.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => hook.close().closeAllConnections());
  const host = `127.0.0.1:${hook.address().port}`;
  const [certificate, key] = ['admin.crt', 'admin.key'].map((name) => fileWith(pki.files[name]));
  const users = [
    { name: '*', user: { token: 'for-others' } },
    { name: host, user: { token: 'for-this', 'client-certificate': certificate, 'client-key': key } },
  ];
  const api = await startWith([webhookSettings(fileWith({ users }))]);
  const webhook = {
    name: 'hook.example.com',
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    rules: [{ apiGroups: [''], apiVersions: ['v1'], resources: ['secrets'], operations: ['CREATE'] }],
    clientConfig: { url: `https://${host}`, caBundle: btoa(tls.ca) },
  };
  for (const stage of ['mutating', 'validating']) {
    const path = `/apis/admissionregistration.k8s.io/v1/${stage}webhookconfigurations`;
    await api.must.post(path, { metadata: { name: 'hook' }, webhooks: [webhook] });
  }
  await api.must.post('/api/v1/namespaces/default/secrets', { metadata: { name: 'a' } });
  expect(seen).toEqual([
    [undefined, false],
    ['Bearer for-this', true],
  ]);
});

test('entries that kube-apiserver passes over change nothing', async () => {
  const api = await startWith(
    [
      { name: 'PodSecurity', configuration: { ...POD_SECURITY, defaults: { enforce: 'baseline' } } },
      { name: 'PodSecurity', configuration: POD_SECURITY },
      { name: 'ImagePolicyWebhook', path: 'absent.yaml' },
      { name: 'EventRateLimit', configuration: { not: 'enabled' } },
      { name: 'LimitRanger', configuration: {} },
      {
        name: 'PodNodeSelector',
        configuration: { other: 1, PodNodeSelectorPluginConfig: { clusterDefaultNodeSelector: 'a=b' } },
      },
    ],
    {},
    ['PodNodeSelector'],
  );
  const PODS = '/api/v1/namespaces/default/pods';
  expect((await api.post(PODS, pod('a', { hostPID: true }))).status).toBe(403);
  expect((await api.must.post(PODS, pod('b'))).spec.nodeSelector).toEqual({ a: 'b' });
});

test("the file can be PodNodeSelector's settings alone", async () => {
  const configuration = { text: 'podNodeSelectorPluginConfig: {clusterDefaultNodeSelector: a=b}' };
  const admission = { enable: ['PodNodeSelector'], disable: ['ServiceAccount'], configuration };
  const api = await startTestServer({ change: (options) => ({ ...options, admission }) });
  onTestFinished(() => api.stop());
  expect((await api.must.post('/api/v1/namespaces/default/pods', pod('a'))).spec.nodeSelector).toEqual({ a: 'b' });
});

test.each([
  [webhookSettings('relative'), 'kubeConfigFile: must be an absolute path'],
  [{ name: 'PodSecurity', configuraton: POD_SECURITY }, 'plugins[0].configuraton: Forbidden: unknown field'],
  [{ name: 'PodSecurity', configuration: { ...POD_SECURITY, defaults: { enforce: 'strict' } } }, 'defaults.enforce'],
  [{ name: 'PodSecurity', configuration: { ...POD_SECURITY, default: {} } }, 'default: Forbidden: unknown field'],
  [{ name: 'PodSecurity', configuration: { ...POD_SECURITY, kind: 'Other' } }, 'kind: Unsupported value'],
  [{ name: 'PodSecurity', path: 'absent.yaml' }, 'absent.yaml'],
])('%j stops the start', async (entry, problem) => {
  const { message } = await startWith([entry]).catch((error) => error);
  expect(message).toContain('admission.yaml');
  expect(message).toContain(problem);
});

test.each([
  ['EventRateLimit', 'needs its limits'],
  ['ImagePolicyWebhook', 'needs its webhook'],
])('%s cannot be enabled to no effect', (name, problem) => expect(startWith([], {}, [name])).rejects.toThrow(problem));
