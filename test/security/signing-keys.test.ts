// Keys of service account tokens that change while the server runs: in files, and in an external signer.
import { generateKeyPairSync, sign } from 'node:crypto';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test, vi } from 'vitest';
import { readToken, SigningKey } from '../../src/authn/signing-keys.ts';
import { fileWith, rewrite, serverWith, userOf } from '../support/configured.ts';
import { grpcServer } from '../support/grpc-server.ts';
import { scratchFolder } from '../support/server.ts';

const DEFAULT = '/api/v1/namespaces/default';
const TOKEN = `${DEFAULT}/serviceaccounts/a/token`;
const PAIRS = Object.fromEntries(['old', 'new'].map((id) => [id, generateKeyPairSync('ec', { namedCurve: 'P-256' })]));
const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 100 });

async function serverWithAccount(flags) {
  const api = await serverWith(flags);
  const { metadata } = await api.must.post(`${DEFAULT}/serviceaccounts`, { metadata: { name: 'a' } });
  return {
    ...api,
    uid: metadata.uid,
    issue: async (spec = {}) => (await api.must.post(TOKEN, { spec })).status.token,
    accepts: async (token) => (await userOf(api.as({ token }))) !== 401,
    keyIds: async () => JSON.parse((await api.get('/openid/v1/jwks')).text).keys.map(({ kid }) => kid),
  };
}

test('a key in files is replaced without a restart', async () => {
  const pem = (...ids) => ids.map((id) => PAIRS[id].privateKey.export({ type: 'pkcs8', format: 'pem' })).join('');
  const [oldKey, newKey] = [new SigningKey(PAIRS.old.privateKey), new SigningKey(PAIRS.new.privateKey)];
  const [signing, verifying] = [fileWith(pem('old')), fileWith(pem('old'))];
  const api = await serverWithAccount({
    'service-account-signing-key-file': signing,
    'service-account-key-file': verifying,
    'service-account-lookup': false,
  });
  const legacy = oldKey.sign({
    iss: 'kubernetes/serviceaccount',
    sub: 'system:serviceaccount:default:a',
    'kubernetes.io/serviceaccount/namespace': 'default',
    'kubernetes.io/serviceaccount/secret.name': 'a',
    'kubernetes.io/serviceaccount/service-account.name': 'a',
    'kubernetes.io/serviceaccount/service-account.uid': api.uid,
  });

  rewrite(signing, pem('new'));
  await eventually(() => expect(api.logs.join()).toContain('the signing key is not among the verifying keys'));
  const before = await api.issue();
  expect(readToken(before).header.kid).toBe(oldKey.id);

  rewrite(verifying, pem('old', 'new'));
  await eventually(async () => expect(await api.keyIds()).toEqual([oldKey.id, newKey.id]));
  const after = await api.issue();
  expect(readToken(after).header.kid).toBe(newKey.id);
  const accepted = () => Promise.all([legacy, before, after].map(api.accepts));
  expect(await accepted()).toEqual([true, true, true]);

  rewrite(verifying, 'damaged');
  await eventually(() => expect(api.logs.join()).toContain('it holds no key in PEM'));
  expect(await accepted()).toEqual([true, true, true]);

  rewrite(verifying, pem('new'));
  await eventually(async () => expect(await api.keyIds()).toEqual([newKey.id]));
  expect(await accepted()).toEqual([false, false, true]);
});

