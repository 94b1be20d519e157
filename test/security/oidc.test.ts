import { constants, createHmac, generateKeyPairSync, sign } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { fileWith, ISSUER, peerWith, rewrite, serverWith, userOf } from '../support/configured.ts';
import { mockServer } from '../support/mock-server.ts';
import { pki } from '../support/server.ts';

const rsa = generateKeyPairSync('rsa', { modulusLength: 2048 });
const [ec, otherEc] = [0, 1].map(() => generateKeyPairSync('ec', { namedCurve: 'P-256' }));
const encode = (value) => Buffer.from(JSON.stringify(value)).toString('base64url');
const seconds = () => Math.floor(Date.now() / 1000);

async function provider() {
  const pairs = [rsa, ec];
  const state = { isDown: false };
  const { url } = await peerWith((_, request) =>
    state.isDown
      ? 503
      : request.url === '/keys'
        ? { keys: pairs.map(({ publicKey }) => publicKey.export({ format: 'jwk' })) }
        : { issuer: url, jwks_uri: `${url}/keys` },
  );
  function token(claims = {}, alg = 'RS256', { privateKey: key } = rsa) {
    const signed = `${encode({ alg })}.${encode({ iss: url, aud: 'cluster', sub: 'jo', exp: seconds() + 600, ...claims })}`;
    const pss = alg === 'PS256' && { padding: constants.RSA_PKCS1_PSS_PADDING, saltLength: 32 };
    return `${signed}.${sign('sha256', Buffer.from(signed), { key, dsaEncoding: 'ieee-p1363', ...pss }).toString('base64url')}`;
  }
  return {
    url,
    token,
    pairs,
    state,
    issuer: { url, audiences: ['cluster'], certificateAuthority: pki.files['ca.crt'] },
  };
}

const configuration = (fields) => ({
  apiVersion: 'apiserver.config.k8s.io/v1',
  kind: 'AuthenticationConfiguration',
  ...fields,
});

