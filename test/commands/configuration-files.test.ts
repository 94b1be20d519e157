// Each file is read as strictly, or as leniently, as kube-apiserver reads it.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parsePolicies } from '../../src/config/files/abac-policy.ts';
import { parseAuditPolicy } from '../../src/config/files/audit-policy.ts';
import { parseAuthenticationConfig } from '../../src/config/files/authentication-config.ts';
import { readEncryptionConfig } from '../../src/config/files/encryption-config.ts';
import { readKubeconfig } from '../../src/config/files/kubeconfig.ts';
import { KmsPlugin } from '../../src/storage/encryption/kms-plugin.ts';
import { fileWith, serverWith, userOf } from '../support/configured.ts';
import { scratchFolder } from '../support/server.ts';

/** The result, and the warnings on the way. */
function leniently(parse, text) {
  const warnings = [];
  return [parse(text, (problem) => warnings.push(problem)), warnings];
}

describe('an audit policy', () => {
  const POLICY = 'apiVersion: audit.k8s.io/v1\nrules:\n- level: Metadata\n';

  test('can be in UTF-16, with a bracket closed under its key', async () => {
    const [policy, log] = ['policy.yaml', 'audit.log'].map((name) => join(scratchFolder(), name));
    writeFileSync(policy, `\ufeff${POLICY}  verbs: [\n    get\n  ]\n`, 'utf16le');
    const api = await serverWith({ 'audit-policy-file': policy, 'audit-log-path': log });
    await api.get('/api/v1/namespaces/default/secrets/marker');
    await api.stop();
    expect(readFileSync(log, 'utf8')).toContain('"marker"');
  });

  test('can have unknown fields and repeated keys', () => {
    const [rules, warnings] = leniently(parseAuditPolicy, `${POLICY}  stages: []\n  level: Request`);
    expect(rules).toMatchObject([{ level: 'Request' }]);
    expect(warnings).toEqual([
      'line 5: key "level" already set in map',
      'rules[0].stages: unknown field, which is ignored',
    ]);
  });

  test('needs no backend, nor a backend a policy, but is checked', async () => {
    for (const flags of [{ 'audit-policy-file': fileWith(POLICY) }, { 'audit-log-path': '-' }])
      expect((await (await serverWith(flags)).get('/readyz')).status).toBe(200);
    await expect(serverWith({ 'audit-policy-file': fileWith('kind: Policy') })).rejects.toThrow('apiVersion: must be');
  });
});

describe('an encryption configuration', () => {
  const HEADER = 'apiVersion: apiserver.config.k8s.io/v1\nkind: EncryptionConfiguration\n';
  const RULE = 'resources:\n- &first {resources: [secrets], providers: [identity: {}]}\n';
  const read = (text) => readEncryptionConfig(text, (settings) => settings);

  test('can have the older header', () => {
    expect([...read(`apiVersion: v1\nkind: EncryptionConfig\n${RULE}`).keys()]).toEqual(['secrets.']);
  });

  test.each([
    ['unix:/run/kms.sock', '/run/kms.sock'],
    ['unix:///run/a%20b', '/run/a b'],
    ['unix:///@name', '\0name'],
  ])('finds the socket of %s', (endpoint, socketPath) => {
    const rule = `resources: [{resources: [secrets], providers: [kms: {apiVersion: v2, name: a, endpoint: "${endpoint}"}]}]`;
    expect(read(HEADER + rule).get('secrets.')).toEqual([{ name: 'a', socketPath, timeoutMs: 3000 }]);
  });

  test.runIf(process.platform === 'linux')('an abstract socket that is not found is named', async () => {
    const name = `keelson-test-${process.pid}`;
    const { message } = await new KmsPlugin(`\0${name}`, 1000).currentKeyId().catch((error) => error);
    expect(message).toContain(`@${name}`);
    expect(message.includes('abstract socket needs Node 22')).toBe(process.version.startsWith('v20.'));
  });

  test.each([
    [HEADER.replace('v1', 'v1beta1') + RULE, 'apiVersion: must be'],
    [`${HEADER}${RULE}- {<<: *first, resources: [configmaps]}`, 'key "resources" already set'],
  ])('is strict about %j', (text, why) => expect(() => read(text)).toThrow(why));
});

