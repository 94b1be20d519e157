import { constants, generateKeyPairSync, sign } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { ca, ecKeys, issue, names, signingRequest } from '../../../test/support/certificates.ts';
import { grant } from '../../../test/support/grants.ts';
import { cellsOf, condition, containing, releaseServer } from '../../../test/support/release-server.ts';
import { readPem } from '../../machinery/pem.ts';

const GROUP = 'certificates.k8s.io';
const [BETA, V1] = ['v1beta1', 'v1'].map(
  (version) => `/apis/${GROUP}/${version}/namespaces/default/podcertificaterequests`,
);
const OPEN = { PodCertificateRequest: true };
const servers = {
  '1.35': releaseServer('1.35', OPEN),
  '1.36': releaseServer('1.36', OPEN),
  '1.37': releaseServer('1.37'),
};
const api = servers['1.37'];

const keys = ecKeys();
const rsa = (modulusLength) => generateKeyPairSync('rsa', { modulusLength });
const stubOf = (pair) => ({
  stubPKCS10Request: readPem(signingRequest([], { keys: pair }))[0].bytes.toString('base64'),
});
function bareKey({ publicKey, privateKey: key }, signed = 'p') {
  const padding = key.asymmetricKeyType === 'rsa' ? constants.RSA_PKCS1_PSS_PADDING : undefined;
  const hash = key.asymmetricKeyType === 'ed25519' ? null : 'sha256';
  return {
    pkixPublicKey: publicKey.export({ type: 'spki', format: 'der' }).toString('base64'),
    proofOfPossession: sign(hash, Buffer.from(signed), { key, padding }).toString('base64'),
  };
}
const request = (spec) => ({
  metadata: { generateName: 'r-' },
  spec: {
    signerName: 'a.test/s',
    podName: 'p',
    podUID: 'p',
    serviceAccountName: 'default',
    serviceAccountUID: 's',
    nodeName: 'n',
    nodeUID: 'n',
    ...spec,
  },
});
const stored = async (spec = stubOf(keys)) => (await api.must.post(BETA, request(spec))).metadata.name;

const forged = Buffer.from(stubOf(keys).stubPKCS10Request, 'base64');
forged[forged.length - 1] ^= 1;

test.each([
  ['a stub', stubOf(keys), []],
  ['an ECDSA key', bareKey(keys), []],
  ['an Ed25519 key', bareKey(generateKeyPairSync('ed25519')), []],
  ['an RSA key', bareKey(rsa(3072)), []],
  ["another pod's proof", bareKey(keys, 'q'), ['spec.proofOfPossession: Invalid value: could not verify']],
  ['a proof that is no signature', { ...bareKey(keys), proofOfPossession: 'AAAA' }, ['could not verify']],
  ['bytes that are no key', { ...bareKey(keys), pkixPublicKey: 'AAAA' }, ['must be a valid PKIX-serialized']],
  ['a short RSA key', stubOf(rsa(2048)), ['"2048-bit modulus"']],
  ['a weak curve', bareKey(ecKeys('P-224')), ['"curve P-224": elliptic public keys must use curve P256 or P384']],
  ['a forged stub', { stubPKCS10Request: forged.toString('base64') }, ['Invalid value: invalid signature']],
  ['bytes that are no stub', { stubPKCS10Request: 'AAAA' }, ['must be a valid PKCS#10 CSR']],
  ['a long stub', { stubPKCS10Request: Buffer.alloc(10241).toString('base64') }, ['10240 bytes']],
  ['both kinds of key', { ...stubOf(keys), ...bareKey(keys) }, ['spec: Invalid value: exactly one of']],
  ['no UID', { ...stubOf(keys), nodeUID: '' }, ['spec.nodeUID: Invalid value: "": must not be empty']],
  ['a long life', { ...stubOf(keys), signerName: 'kubernetes.io/a', maxExpirationSeconds: 86401 }, ['[3600, 86400]']],
  ['a short life', { ...stubOf(keys), maxExpirationSeconds: 3599 }, ['[3600, 7862400]']],
  ['a bare annotation', { ...stubOf(keys), unverifiedUserAnnotations: { a: 'b' } }, ['domain-prefixed key']],
])('checks a request with %s', async (_, spec, causes) => {
  const answer = await api.post(`${BETA}?dryRun=All`, request(spec));
  expect([answer.status, answer.causes]).toEqual([causes.length > 0 ? 422 : 201, containing(...causes)]);
});