describe('an external signer', () => {
  const encode = (value) => Buffer.from(JSON.stringify(value)).toString('base64url');

  /** What it does follows `state`. */
  async function signer(changes = {}, version = 'v1', socket = undefined) {
    const state = { kid: 'old', ids: ['old'], hidden: [], maxSeconds: 7200, hint: 3600, fetches: 0, ...changes };
    function signed(claims) {
      const header = encode({ alg: 'ES256', typ: 'JWT', kid: state.kid, ...state.header });
      const key = { key: PAIRS[state.kid].privateKey, dsaEncoding: 'ieee-p1363' };
      return [header, claims, sign('sha256', Buffer.from(`${header}.${claims}`), key).toString('base64url')];
    }
    const entry = (id) => ({
      1: id,
      2: PAIRS[id].publicKey.export({ type: 'spki', format: 'der' }),
      3: Number(state.hidden.includes(id)),
    });
    const server = await grpcServer(
      {
        [`/${version}.ExternalJWTSigner/Metadata`]: () => ({ 1: state.maxSeconds }),
        [`/${version}.ExternalJWTSigner/FetchKeys`]() {
          state.fetches++;
          return { 1: state.ids.map(entry), 2: { 1: 1_700_000_000 }, 3: state.hint };
        },
        [`/${version}.ExternalJWTSigner/Sign`](asked) {
          if (state.refusal) throw new Error(state.refusal);
          const [header, , signature] = signed(asked.text(1));
          return { 1: header, 2: signature };
        },
      },
      socket,
    );
    return { ...server, state, resign: (token) => signed(token.split('.')[1]).join('.') };
  }

  const using = ({ socket }, flags = {}) =>
    serverWithAccount({
      'service-account-signing-key-file': undefined,
      'service-account-key-file': undefined,
      'service-account-signing-endpoint': socket,
      ...flags,
    });

  test('signs tokens, which live no longer than it allows', async () => {
    const api = await using(await signer({ ids: ['old', 'new'], hidden: ['new'] }));
    const { body, warnings } = await api.post(TOKEN, { spec: { expirationSeconds: 10_000 } });
    expect(warnings.join()).toContain('requested expiration of 10000 seconds shortened to 7200 seconds');
    expect(readToken(body.status.token).header).toEqual({ alg: 'ES256', typ: 'JWT', kid: 'old' });
    expect(await api.accepts(body.status.token)).toBe(true);

    const spec = { serviceAccountName: 'a', containers: [{ name: 'a', image: 'a' }] };
    await api.must.post(`${DEFAULT}/pods`, { metadata: { name: 'p' }, spec });
    const boundObjectRef = { apiVersion: 'v1', kind: 'Pod', name: 'p' };
    const { exp, iat } = readToken(await api.issue({ expirationSeconds: 3607, boundObjectRef })).claims;
    expect(exp - iat).toBe(7200);
    expect(await api.keyIds()).toEqual(['old']);
  });

  test('is asked for its keys when a token names a new one', async () => {
    const external = await signer();
    const api = await using(external);
    const before = await api.issue();
    expect([await api.accepts(before), external.state.fetches]).toEqual([true, 1]);
    external.state.kid = 'new';
    const after = external.resign(before);
    expect(await api.accepts(after)).toBe(false);
    external.state.ids = ['new'];
    expect(await api.accepts(after)).toBe(true);
    await eventually(async () => expect(await api.accepts(before)).toBe(false));
  });

  test('is asked for its keys as often as it says', async () => {
    const external = await signer({ hint: 1 });
    const api = await using(external);
    expect((await api.get('/openid/v1/jwks')).headers['cache-control']).toMatch(/^public, max-age=[01]$/);
    external.state.ids = ['old', 'new'];
    await eventually(async () => expect(await api.keyIds()).toEqual(['old', 'new']));
  });

  test('that answers badly issues no token', async () => {
    const external = await signer({ ids: ['old', 'new'], hidden: ['new'] });
    const api = await using(external);
    for (const [state, message] of [
      [{ header: { typ: 'other' } }, 'bad type'],
      [{ header: { kid: '' } }, 'key id missing'],
      [{ header: { alg: 'none' } }, 'bad signing algorithm "none"'],
      [{ header: { jku: 'a' } }, 'while parsing header JSON: json: unknown field "jku"'],
      [{ header: {}, kid: 'new' }, 'key used for signing JWT (kid: new) is excluded from OIDC discovery docs'],
    ]) {
      Object.assign(external.state, state);
      const { status, body } = await api.post(TOKEN, {});
      expect([status, body.message]).toEqual([
        500,
        `Internal error occurred: failed to generate token: while validating header: ${message}`,
      ]);
    }
    external.state.refusal = 'locked';
    expect((await api.post(TOKEN, {})).body.message).toMatch(/failed to generate token: while signing jwt: .*locked/);
  });

  test('may start late, and its tokens keep working while it is down', async () => {
    const socket = join(scratchFolder(), 'late.sock');
    const [api, external] = await Promise.all([using({ socket }), sleep(300).then(() => signer({}, 'v1', socket))]);
    const token = await api.issue();
    external.stop();
    expect([(await api.post(TOKEN, {})).status, await api.accepts(token)]).toEqual([500, true]);
    await signer({}, 'v1', socket);
    expect(await api.accepts(await api.issue())).toBe(true);
  });

  test('speaks v1alpha1 before 1.34, behind a gate', async () => {
    const [external, older] = [await signer({}, 'v1alpha1'), { 'emulated-version': '1.33' }];
    await expect(using(external, older)).rejects.toThrow('needs the feature gate');
    const api = await using(external, { ...older, 'feature-gates': 'ExternalServiceAccountTokenSigner=true' });
    expect(await api.accepts(await api.issue())).toBe(true);
  });

  test.each([
    [{ maxSeconds: 599 }, {}, 'the least is 600s'],
    [{ hint: 0 }, {}, 'invalid refresh hint'],
    [{ ids: [] }, {}, 'found no keys'],
    [{}, { 'service-account-max-token-expiration': '3h' }, 'longer than the 7200s'],
    [{}, { 'service-account-key-file': 'a' }, 'cannot be given with'],
  ])('with %j and %j stops the start', async (state, flags, message) => {
    await expect(using(await signer(state), flags)).rejects.toThrow(message);
  });
});
