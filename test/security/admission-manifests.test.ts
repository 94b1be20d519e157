// Webhooks and policies that are read from files.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { REGISTRATION, rule } from '../support/admission.ts';
import { fileWith, peerWith, rewrite, serverWith } from '../support/configured.ts';
import { pki, scratchFolder } from '../support/server.ts';

const MAPS = '/api/v1/namespaces/default/configmaps?dryRun=All';
const MAP = { metadata: { name: 'a' } };
const NAME = 'a.static.k8s.io';
const POLICY = 'ValidatingAdmissionPolicy';
const WEBHOOK = 'ValidatingAdmissionWebhook';
const manifest = (kind, rest, name = NAME) => ({
  apiVersion: REGISTRATION.slice('/apis/'.length),
  kind,
  metadata: { name },
  ...rest,
});
const policy = (spec = {}, name = NAME) =>
  manifest(
    POLICY,
    {
      spec: {
        matchConstraints: { resourceRules: [rule('configmaps')] },
        validations: [{ expression: 'false' }],
        ...spec,
      },
    },
    name,
  );
const binding = (spec = {}) =>
  manifest(`${POLICY}Binding`, { spec: { policyName: NAME, validationActions: ['Deny'], ...spec } });
const webhook = (clientConfig, rules = [rule('configmaps')]) =>
  manifest('ValidatingWebhookConfiguration', {
    webhooks: [{ name: 'a.example.com', sideEffects: 'None', admissionReviewVersions: ['v1'], clientConfig, rules }],
  });
const documents = (...objects) => objects.map((each) => JSON.stringify(each)).join('\n---\n');

async function serverReading(plugin, text, flags = {}) {
  const folder = scratchFolder();
  const file = rewrite(join(folder, 'a.yaml'), text);
  rewrite(join(folder, 'notes.txt'), 'not a manifest');
  const apiVersion = 'apiserver.config.k8s.io/v1';
  const kind = plugin.endsWith('Webhook') ? 'WebhookAdmissionConfiguration' : `${plugin}Configuration`;
  const plugins = [{ name: plugin, configuration: { apiVersion, kind, staticManifestsDir: folder } }];
  const configuration = fileWith({ apiVersion, kind: 'AdmissionConfiguration', plugins });
  return {
    file,
    api: await serverWith({ 'emulated-version': '1.37', 'admission-control-config-file': configuration, ...flags }),
  };
}

test('a policy is in force from the start, and the API does not show it', async () => {
  const { api } = await serverReading(POLICY, documents(policy(), binding()));
  expect((await api.post(MAPS, MAP)).body.message).toContain(`'${NAME}' with binding '${NAME}' denied request`);
  expect((await api.must.get(`${REGISTRATION}/validatingadmissionpolicies`)).items).toEqual([]);
});

test('a policy can guard the objects that configure admission', async () => {
  const resourceRules = [rule('*', ['*'], 'admissionregistration.k8s.io'), rule('*', ['*'], 'authentication.k8s.io')];
  const items = [policy({ matchConstraints: { resourceRules } }), binding()];
  const { api } = await serverReading(POLICY, documents({ apiVersion: 'v1', kind: 'List', items }));
  expect((await api.post(`${REGISTRATION}/validatingadmissionpolicies`, policy({}, 'b'))).body.message).toContain(
    'denied request',
  );
  expect((await api.post('/apis/authentication.k8s.io/v1/selfsubjectreviews', {})).status).toBe(201);
});

test('a mutating policy changes objects', async () => {
  const expression = 'Object{data: {"a": "b"}}';
  const spec = {
    matchConstraints: { resourceRules: [rule('configmaps', ['CREATE'])] },
    reinvocationPolicy: 'Never',
    mutations: [{ patchType: 'ApplyConfiguration', applyConfiguration: { expression } }],
  };
  const kind = 'MutatingAdmissionPolicy';
  const { api } = await serverReading(
    kind,
    documents(manifest(kind, { spec }), manifest(`${kind}Binding`, { spec: { policyName: NAME } })),
  );
  expect((await api.must.post(MAPS, MAP)).data).toEqual({ a: 'b' });
});

test('a webhook is asked, also about the objects that configure admission', async () => {
  const { url } = await peerWith(({ apiVersion, kind, request }) => ({
    apiVersion,
    kind,
    response: { uid: request.uid, allowed: false },
  }));
  const caBundle = Buffer.from(pki.files['ca.crt']).toString('base64');
  const { api } = await serverReading(
    WEBHOOK,
    documents(webhook({ url, caBundle }, [rule('*', ['*'], 'admissionregistration.k8s.io')])),
  );
  const { body } = await api.post(`${REGISTRATION}/validatingwebhookconfigurations`, MAP);
  expect(body.message).toContain('"a.example.com" denied the request');
});

test('a changed folder is taken whole or not at all', async () => {
  const { api, file } = await serverReading(POLICY, documents(policy(), binding()));
  const message = async () => (await api.post(MAPS, MAP)).body.message;
  rewrite(file, documents(policy({ validations: [{ expression: 'false', message: 'anew' }] }), binding()));
  await expect.poll(message).toContain('anew');
  rewrite(
    file,
    documents(policy({ validations: [{ expression: 'true' }] }), binding({ policyName: 'b.static.k8s.io' })),
  );
  await expect.poll(() => api.logs.join()).toContain('keeping the last good one');
  expect(await message()).toContain('anew');
  rmSync(file);
  await expect.poll(message).toBeUndefined();
});

test.each([
  [POLICY, [policy({}, 'a')], 'must have a name ending with ".static.k8s.io"'],
  [POLICY, [policy(), policy()], 'duplicate name'],
  [POLICY, [binding()], 'which is not in the folder'],
  [POLICY, [policy({ paramKind: { apiVersion: 'v1', kind: 'ConfigMap' } })], 'spec.paramKind is not supported'],
  [POLICY, [policy(), binding({ paramRef: { name: 'a' } })], 'spec.paramRef is not supported'],
  [POLICY, [policy({ validations: [{ expression: '1 +' }] })], 'compilation failed'],
  [POLICY, [policy({ validation: [] })], 'unknown field "spec.validation"'],
  [POLICY, [webhook({})], 'each object must be a ValidatingAdmissionPolicy or'],
  [WEBHOOK, [webhook({ service: { namespace: 'a', name: 'b' } })], 'clientConfig.service is not supported'],
])('%s does not start with %#', async (plugin, objects, why) => {
  await expect(serverReading(plugin, documents(...objects))).rejects.toThrow(why);
});

test('1.36 reads no folder unless its gate is open', async () => {
  const text = documents(policy(), binding());
  await expect(serverReading(POLICY, text, { 'emulated-version': '1.36' })).rejects.toThrow('feature gate');
  const { api } = await serverReading(POLICY, text, {
    'emulated-version': '1.36',
    'feature-gates': 'ManifestBasedAdmissionControlConfig=true',
  });
  expect((await api.post(MAPS, MAP)).status).toBe(422);
});
