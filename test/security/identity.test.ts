import { createPrivateKey, generateKeyPairSync } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { readToken, SigningKey } from '../../src/authn/signing-keys.ts';
import { Authority } from '../../src/config/pki.ts';
import { pki, scratchFolder, startTestServer, testServer } from '../support/server.ts';

const api = testServer();
const NAMESPACE = '/api/v1/namespaces/default';
const RBAC = '/apis/rbac.authorization.k8s.io/v1';

/** Whom the server takes a client for, read from its refusal, or else the status. */
async function whoIs(client, headers?) {
  const { status, body } = await client.get(`${NAMESPACE}/secrets`, headers);
  return status === 403 ? /User "(.*?)" cannot/.exec(body.message)[1] : status;
}

test('a token after two spaces is ignored, with a warning', async () => {
  const { headers, status } = await api.as({}).get('/api', { authorization: 'Bearer  token' });
  expect([status, headers.warning]).toEqual([403, expect.stringContaining('extra space before the bearer token')]);
});

describe('certificates', () => {
  test('name their user, and with none a client is anonymous', async () => {
    expect(await whoIs(await api.asUser('jö'))).toBe('jö');
    expect(await whoIs(api.as({}))).toBe('system:anonymous');
    expect((await api.as({}).get('/readyz')).text).toBe('ok');
  });

  test.each([
    ['of an unknown CA', async () => (await Authority.create('keelson-ca')).client('admin', ['system:masters'])],
    ["of the front proxy's CA", () => pki.frontProxyCa.client('admin', ['system:masters'])],
    ['that has expired', () => pki.ca.client('admin', ['system:masters'], new Date(Date.now() - 1000))],
    ['meant for a server', () => pki.ca.serving('admin', ['localhost'])],
  ])('one %s is refused', async (_, make) => expect(await whoIs(api.as(await make()))).toBe(401));

  test("only the front proxy's headers are believed", async () => {
    const headers = { 'x-remote-user': 'spoofed' };
    expect(await whoIs(api.as(await pki.frontProxyCa.client('front-proxy-client')), headers)).toBe('spoofed');
    expect(await whoIs(await api.asUser('front-proxy-client'), headers)).toBe('front-proxy-client');
    expect(await whoIs(api.as({}), headers)).toBe('system:anonymous');
  });
});

describe('service account tokens', () => {
  async function tokenFor(name, spec = {}) {
    await api.post(`${NAMESPACE}/serviceaccounts`, { metadata: { name } });
    return (await api.must.post(`${NAMESPACE}/serviceaccounts/${name}/token`, { spec })).status.token;
  }
  const signed = (claims, key = createPrivateKey(pki.files['sa.key'])) => new SigningKey(key).sign(claims);

  test('die with their account, even if it is made again', async () => {
    const robot = api.as({ token: await tokenFor('robot') });
    expect(await whoIs(robot)).toBe('system:serviceaccount:default:robot');
    await api.must.delete(`${NAMESPACE}/serviceaccounts/robot`);
    expect(await whoIs(robot)).toBe(401);
    await tokenFor('robot');
    expect(await whoIs(robot)).toBe(401);
  });

  test('die with the object that they are bound to', async () => {
    await api.must.post(`${NAMESPACE}/secrets`, { metadata: { name: 'anchor' } });
    const bound = api.as({
      token: await tokenFor('default', { boundObjectRef: { apiVersion: 'v1', kind: 'Secret', name: 'anchor' } }),
    });
    expect(await whoIs(bound)).toBe('system:serviceaccount:default:default');
    await api.must.delete(`${NAMESPACE}/secrets/anchor`);
    expect(await whoIs(bound)).toBe(401);
  });

  test.each([
    ['expired', (claims) => signed({ ...claims, exp: claims.iat - 120 })],
    ['not yet valid', (claims) => signed({ ...claims, nbf: claims.iat + 120 })],
    ['for another audience', (claims) => signed({ ...claims, aud: ['vault'] })],
    ['from another issuer', (claims) => signed({ ...claims, iss: 'other' })],
    [
      'signed by another key',
      (claims) => signed(claims, generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey),
    ],
    ['unsigned', (claims) => `${Buffer.from('{"alg":"none"}').toString('base64url')}.${signed(claims).split('.')[1]}.`],
  ])('one that is %s is refused, and is not logged', async (_, forge) => {
    const { claims } = readToken(await tokenFor('default'));
    expect(await whoIs(api.as({ token: signed(claims) }))).toBe('system:serviceaccount:default:default');
    const token = forge(claims);
    expect(await whoIs(api.as({ token }))).toBe(401);
    expect(api.logs.join('')).not.toContain(token.split('.')[1]);
  });
});

describe('RBAC', () => {
  test('gives what is bound, where it is bound, and takes it back on an open connection', async () => {
    const jo = await api.asUser('jo', ['readers']);
    const rules = [{ verbs: ['get', 'list'], apiGroups: [''], resources: ['configmaps'], resourceNames: ['a'] }];
    await api.must.post(`${RBAC}/clusterroles`, { metadata: { name: 'reader' }, rules });
    const bindings = `${RBAC}/namespaces/default/rolebindings`;
    await api.must.post(bindings, {
      metadata: { name: 'readers' },
      roleRef: { kind: 'ClusterRole', name: 'reader' },
      subjects: [{ kind: 'Group', name: 'readers' }],
    });
    const paths = [
      `${NAMESPACE}/configmaps/a`,
      `${NAMESPACE}/configmaps?fieldSelector=metadata.name=a`,
      `${NAMESPACE}/configmaps`,
      '/api/v1/namespaces/kube-system/configmaps/a',
    ];
    const statuses = () => Promise.all(paths.map(async (path) => (await jo.get(path)).status));
    expect(await statuses()).toEqual([404, 200, 403, 403]);
    await api.must.delete(`${bindings}/readers`);
    expect(await statuses()).toEqual([403, 403, 403, 403]);
  });

  test('a path that begins with an open one is not open', async () => {
    for (const path of [`/healthz/..${NAMESPACE}/secrets`, `/version%2F..${NAMESPACE}/secrets`])
      expect((await api.as({}).get(path)).status).toBe(403);
  });

  test('impersonation needs its own permission', async () => {
    expect(await whoIs(api, { 'impersonate-user': 'jo' })).toBe('jo');
    const { body } = await (await api.asUser('jo')).get('/version', {
      'impersonate-user': 'admin',
      'impersonate-group': 'system:masters',
    });
    expect(body.message).toContain('User "jo" cannot impersonate');
  });

  test('a start gives the default roles back what they lost, and keeps what was added', async () => {
    const dataDir = scratchFolder();
    const first = await startTestServer({ dataDir });
    const added = { verbs: ['get'], nonResourceURLs: ['/mine'] };
    await first.must.patch(`${RBAC}/clusterroles/system:public-info-viewer`, { rules: [added] });
    await first.must.delete(`${RBAC}/clusterrolebindings/system:public-info-viewer`);
    expect((await first.as({}).get('/readyz')).status).toBe(403);
    await first.stop();

    const second = await startTestServer({ dataDir });
    const statuses = await Promise.all(
      ['/readyz', '/mine'].map(async (path) => (await second.as({}).get(path)).status),
    );
    await second.stop();
    expect(statuses).toEqual([200, 404]);
  });
});