test('1.35 takes only a bare key', async () => {
  const { causes } = await servers['1.35'].post(BETA, request(stubOf(keys)));
  expect(causes).toEqual(['spec.pkixPublicKey: Invalid value: null: must be a valid PKIX-serialized public key']);
});

test('v1 hides a bare key and keeps it, and the spec cannot change', async () => {
  const name = await stored(bareKey(keys));
  const shown = await api.must.get(`${V1}/${name}`);
  expect(shown.spec).toEqual({ ...request({}).spec, maxExpirationSeconds: 86400, stubPKCS10Request: null });
  await api.must.put(`${V1}/${name}`, { ...shown, metadata: { ...shown.metadata, labels: { a: 'b' } } });
  expect((await api.must.get(`${BETA}/${name}`)).spec.pkixPublicKey).toBe(bareKey(keys).pkixPublicKey);
  expect((await api.patch(`${V1}/${name}`, { spec: { podName: 'q' } })).causes).toEqual(
    containing('field is immutable'),
  );
});

describe('the status', () => {
  const MINUTE = 60_000;
  const authority = issue('ca', undefined, [ca()]);
  const text = (time) => new Date(time).toISOString().replace('.000', '');
  function issued({
    pair = keys,
    age = 0,
    minutes = 120,
    refresh = 60,
    extensions = [],
    rest = authority.certificate,
  }) {
    const from = Math.floor(Date.now() / 1000) * 1000 - age * MINUTE;
    const until = from + minutes * MINUTE;
    return {
      conditions: [condition('Issued')],
      certificateChain: issue('pod', authority, extensions, { keys: pair, from, until }).certificate + rest,
      notBefore: text(from),
      notAfter: text(until),
      beginRefreshAt: text(from + refresh * MINUTE),
    };
  }

  test.each([
    [{ extensions: [names('dns:a.test', 'email:a@b.test')] }, {}, []],
    [{ pair: ecKeys() }, {}, ['was not issued to the requested public key']],
    [{ age: 6 }, {}, ['within 5 minutes']],
    [{ minutes: 59 }, {}, ['Invalid value: 3540000000000: leaf certificate lifetime must be >= 1 hour']],
    [{ minutes: 1441 }, {}, ['<= spec.maxExpirationSeconds (86400)']],
    [{ refresh: 9 }, {}, ['10 minutes after']],
    [{ refresh: 111 }, {}, ['10 minutes before']],
    [{ extensions: [names('dns:a..test', 'email:nobody')] }, {}, ["contain '..'", 'invalid EmailAddress']],
    [{ rest: authority.key }, {}, ['consist entirely of']],
    [{}, { notAfter: '2100-01-01T00:00:00Z' }, ['must be set to the NotAfter time']],
    [{}, { notBefore: null }, ['status.notBefore: Required value']],
    [{}, { certificateChain: 'a' }, ['at least one certificate']],
    [{}, { conditions: [condition('Denied')] }, ['non-condition status fields must be empty']],
    [{}, { conditions: null }, ['status is immutable unless']],
    [{}, { conditions: [condition('Issued'), condition('Failed')] }, ['status.conditions.[1].type: Invalid value']],
    [{}, { conditions: [condition('Issued', 'False')] }, ['status.conditions.[0].status: Unsupported value']],
  ])('is checked, case %#', async (how, change, causes) => {
    const answer = await api.patch(`${V1}/${await stored()}/status`, { status: { ...issued(how), ...change } });
    expect([answer.status, answer.causes]).toEqual([causes.length > 0 ? 422 : 200, containing(...causes)]);
  });

  test('is written once, by one who may sign', async () => {
    const path = `${V1}/${await stored()}`;
    const signer = await api.asUser('signer');
    await grant(api, 'signer', { verbs: ['patch'], apiGroups: [GROUP], resources: ['podcertificaterequests/status'] });
    const deny = () => signer.patch(`${path}/status`, { status: { conditions: [condition('Denied')] } });
    expect((await deny()).causes).toEqual([
      'spec.signerName: Forbidden: User "signer" is not permitted to "sign" for signer "a.test/s"',
    ]);
    await grant(api, 'signer', {
      verbs: ['sign'],
      apiGroups: [GROUP],
      resources: ['signers'],
      resourceNames: ['a.test/*'],
    });
    expect((await deny()).status).toBe(200);
    expect((await cellsOf(api, path)).slice(1)).toEqual(['p', 'default', 'n', 'a.test/s', 'Denied', '<none>']);
    expect((await api.patch(`${path}/status`, { status: issued({}) })).causes).toEqual(containing('immutable after'));
  });
});