describe('an authentication configuration', () => {
  const read = (audiences, more = '') =>
    parseAuthenticationConfig(
      `{"apiVersion": "apiserver.config.k8s.io\\/v1", "kind": "AuthenticationConfiguration", "jwt": [{
        "issuer": {"url": "https://issuer.test", "audiences": ${audiences}, "audienceMatchPolicy": "MatchAny"},
        "claimMappings": {"username": {"claim": "sub", "prefix": ""}}${more}}]}`,
      [],
    );

  test("can have JSON's escapes", () => expect(read('["a\\/b"]').providers[0].audiences).toEqual(['a/b']));

  test('cannot repeat an audience or a rule', () => {
    expect(() => read('["a", "a"]')).toThrow('audiences: must all differ');
    const rules = ', "userValidationRules": [{"expression": "true"}, {"expression": "true"}]';
    expect(() => read('["a"]', rules)).toThrow('userValidationRules[1].expression: repeats');
  });
});

describe('an ABAC line', () => {
  const versioned = (spec) =>
    JSON.stringify({ apiVersion: 'abac.authorization.kubernetes.io/v1beta1', kind: 'Policy', spec });
  const EVERYONE = { user: '', group: 'system:authenticated' };

  test.each([
    [
      '{"user": "jo"}',
      { user: 'jo', group: '', apiGroup: '*', resource: '*', namespace: '*', nonResourcePath: '*' },
      0,
    ],
    ['{"namespace": "a", "readonly": true}', { ...EVERYONE, readonly: true, resource: '*', nonResourcePath: '' }, 0],
    [versioned({ user: '*' }), { ...EVERYONE, resource: '' }, 0],
    [versioned({ user: 'jo', group: '*' }), EVERYONE, 1],
    [versioned({ user: 'jo', readOnly: true }), { user: 'jo', readonly: false }, 1],
  ])('%s', (line, policy, warnings) => {
    expect(leniently(parsePolicies, line)).toMatchObject([[policy], { length: warnings }]);
  });

  test.each([
    ['{"api_version": "v1beta1", "spec": {"user": "jo"}}', 'unknown field in a line without apiVersion'],
    ['{"user": "jo", "kind": "pods"}', 'kind: must be Policy'],
    [versioned({}).replace('v1beta1', 'v2'), 'apiVersion: must be'],
  ])('%s is refused', (line, why) => expect(() => leniently(parsePolicies, line)).toThrow(why));
});

describe('a kubeconfig', () => {
  const read = (text) => readKubeconfig({ text }, 'the webhook');
  const CONTEXT =
    'current-context: b\ncurrent-context: a\ncontexts: [{name: a, context: {cluster: a, user: absent}}]\n';

  test('needs no context for a cluster and a user without names', () => {
    const { url, credentials } = read('clusters: [cluster: {server: "https://hook.test"}]\nusers: [user: {token: t}]');
    expect([url.href, credentials()]).toEqual(['https://hook.test/', 'Bearer t']);
  });

  test('can repeat a key, name a user that it lacks, and leave out the scheme', () => {
    const withCluster = (more) =>
      read(`${CONTEXT}clusters: [{name: a, cluster: {server: "hook.test:8"${more}}}]`).url.href;
    expect(withCluster('')).toBe('http://hook.test:8/');
    expect(withCluster(', insecure-skip-tls-verify: true')).toBe('https://hook.test:8/');
  });

  test.each([
    [`${CONTEXT}clusters: [{name: a}, {name: a}]`, 'clusters[1].name: repeats'],
    ['clusters: [{name: a}]', 'current-context: is required'],
    ['kind: Other', 'kind: must be Config'],
  ])('%j is refused', (text, why) => expect(() => read(text)).toThrow(why));
});

test('a token file can have a line break in quotes', async () => {
  const api = await serverWith({ 'token-auth-file': fileWith('one,jo,1,"a,b\r\nc"\r\n\r\ntwo,al,2\r') });
  expect((await userOf(api.as({ token: 'one' }))).groups).toEqual(['a', 'b\nc', 'system:authenticated']);
  expect(await userOf(api.as({ token: 'two' }))).toMatchObject({ username: 'al', uid: '2' });
});