describe('by flags', () => {
  const flagsFor = (url) => ({
    'oidc-issuer-url': url,
    'oidc-client-id': 'cluster',
    'oidc-ca-file': fileWith(pki.files['ca.crt']),
  });

  test('only a good token is accepted', async () => {
    const { url, token } = await provider();
    const api = await serverWith({
      ...flagsFor(url),
      'oidc-groups-claim': 'teams',
      'oidc-groups-prefix': 'sso:',
      'oidc-required-claim': 'sub=jo',
    });
    expect(await userOf(api.as({ token: token({ teams: 'a' }) }))).toEqual({
      username: `${url}#jo`,
      groups: ['sso:a', 'system:authenticated'],
    });

    const [header, claims, signature] = token().split('.');
    const symmetric = `${encode({ alg: 'HS256' })}.${claims}`;
    const publicPem = rsa.publicKey.export({ type: 'spki', format: 'pem' });
    const bad = {
      expired: token({ exp: seconds() - 1 }),
      endless: token({ exp: undefined }),
      early: token({ nbf: seconds() + 120 }),
      'for another client': token({ aud: ['other'] }),
      'from another issuer': token({ iss: `${url}/other` }),
      'without the required claim': token({ sub: 'al' }),
      'with groups that are not strings': token({ teams: [1] }),
      'with groups kept nowhere': token({ _claim_names: { teams: 'source' } }),
      'by an algorithm that is not listed': token({}, 'ES256', ec),
      altered: `${header}.${token({ teams: 'admins' }).split('.')[1]}.${signature}`,
      unsigned: `${encode({ alg: 'none' })}.${claims}.`,
      'keyed with the public key': `${symmetric}.${createHmac('sha256', publicPem).update(symmetric).digest('base64url')}`,
    };
    for (const [name, each] of Object.entries(bad)) expect(await userOf(api.as({ token: each })), name).toBe(401);
    expect(api.logs.join('')).not.toContain(claims);
  });

  test('standard claims have the types that kube-apiserver reads', async () => {
    const { url, token } = await provider();
    const api = await serverWith(flagsFor(url));
    const isAccepted = async (claims) => (await userOf(api.as({ token: token(claims) }))) !== 401;
    const later = seconds() + 600;
    for (const claims of [{ nbf: null }, { exp: `${later}` }, { exp: later + 0.5 }, { aud: ['cluster', null] }])
      expect(await isAccepted(claims), JSON.stringify(claims)).toBe(true);
    const bad = [{ iat: 'now' }, { iat: null }, { exp: ` ${later}` }, { exp: '1' }, { EXP: 1 }, { nonce: 1 }];
    for (const claims of [...bad, { aud: ['cluster', 1] }, { _claim_names: 1 }, { _claim_sources: { a: 1 } }])
      expect(await isAccepted(claims), JSON.stringify(claims)).toBe(false);
  });

  test('groups are fetched from where the token says that they are kept', async () => {
    const [{ url, token }, other] = [await provider(), await provider()];
    const answers = {
      '/good': other.token({ teams: ['far'] }),
      '/forged': other.token({ teams: ['far'] }, 'RS256', generateKeyPairSync('rsa', { modulusLength: 2048 })),
      '/expired': other.token({ teams: ['far'], exp: 1 }),
      '/without': other.token(),
    };
    const source = await mockServer((call) => (call.url in answers ? { body: answers[call.url] } : { status: 500 }));
    const api = await serverWith({ ...flagsFor(url), 'oidc-groups-claim': 'teams' });
    const keptAt = (path, claims = {}) => {
      const sources = { a: { endpoint: `https://127.0.0.1:${source.port}${path}`, access_token: 'pass' } };
      return userOf(api.as({ token: token({ _claim_names: { teams: 'a' }, _claim_sources: sources, ...claims }) }));
    };
    expect((await keptAt('/good')).groups).toEqual(['far', 'system:authenticated']);
    expect(source.calls[0].headers.authorization).toBe('Bearer pass');
    expect((await keptAt('/good', { teams: 'near' })).groups).toEqual(['near', 'system:authenticated']);
    for (const path of ['/forged', '/expired', '/without', '/down']) expect(await keptAt(path), path).toBe(401);
  });

  test("a provider's redirects are followed", async () => {
    const { url, token } = await provider();
    const moved = await mockServer((call) =>
      call.url === '/new'
        ? { body: { issuer: iss, jwks_uri: `${url}/keys` } }
        : { status: 301, headers: { location: '/new' } },
    );
    const iss = `https://127.0.0.1:${moved.port}`;
    const api = await serverWith(flagsFor(iss));
    expect((await userOf(api.as({ token: token({ iss }) }))).username).toBe(`${iss}#jo`);
  });

  test('an address must not be unverified', async () => {
    const { url, token } = await provider();
    const api = await serverWith({ ...flagsFor(url), 'oidc-username-claim': 'email' });
    const claiming = (verified) => userOf(api.as({ token: token({ email: 'jo@a.test', email_verified: verified }) }));
    expect((await claiming(true)).username).toBe('jo@a.test');
    expect([await claiming(false), await claiming('true')]).toEqual([401, 401]);
  });

  test("the provider's keys can be rotated", async () => {
    const { url, token, pairs } = await provider();
    const api = await serverWith({ ...flagsFor(url), 'oidc-signing-algs': 'ES256,PS256' });
    expect(await userOf(api.as({ token: token({}, 'PS256') }))).toHaveProperty('username');
    const signedByNew = api.as({ token: token({}, 'ES256', otherEc) });
    expect(await userOf(signedByNew)).toBe(401);
    pairs.splice(0, 2, otherEc);
    await expect.poll(() => userOf(signedByNew), { timeout: 5000 }).toHaveProperty('username');
    expect(await userOf(api.as({ token: token({}, 'ES256', ec) }))).toBe(401);
  });
});

test("in 1.31, a token's id is not passed on, and its whole numbers are ints", async () => {
  const { issuer, token } = await provider();
  const jwt = [
    {
      issuer,
      claimMappings: { username: { expression: 'claims.sub' } },
      claimValidationRules: [{ expression: 'claims.exp + 1 > 0' }],
    },
  ];
  const api = await serverWith({
    'emulated-version': '1.31',
    'authentication-config': fileWith(configuration({ jwt })),
  });
  expect(await userOf(api.as({ token: token({ jti: '1' }) }))).toEqual({
    username: 'jo',
    groups: ['system:authenticated'],
  });
});