test.each(Object.keys(servers))('in %s a node asks only for its own pods', async (release) => {
  const admin = servers[release];
  const IN = '/api/v1/namespaces/default';
  const uidOf = async (path, name, rest = {}) =>
    (await admin.must.post(path, { metadata: { name }, ...rest })).metadata.uid;
  const volumes = [
    {
      name: 'c',
      projected: {
        sources: [{ podCertificate: { signerName: 'a.test/s', keyType: 'ED25519', credentialBundlePath: 'c' } }],
      },
    },
  ];
  const podOn = (nodeName) => ({ spec: { nodeName, volumes, containers: [{ name: 'a', image: 'a' }] } });
  const own = {
    nodeName: 'one',
    nodeUID: await uidOf('/api/v1/nodes', 'one'),
    podUID: await uidOf(`${IN}/pods`, 'p', podOn('one')),
    serviceAccountUID: (await admin.must.get(`${IN}/serviceaccounts/default`)).metadata.uid,
  };
  const elsewhere = await uidOf(`${IN}/pods`, 'q', podOn('two'));
  const [node, other] = await Promise.all(
    ['one', 'two'].map((name) => admin.asUser(`system:node:${name}`, ['system:nodes'])),
  );
  const ask = (change = {}, by = node) =>
    by.post(BETA, request({ ...own, ...bareKey(keys, change.podUID ?? own.podUID), ...change }));

  const { status, body } = await ask();
  expect(status).toBe(201);
  expect((await ask({}, other)).body.message).toContain('which is not the requesting node "two"');
  expect((await ask({ podName: 'q', podUID: elsewhere })).body.message).toContain('is not running on node "one"');
  expect((await ask({ serviceAccountName: 'x' })).body.message).toContain('differs from running pod ("default")');
  for (const field of ['nodeUID', 'podUID', 'serviceAccountUID', 'podName'])
    expect((await ask({ [field]: 'x' })).status).toBe(500);
  expect((await ask({ signerName: 'b.test/s' })).status).toBe(release === '1.35' ? 201 : 403);
  const verbs = ['request-serviceaccounts-podcertificate-signer'];
  await grant(admin, 'system:node:one', {
    verbs,
    apiGroups: [GROUP],
    resources: ['b.test:s'],
    resourceNames: ['default'],
  });
  expect((await ask({ signerName: 'b.test/s' })).status).toBe(201);

  const path = `${BETA}/${body.metadata.name}`;
  const answers = await Promise.all([
    node.get(path),
    other.get(path),
    node.get(BETA),
    node.delete(path),
    node.patch(`${path}/status`, {}),
  ]);
  expect(answers.map((each) => each.status)).toEqual([200, 403, 403, 403, 403]);
  expect((await node.must.get(`${BETA}?fieldSelector=spec.nodeName=one`)).items).toHaveLength(
    release === '1.35' ? 3 : 2,
  );
});

test('a ClusterTrustBundle of v1 needs the right to attest', async () => {
  const path = `/apis/${GROUP}/v1/clustertrustbundles`;
  const bundle = {
    metadata: { name: 'a.test:s:one' },
    spec: { signerName: 'a.test/s', trustBundle: issue('ca', undefined, [ca()]).certificate },
  };
  const user = await api.asUser('attester');
  await grant(api, 'attester', { verbs: ['create'], apiGroups: [GROUP], resources: ['clustertrustbundles'] });
  expect((await user.post(path, bundle)).body.message).toContain('not permitted to attest for signerName "a.test/s"');
  await grant(api, 'attester', { verbs: ['attest'], apiGroups: [GROUP], resources: ['signers'] });
  expect((await user.must.post(path, bundle)).apiVersion).toBe(`${GROUP}/v1`);
  expect((await api.must.get(`${path}?fieldSelector=spec.signerName=a.test/s`)).items).toHaveLength(1);
});

test.each([
  ['1.36', 'Approved and Denied conditions are mutually exclusive'],
  ['1.37', 'must specify at most one of'],
])('%s refuses a CertificateSigningRequest with both decisions', async (release, why) => {
  const path = `/apis/${GROUP}/v1/certificatesigningrequests`;
  const spec = { signerName: 'a.test/s', usages: ['any'], request: btoa(signingRequest([])) };
  await servers[release].must.post(path, { metadata: { name: 'a' }, spec });
  const status = { conditions: [condition('Approved'), condition('Denied')] };
  expect((await servers[release].patch(`${path}/a/approval`, { status })).causes).toEqual(containing(why));
});
