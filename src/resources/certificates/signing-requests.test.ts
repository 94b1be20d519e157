import { webcrypto } from 'node:crypto';
import { Pkcs10CertificateRequestGenerator } from '@peculiar/x509';
import { expect, test } from 'vitest';
import { pki, testServer } from '../../../test/support/server.ts';

const api = testServer();
const REQUESTS = '/apis/certificates.k8s.io/v1/certificatesigningrequests';
const containing = (causes) => causes.map((cause) => expect.stringContaining(cause));

const algorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const keys = await webcrypto.subtle.generateKey(algorithm, false, ['sign', 'verify']);
const der = Buffer.from(
  (
    await Pkcs10CertificateRequestGenerator.create(
      { name: 'CN=a', keys, signingAlgorithm: algorithm },
      webcrypto as never,
    )
  ).rawData,
);
const encode = (bytes) =>
  btoa(`-----BEGIN CERTIFICATE REQUEST-----\n${bytes.toString('base64')}\n-----END CERTIFICATE REQUEST-----\n`);
const request = (name, spec = {}) => ({
  metadata: { name },
  spec: { request: encode(der), signerName: 'example.com/signer', usages: ['client auth'], ...spec },
});
const deciding = (...types) => ({ status: { conditions: types.map((type) => ({ type, status: 'True' })) } });

test.each([
  [{ request: btoa('text') }, 'PEM block type must be CERTIFICATE REQUEST'],
  [
    { request: encode(der.map((byte, index) => (index === der.length - 2 ? byte ^ 1 : byte))) },
    'ECDSA verification failure',
  ],
  [{ request: encode(Buffer.concat([der, Buffer.of(0)])) }, 'trailing data'],
  [{ signerName: 'example/signer' }, 'at least two segments'],
  [{ signerName: 'kubernetes.io/legacy-unknown' }, 'legacy signerName is not allowed'],
  [{ usages: ['any', 'any'] }, 'Duplicate value'],
  [{ expirationSeconds: 599 }, 'less than 600 seconds'],
])('refuses case %#', async (spec, cause) => {
  expect((await api.post(REQUESTS, request('a', spec))).causes).toEqual(containing([cause]));
});

test('the server says who asked, and keeps the spec', async () => {
  const { spec } = (await api.post(REQUESTS, request('forged', { username: 'other', groups: ['others'] }))).body;
  expect(spec.username).not.toBe('other');
  expect(spec.groups).toEqual(['system:masters', 'system:authenticated']);
  expect((await api.patch(`${REQUESTS}/forged`, { spec: { usages: ['any'] } })).body.spec).toEqual(spec);
});

test('only an approver decides, only a signer issues, and neither can take it back', async () => {
  await api.must.post(REQUESTS, request('issued'));
  const [approval, status] = [`${REQUESTS}/issued/approval`, `${REQUESTS}/issued/status`];
  const issuing = { status: { certificate: btoa(pki.files['ca.crt']) } };
  expect((await api.patch(status, deciding('Approved'))).causes).toEqual(containing(['may not add a condition']));
  expect((await api.patch(approval, issuing)).body.status).toEqual({});
  await api.must.patch(approval, deciding('Approved'));
  expect((await api.patch(approval, deciding('Denied'))).causes).toEqual(containing(['may not remove a condition']));
  expect((await api.patch(approval, deciding('Approved', 'Denied'))).causes).toEqual(
    containing(['mutually exclusive']),
  );
  expect((await api.patch(status, { status: { certificate: btoa('a') } })).causes).toEqual(
    containing(['at least one CERT']),
  );
  await api.must.patch(status, issuing);
  expect((await api.patch(status, { status: { certificate: null } })).causes).toEqual(
    containing(['may not modify existing']),
  );
});
