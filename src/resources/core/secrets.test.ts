import { expect, test } from 'vitest';
import { pki, testServer } from '../../../test/support/server.ts';

const api = testServer();
const SECRETS = '/api/v1/namespaces/default/secrets';
const tryCreate = (type, stringData) =>
  api.post(`${SECRETS}?dryRun=All`, { metadata: { name: 'a' }, type: `kubernetes.io/${type}`, stringData });

test('stringData is merged into data, and the type is Opaque and fixed', async () => {
  const secret = await api.must.post(SECRETS, {
    metadata: { name: 'plain' },
    data: { a: 'YQ==', b: 'Yg==' },
    stringData: { b: 'é' },
  });
  expect([secret.type, secret.data, secret.stringData]).toEqual(['Opaque', { a: 'YQ==', b: 'w6k=' }, undefined]);
  expect((await api.patch(`${SECRETS}/plain`, { type: 'other' })).causes).toEqual([
    'type: Invalid value: "other": field is immutable',
  ]);
  expect((await api.must.get(`${SECRETS}?fieldSelector=type=Opaque`)).items).toHaveLength(1);
});

test.each([
  ['service-account-token', {}, ['metadata.annotations[kubernetes.io/service-account.name]: Required value']],
  ['dockercfg', {}, ['data[.dockercfg]: Required value']],
  [
    'dockerconfigjson',
    { '.dockerconfigjson': '{' },
    ['data[.dockerconfigjson]: Invalid value: "<secret contents redacted>": unexpected end of JSON input'],
  ],
  ['basic-auth', {}, ['data[username]: Required value', 'data[password]: Required value']],
  ['basic-auth', { password: '' }, []],
  ['ssh-auth', { 'ssh-privatekey': '' }, ['data[ssh-privatekey]: Required value']],
  ['tls', { 'tls.crt': '' }, ['data[tls.key]: Required value']],
])('the type %s with %j', async (type, data, causes) => expect((await tryCreate(type, data)).causes).toEqual(causes));

test.each([
  ['admin.key', []],
  ['ca.key', ['tls: private key does not match public key']],
  ['ca.crt', ['tls: found a certificate rather than a key in the PEM for the private key']],
])('a certificate with %s as its key warns %j', async (file, warnings) => {
  expect((await tryCreate('tls', { 'tls.crt': pki.files['admin.crt'], 'tls.key': pki.files[file] })).warnings).toEqual(
    warnings,
  );
});
