// The pages, flags and settings that came after 1.34.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from 'node:tls';
import { expect, test } from 'vitest';
import { rule } from '../support/admission.ts';
import { fileWith, peerWith, serverWith } from '../support/configured.ts';
import { mockServer } from '../support/mock-server.ts';
import { pki, scratchFolder } from '../support/server.ts';

const as = (kind, version) => ({ accept: `application/json;g=config.k8s.io;v=${version};as=${kind}` });
const serverOf = (release, flags = {}) => serverWith({ 'emulated-version': release, ...flags });

test('/flagz and /statusz are text, or an object for whoever names its kind', async () => {
  const api = await serverOf('1.36', { 'request-timeout': '90s', 'enable-admission-plugins': 'NodeRestriction' });
  expect((await api.get('/flagz')).text).toContain('\nrequest-timeout=90s\n');
  expect((await api.must.get('/flagz', as('Flagz', 'v1beta1'))).flags['enable-admission-plugins']).toBe(
    '[NodeRestriction]',
  );
  expect((await api.get('/statusz')).text).toContain('Emulation version: 1.36');
  const { body, warnings } = await api.get('/statusz', as('Statusz', 'v1alpha1'));
  expect(body).toMatchObject({
    kind: 'Statusz',
    paths: ['/flagz', '/healthz', '/livez', '/metrics', '/readyz', '/version'],
  });
  expect(warnings).toEqual([expect.stringContaining('deprecated')]);
  for (const headers of [{ accept: 'application/json' }, as('Flagz', 'v1beta1')])
    expect((await api.get('/statusz', headers)).status).toBe(406);
  expect((await (await api.asUser('jo')).get('/flagz')).status).toBe(403);
});

test('before 1.36 each page needs its gate, and has no beta version', async () => {
  const api = await serverOf('1.35', { 'feature-gates': 'ComponentStatusz=true' });
  expect((await api.get('/flagz')).status).toBe(404);
  expect((await api.get('/statusz', as('Statusz', 'v1alpha1'))).status).toBe(200);
  expect((await api.get('/statusz', as('Statusz', 'v1beta1'))).status).toBe(406);
});

test('--tls-curve-preferences limits the key exchange', async () => {
  const { port } = await serverOf('1.36', { 'tls-curve-preferences': '4588,24' });
  async function shake(ecdhCurve) {
    const socket = connect({ host: '127.0.0.1', port, ca: pki.files['ca.crt'], ecdhCurve });
    await once(socket, 'secureConnect').finally(() => socket.destroy());
  }
  await shake('P-384');
  await expect(shake('X25519')).rejects.toThrow('handshake failure');
  await expect(serverOf('1.36', { 'tls-curve-preferences': '22' })).rejects.toThrow('which is none of');
});

test('--min-compatibility-version can only be the release before', async () => {
  await serverOf('1.36', { 'min-compatibility-version': 'kube=1.35' });
  await expect(serverOf('1.36', { 'min-compatibility-version': '1.36' })).rejects.toThrow('must be 1.35');
});

test('from 1.36 the settings of webhooks may have no unknown field', async () => {
  const apiVersion = 'apiserver.config.k8s.io/v1';
  const kubeConfigFile = fileWith({ apiVersion: 'v1', kind: 'Config' });
  const configuration = { apiVersion, kind: 'WebhookAdmissionConfiguration', kubeConfigFile, other: 1 };
  const plugins = [{ name: 'ValidatingAdmissionWebhook', configuration }];
  const flags = { 'admission-control-config-file': fileWith({ apiVersion, kind: 'AdmissionConfiguration', plugins }) };
  await serverOf('1.35', flags);
  await expect(serverOf('1.36', flags)).rejects.toThrow('unknown field');
});

/** What the policies that only audit say of one ConfigMap, under an audit policy for `group`. */
async function auditedFailures(release, group) {
  const path = join(scratchFolder(), 'audit.log');
  const rules = [
    { level: 'Metadata', resources: [{ group, resources: ['configmaps'] }], omitStages: ['RequestReceived'] },
  ];
  const policy = fileWith({ apiVersion: 'audit.k8s.io/v1', kind: 'Policy', rules });
  const api = await serverOf(release, { 'audit-policy-file': policy, 'audit-log-path': path });
  const create = (resource, spec) =>
    api.must.post(`/apis/admissionregistration.k8s.io/v1/${resource}`, { metadata: { name: 'a' }, spec });
  const validations = Array(60).fill({ expression: 'false' });
  await create('validatingadmissionpolicies', {
    matchConstraints: { resourceRules: [rule('configmaps')] },
    validations,
  });
  await create('validatingadmissionpolicybindings', { policyName: 'a', validationActions: ['Audit'] });
  await api.must.post('/api/v1/namespaces/default/configmaps', { metadata: { name: 'a' } });
  await api.stop();
  const { annotations } = JSON.parse(readFileSync(path, 'utf8'));
  return JSON.parse(annotations['validation.policy.admission.k8s.io/validation_failure']);
}

test('from 1.36 an audit rule can be for any group, and from 1.37 an event has up to 50 failures of policies', async () => {
  await expect(auditedFailures('1.35', '*')).rejects.toThrow('must be a DNS subdomain');
  expect(await auditedFailures('1.36', '*')).toHaveLength(1);
  expect(await auditedFailures('1.37', '')).toHaveLength(50);
});

test.each([true, false])("with its gate %s, the metrics tell of an issuer's keys", async (isOpen) => {
  const { url } = await peerWith((_, request) =>
    request.url === '/keys' ? { keys: [] } : { issuer: url, jwks_uri: `${url}/keys` },
  );
  const api = await serverOf('1.35', {
    'feature-gates': `StructuredAuthenticationConfigurationJWKSMetrics=${isOpen}`,
    ...{ 'oidc-issuer-url': url, 'oidc-client-id': 'a', 'oidc-ca-file': fileWith(pki.files['ca.crt']) },
  });
  const parts = [{ alg: 'RS256' }, { iss: url, aud: 'a', exp: 2 ** 32 }, {}];
  await api
    .as({ token: parts.map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.') })
    .get('/api');
  const series = (await api.get('/metrics')).text.match(/^\w+_jwks_fetch_.*/gm) ?? [];
  const hash = createHash('sha256').update('{"keys":[]}').digest('hex');
  expect(series).toEqual(isOpen ? [expect.stringContaining('result="success"'), expect.stringContaining(hash)] : []);
});

test.each([
  ['1.35', 'Passed'],
  ['1.36', 'FailedDiscoveryCheck'],
])('in %s an APIService whose certificate is for another name is %s', async (release, reason) => {
  const api = await serverOf(release);
  const { port } = await mockServer(() => ({ body: {} }), ['other.test']);
  const spec = { type: 'ExternalName', externalName: '127.0.0.1' };
  await api.must.post('/api/v1/namespaces/default/services', { metadata: { name: 'a' }, spec });
  const path = '/apis/apiregistration.k8s.io/v1/apiservices';
  const caBundle = Buffer.from(pki.files['ca.crt']).toString('base64');
  const service = { namespace: 'default', name: 'a', port };
  await api.must.post(path, {
    metadata: { name: 'v1.a.test' },
    spec: { group: 'a.test', version: 'v1', groupPriorityMinimum: 1, versionPriority: 1, service, caBundle },
  });
  await expect
    .poll(async () => (await api.must.get(`${path}/v1.a.test`)).status.conditions?.[0].reason, { timeout: 10_000 })
    .toBe(reason);
});
