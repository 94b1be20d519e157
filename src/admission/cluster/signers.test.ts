import { webcrypto } from 'node:crypto';
import { Pkcs10CertificateRequestGenerator } from '@peculiar/x509';
import { expect, test } from 'vitest';
import { grant } from '../../../test/support/grants.ts';
import { pki, testServer } from '../../../test/support/server.ts';

const api = testServer();
const REQUESTS = '/apis/certificates.k8s.io/v1/certificatesigningrequests';
const apiGroups = ['certificates.k8s.io'];

async function ask(name, signerName) {
  const signingAlgorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
  const keys = await webcrypto.subtle.generateKey(signingAlgorithm, false, ['sign', 'verify']);
  const request = await Pkcs10CertificateRequestGenerator.create({ name, keys, signingAlgorithm }, webcrypto as never);
  return api.post(REQUESTS, {
    metadata: { generateName: 'r-' },
    spec: { request: btoa(request.toString('pem')), signerName, usages: ['client auth'] },
  });
}

test('no client certificate can be asked for system:masters', async () => {
  expect((await ask('CN=a, O=b, O=system:masters', 'kubernetes.io/kube-apiserver-client')).status).toBe(403);
  expect((await ask('CN=a, O=b', 'kubernetes.io/kube-apiserver-client')).status).toBe(201);
});

test.each([
  ['approve', 'approval', { conditions: [{ type: 'Approved', status: 'True' }] }],
  ['sign', 'status', { certificate: btoa(pki.files['admin.crt']) }],
])('to %s takes a permission for the signer or its domain', async (verb, subresource, status) => {
  const user = await api.asUser(verb);
  await grant(
    api,
    verb,
    { verbs: ['patch'], apiGroups, resources: [`certificatesigningrequests/${subresource}`] },
    { verbs: [verb], apiGroups, resources: ['signers'], resourceNames: ['a.example/*', 'b.example/one'] },
  );
  const statusFor = async (signer) =>
    (await user.patch(`${REQUESTS}/${(await ask('CN=a', signer)).body.metadata.name}/${subresource}`, { status }))
      .status;
  expect(await Promise.all(['a.example/any', 'b.example/one', 'b.example/two'].map(statusFor))).toEqual([
    200, 200, 403,
  ]);
});
