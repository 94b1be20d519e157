import { createPrivateKey, createPublicKey, generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import https from 'node:https';
import { describe, expect, test } from 'vitest';
import { readToken, SigningKey } from '../../src/authn/signing-keys.ts';
import { fileWith, ISSUER, peerWith, serverWith, userOf } from '../support/configured.ts';
import { pki } from '../support/server.ts';

const NAMESPACE = '/api/v1/namespaces/default';
const review = async (api, spec) =>
  (await api.must.post('/apis/authentication.k8s.io/v1/tokenreviews', { spec })).status;

test('the signature of a token that has been used is no good for other claims', async () => {
  const api = await serverWith({});
  const tokens = [];
  for (const name of ['a', 'b']) {
    await api.must.post(`${NAMESPACE}/serviceaccounts`, { metadata: { name } });
    tokens.push((await api.must.post(`${NAMESPACE}/serviceaccounts/${name}/token`, {})).status.token.split('.'));
  }
  const [[header, claims, signature], [, otherClaims]] = tokens;
  const userWith = (...parts) => userOf(api.as({ token: parts.join('.') }));
  expect((await userWith(header, claims, signature)).username).toBe('system:serviceaccount:default:a');
  expect(await userWith(header, otherClaims, signature)).toBe(401);
});

test.each(['exp', 'nbf', 'iat'])('a token whose %s is not a number is refused', async (claim) => {
  const api = await serverWith({});
  await api.must.post(`${NAMESPACE}/serviceaccounts`, { metadata: { name: 'a' } });
  const { claims } = readToken((await api.must.post(`${NAMESPACE}/serviceaccounts/a/token`, {})).status.token);
  const key = new SigningKey(createPrivateKey(pki.files['sa.key']));
  expect((await review(api, { token: await key.sign(claims) })).authenticated).toBe(true);
  const changed = { ...claims, [claim]: String(claims[claim]) };
  expect((await review(api, { token: await key.sign(changed) })).error).toContain('a time is not a number');
});

test('a review gives the audiences in the order in which they were asked', async () => {
  const api = await serverWith({});
  await api.must.post(`${NAMESPACE}/serviceaccounts`, { metadata: { name: 'a' } });
  const { status } = await api.must.post(`${NAMESPACE}/serviceaccounts/a/token`, { spec: { audiences: ['x', 'y'] } });
  expect((await review(api, { token: status.token, audiences: ['y', 'z', 'x'] })).audiences).toEqual(['y', 'x']);
});

describe('the token file', () => {
  test('names users, for this server alone', async () => {
    const api = await serverWith({ 'token-auth-file': fileWith('\nopen-sesame,jo,7,"a,b"\r\n,nobody,8\n') });
    const user = { username: 'jo', uid: '7', groups: ['a', 'b', 'system:authenticated'] };
    expect(await userOf(api.as({ token: 'open-sesame' }))).toEqual(user);
    expect(await userOf(api.as({ token: 'open' }))).toBe(401);
    expect(await review(api, { token: 'open-sesame' })).toEqual({ authenticated: true, user, audiences: [ISSUER] });
    expect(await review(api, { token: 'open-sesame', audiences: ['vault'] })).toEqual({
      user: {},
      error: 'invalid bearer token',
    });
  });

  test("one can come in a WebSocket's subprotocol", async () => {
    const { port } = await serverWith({ 'token-auth-file': fileWith('open-sesame,jo,7') });
    async function statusWith(token) {
      const protocols = `base64url.bearer.authorization.k8s.io.${Buffer.from(token).toString('base64url')}, other`;
      const headers = { connection: 'Upgrade', upgrade: 'websocket', 'sec-websocket-protocol': protocols };
      const [response] = await once(
        https.get(`https://127.0.0.1:${port}/api`, { ca: pki.files['ca.crt'], headers }),
        'response',
      );
      return response.destroy().statusCode;
    }
    expect([await statusWith('open-sesame'), await statusWith('open')]).toEqual([200, 401]);
  });

  test.each(['open-sesame,jo', 'open-sesame,jo,7,"a'])('%s stops the start, and is not quoted', async (line) => {
    const path = fileWith(`a,b,c\n${line}`);
    const { message } = await serverWith({ 'token-auth-file': path }).catch((error) => error);
    expect(message).toContain(`${path}: line 2`);
    expect(message).not.toContain('sesame');
  });
});

test('a bootstrap token needs its secret half, and works until it expires', async () => {
  const api = await serverWith({ 'enable-bootstrap-token-auth': true });
  const secrets = '/api/v1/namespaces/kube-system/secrets';
  await api.must.post(secrets, {
    metadata: { name: 'bootstrap-token-abcdef' },
    type: 'bootstrap.kubernetes.io/token',
    stringData: { 'token-id': 'abcdef', 'token-secret': 'a'.repeat(16), 'usage-bootstrap-authentication': 'true' },
  });
  const joiner = api.as({ token: `abcdef.${'a'.repeat(16)}` });
  expect((await userOf(joiner)).username).toBe('system:bootstrap:abcdef');
  expect(await userOf(api.as({ token: `abcdef.${'b'.repeat(16)}` }))).toBe(401);
  await api.must.patch(`${secrets}/bootstrap-token-abcdef`, { stringData: { expiration: '2020-01-01T00:00:00Z' } });
  expect(await userOf(joiner)).toBe(401);
});

describe('service accounts', () => {
  test('the published keys verify a token', async () => {
    const api = await serverWith({ 'service-account-jwks-uri': 'https://keys.test/set' });
    await api.must.post(`${NAMESPACE}/serviceaccounts`, { metadata: { name: 'robot' } });
    const { token } = (await api.must.post(`${NAMESPACE}/serviceaccounts/robot/token`, { spec: {} })).status;
    const robot = api.as({ token });
    expect(await robot.must.get('/.well-known/openid-configuration')).toMatchObject({
      issuer: ISSUER,
      jwks_uri: 'https://keys.test/set',
    });
    const [key] = JSON.parse((await robot.get('/openid/v1/jwks')).text).keys;
    expect(key).not.toHaveProperty('d');
    expect(new SigningKey(createPublicKey({ key, format: 'jwk' })).hasSigned(readToken(token))).toBe(true);
    expect((await api.as({}).get('/openid/v1/jwks')).status).toBe(403);
  });

  async function legacyToken(api, key = createPrivateKey(pki.files['sa.key'])) {
    const { metadata } = await api.must.post(`${NAMESPACE}/serviceaccounts`, { metadata: { name: 'old' } });
    const token = new SigningKey(key).sign({
      iss: 'kubernetes/serviceaccount',
      sub: 'system:serviceaccount:default:old',
      'kubernetes.io/serviceaccount/namespace': 'default',
      'kubernetes.io/serviceaccount/secret.name': 'old',
      'kubernetes.io/serviceaccount/service-account.name': 'old',
      'kubernetes.io/serviceaccount/service-account.uid': metadata.uid,
    });
    await api.must.post(`${NAMESPACE}/secrets`, { metadata: { name: 'old' }, stringData: { token } });
    return api.as({ token });
  }
  const SECRET = `${NAMESPACE}/secrets/old`;

  test.each([
    ['its Secret is deleted', (api) => api.must.delete(SECRET)],
    ['its Secret holds another', (api) => api.must.patch(SECRET, { stringData: { token: 'other' } })],
    [
      'it is marked invalid',
      (api) =>
        api.must.patch(SECRET, { metadata: { labels: { 'kubernetes.io/legacy-token-invalid-since': '2024-01-01' } } }),
    ],
    ['its account is deleted', (api) => api.must.delete(`${NAMESPACE}/serviceaccounts/old`)],
  ])('a legacy token works until %s', async (_, revoke) => {
    const api = await serverWith({});
    const old = await legacyToken(api);
    expect((await userOf(old)).username).toBe('system:serviceaccount:default:old');
    expect((await api.must.get(SECRET)).metadata.labels).toHaveProperty(['kubernetes.io/legacy-token-last-used']);
    await revoke(api);
    expect(await userOf(old)).toBe(401);
  });

  test('without lookup it outlives its Secret, but still needs a good signature', async () => {
    const api = await serverWith({ 'service-account-lookup': false });
    const old = await legacyToken(api);
    await api.must.delete(SECRET);
    await api.must.delete(`${NAMESPACE}/serviceaccounts/old`);
    expect((await userOf(old)).username).toBe('system:serviceaccount:default:old');
    expect(await userOf(await legacyToken(api, generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey))).toBe(
      401,
    );
  });
});

describe('the token webhook', () => {
  const FLAG = 'authentication-token-webhook-config-file';
  const accepting = { authenticated: true, user: { username: 'jo', extra: { team: ['x'] } } };

  test('is asked once about a token', async () => {
    const hook = await peerWith(() => ({ status: accepting }));
    const api = await serverWith({ [FLAG]: hook.kubeconfig() });
    const jo = api.as({ token: 'open-sesame' });
    await Promise.all([userOf(jo), userOf(jo)]);
    expect(await userOf(jo)).toEqual({ ...accepting.user, groups: ['system:authenticated'] });
    expect(hook.received).toMatchObject([
      {
        headers: { authorization: 'Bearer from-keelson' },
        body: { apiVersion: 'authentication.k8s.io/v1beta1', spec: { token: 'open-sesame', audiences: [ISSUER] } },
      },
    ]);
  });

  test.each([
    ['does not accept it', { status: { ...accepting, authenticated: false } }],
    ['accepts it for another audience', { status: { ...accepting, audiences: ['vault'] } }],
    ['names no user', { status: { authenticated: true } }],
    ['repeats it in an error', { status: { error: 'who is open-sesame?' } }],
    ['answers with no object', 'open-sesame'],
    ['fails', 503],
  ])('a token is refused, and not logged, if the webhook %s', async (_, answer) => {
    const api = await serverWith({ [FLAG]: (await peerWith(() => answer)).kubeconfig() });
    expect(await userOf(api.as({ token: 'open-sesame' }))).toBe(401);
    expect(api.logs.join('')).not.toContain('sesame');
  });

  test('one with a certificate of another CA is sent nothing', async () => {
    const hook = await peerWith(() => ({ status: accepting }));
    const api = await serverWith({ [FLAG]: hook.kubeconfig({}, pki.files['front-proxy-ca.crt']) });
    expect(await userOf(api.as({ token: 'open-sesame' }))).toBe(401);
    expect(hook.received).toEqual([]);
  });

  test('a credential that keelson cannot use stops the start', async () => {
    const path = (await peerWith(() => 404)).kubeconfig({ exec: { command: 'login' } });
    await expect(serverWith({ [FLAG]: path })).rejects.toThrow(`${path}: users[0].user.exec: is not supported`);
  });
});