describe('by a configuration file', () => {
  test('expressions check claims and make the user', async () => {
    const { issuer, token } = await provider();
    const jwt = {
      issuer,
      claimValidationRules: [{ expression: 'claims.?level.orValue(0.0) * 2.0 < 5.0', message: 'too high' }],
      claimMappings: {
        username: { expression: 'claims.sub' },
        groups: { expression: 'claims.roles.split(",")' },
        uid: { claim: 'sub' },
        extra: [{ key: 'a.test/tenant', valueExpression: 'claims.?tenant__dash__id.orValue("")' }],
      },
      userValidationRules: [{ expression: 'user.groups.all(group, !group.startsWith("system:"))' }],
    };
    const api = await serverWith({ 'authentication-config': fileWith(configuration({ jwt: [jwt] })) });
    const claiming = (claims) => userOf(api.as({ token: token(claims) }));
    expect(await claiming({ roles: 'a,b', level: 2, 'tenant-id': 't', jti: '1' })).toEqual({
      username: 'jo',
      uid: 'jo',
      groups: ['a', 'b', 'system:authenticated'],
      extra: { 'a.test/tenant': ['t'], 'authentication.kubernetes.io/credential-id': ['JTI=1'] },
    });
    for (const claims of [{}, { roles: 'a', level: 3 }, { roles: 'system:masters' }, { roles: 'a', sub: '' }])
      expect(await claiming(claims)).toBe(401);
  });

  test('a change is followed, unless it is bad', async () => {
    const { issuer, token } = await provider();
    const prefixing = (prefix) =>
      configuration({ jwt: [{ issuer, claimMappings: { username: { claim: 'sub', prefix } } }] });
    const path = fileWith(prefixing('first:'));
    const api = await serverWith({ 'authentication-config': path });
    const jo = api.as({ token: token() });
    rewrite(path, prefixing(undefined));
    await expect.poll(() => api.logs.join('')).toContain('jwt[0].claimMappings.username.prefix');
    expect((await userOf(jo)).username).toBe('first:jo');
    rewrite(path, prefixing('second:'));
    await expect.poll(async () => (await userOf(jo)).username).toBe('second:jo');
  });

  test('a reload locks nobody out, and lets no anonymous request in', async () => {
    const { issuer, token, state } = await provider();
    const file = (prefix, change = {}, anonymous = { enabled: false }) =>
      configuration({
        anonymous,
        jwt: [{ issuer: { ...issuer, ...change }, claimMappings: { username: { claim: 'sub', prefix } } }],
      });
    const path = fileWith(file('first:'));
    const api = await serverWith({ 'authentication-config': path });
    const nameOf = async () => (await userOf(api.as({ token: token() }))).username;
    expect(await nameOf()).toBe('first:jo');
    state.isDown = true;
    rewrite(path, file('second:'));
    await expect.poll(nameOf).toBe('second:jo');
    rewrite(path, file('third:', { certificateAuthority: pki.files['admin.crt'] }));
    await expect.poll(() => api.logs.join('')).toContain('cannot fetch the keys');
    rewrite(path, file('third:', {}, { enabled: true }));
    await expect.poll(() => api.logs.join('')).toContain('anonymous: changed from initial configuration file');
    expect([await nameOf(), (await api.as({}).get('/livez')).status]).toEqual(['second:jo', 401]);
  });

  test('anonymous requests can be limited to some paths', async () => {
    const path = fileWith(configuration({ anonymous: { enabled: true, conditions: [{ path: '/livez' }] } }));
    const nobody = (await serverWith({ 'authentication-config': path })).as({});
    const paths = ['/livez', '/livez?verbose', '/readyz', '/livez/ping', '/livez/../version'];
    expect(await Promise.all(paths.map(async (each) => (await nobody.get(each)).status))).toEqual([
      200, 200, 401, 401, 401,
    ]);
    await expect(serverWith({ 'authentication-config': path, 'anonymous-auth': false })).rejects.toThrow(
      '--anonymous-auth',
    );
  });

  const issuer = { url: 'https://127.0.0.1:1', audiences: ['a'] };
  const username = { claim: 'sub', prefix: '' };
  test.each([
    ['issuer.url', { issuer: { ...issuer, url: 'http://127.0.0.1:1' } }],
    ['issuer.url', { issuer: { ...issuer, url: ISSUER } }],
    ['issuer.audienceMatchPolicy', { issuer: { ...issuer, audiences: ['a', 'b'] } }],
    ['userValidationRule', { userValidationRule: [] }],
    ['userValidationRules[0].expression', { userValidationRules: [{ expression: 'user.name == "a"' }] }],
    ['claimMappings.username.expression', { claimMappings: { username: { expression: 'claims.email' } } }],
    [
      'claimMappings.extra[0].key',
      { claimMappings: { username, extra: [{ key: 'a.kubernetes.io/b', valueExpression: '"c"' }] } },
    ],
  ])('a bad %s stops the start', async (field, change) => {
    const path = fileWith(configuration({ jwt: [{ issuer, claimMappings: { username }, ...change }] }));
    await expect(serverWith({ 'authentication-config': path })).rejects.toThrow(`${path}: jwt[0].${field}: `);
  });
});
