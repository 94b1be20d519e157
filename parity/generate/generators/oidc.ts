// ID tokens with random claims and signatures, from issuers that are mapped in different ways.
import { generateKeyPairSync, sign } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { startMock } from '../../behaviour/mock.ts';
import { maybe, pick, record, steps } from '../draw.ts';

const KEYS = {
  rsa: generateKeyPairSync('rsa', { modulusLength: 2048 }),
  ec: generateKeyPairSync('ec', { namedCurve: 'P-256' }),
  stranger: generateKeyPairSync('ec', { namedCurve: 'P-256' }),
};

const bySubject = { username: { claim: 'sub', prefix: '' } };
const ISSUERS = {
  plain: { claimMappings: { ...bySubject, groups: { claim: 'groups', prefix: 'g:' }, uid: { claim: 'id' } } },
  email: { claimMappings: { username: { claim: 'email', prefix: 'e:' }, groups: { claim: 'groups', prefix: '' } } },
  required: { claimMappings: bySubject, claimValidationRules: [{ claim: 'hd', requiredValue: 'a.test' }] },
  computed: {
    claimMappings: {
      username: { expression: 'claims.sub + ":x"' },
      groups: { expression: 'claims.?groups.orValue([])' },
      uid: { expression: 'claims.?id.orValue("")' },
      extra: [{ key: 'a.test/hd', valueExpression: 'claims.?hd.orValue(null)' }],
    },
  },
  ruled: {
    claimMappings: { username: { expression: 'claims.email' }, groups: { expression: 'claims.groups' } },
    claimValidationRules: [
      { expression: 'claims.?email_verified.orValue(true) == true' },
      { expression: 'claims.exp - claims.iat <= 3600', message: 'too long' },
    ],
    userValidationRules: [{ expression: 'user.groups.all(group, !group.startsWith("system:"))' }],
  },
};

let provider: Awaited<ReturnType<typeof startMock>>;

export const needs = 'StructuredAuthenticationConfiguration';

export async function setting() {
  const keys = ['rsa', 'ec'].map((kid) => ({ ...KEYS[kid].publicKey.export({ format: 'jwk' }), kid, use: 'sig' }));
  provider = await startMock(
    ({ url }) => {
      const issuer = `${provider.url}/${url.split('/')[1]}`;
      return { body: url === '/keys' ? { keys } : { issuer, jwks_uri: `${provider.url}/keys` } };
    },
    { address: '127.0.0.1', host: 'localhost' },
  );
  const certificateAuthority = Buffer.from(provider.caBundle, 'base64').toString();
  const jwt = Object.entries(ISSUERS).map(([name, rest]) => ({
    issuer: {
      url: `${provider.url}/${name}`,
      certificateAuthority,
      audiences: ['app', 'cli'],
      audienceMatchPolicy: 'MatchAny',
    },
    ...rest,
  }));
  return {
    flagsFor(folder) {
      const file = { apiVersion: 'apiserver.config.k8s.io/v1beta1', kind: 'AuthenticationConfiguration', jwt };
      writeFileSync(`${folder}/authentication.json`, JSON.stringify(file));
      return [`--authentication-config=${folder}/authentication.json`];
    },
  };
}

const ABSENT = 'absent';
/** The first value, and now and then another. */
const mostly = (usual, ...others) => fc.oneof({ weight: 9, arbitrary: pick(usual) }, pick(...others));
const token = record({
  issuer: pick(...Object.keys(ISSUERS)),
  issuerEnd: maybe(pick('/', 'x'), 30),
  signature: mostly('ES256 ec', 'RS256 rsa', 'RS512 rsa', 'PS256 rsa', 'ES256 stranger', 'none ec', 'RS256 ec'),
  kid: mostly(undefined, ABSENT, 'rsa', 'other'),
  // A number is so many seconds from now.
  times: record({
    exp: mostly(600, -30, 7200, 600.5, ABSENT, null, 'soon'),
    nbf: mostly(ABSENT, -30, 120, 900, null, 'soon'),
    iat: mostly(0, 900, ABSENT, null, 'soon'),
  }),
  claims: record({
    aud: mostly('app', ['x', 'cli'], 'x', [], ABSENT, null, ['app', 7]),
    // Never empty or null, which is a listed difference.
    sub: mostly('jo', 'system:admin', 'é', 7, ABSENT, ['jo']),
    email: mostly('jo@a.test', 7, ABSENT),
    email_verified: mostly(true, false, 'true', ABSENT, null),
    groups: fc.oneof(
      pick(['a', 'b']),
      pick('a', [], '', [''], ['system:masters'], ['a', 7], ['a', null], null, ABSENT, {}),
    ),
    id: mostly('1', '', 7, null, ABSENT),
    hd: fc.oneof(pick('a.test'), pick('a.test', 'b.test', '', ['a.test', ''], 7, null, ABSENT)),
    jti: maybe(pick('j', '', 7), 6),
    Sub: maybe(pick('sam'), 20),
  }),
});

export const casesPerHistory = 40;
export const histories = steps(casesPerHistory, [1, token]);

const encode = (value) =>
  Buffer.from(JSON.stringify(value, (_, item) => (item === ABSENT ? undefined : item))).toString('base64url');

function tokenOf({ issuer, issuerEnd = '', signature = 'ES256 ec', kid, times = { exp: 600, iat: 0 }, claims }) {
  const [alg, name] = signature.split(' ');
  const now = Math.floor(Date.now() / 1000);
  const absolute = Object.entries(times).map(([key, at]) => [key, typeof at === 'number' ? now + at : at]);
  const payload = { iss: `${provider.url}/${issuer}${issuerEnd}`, ...Object.fromEntries(absolute), ...claims };
  const signed = `${encode({ alg, kid: kid ?? name.replace('stranger', 'ec') })}.${encode(payload)}`;
  const key = {
    key: KEYS[name].privateKey,
    dsaEncoding: 'ieee-p1363',
    ...(alg === 'PS256' && { padding: 6, saltLength: 32 }),
  };
  return `${signed}.${alg === 'none' ? '' : sign(`sha${alg.slice(2)}`, Buffer.from(signed), key).toString('base64url')}`;
}

export async function play(t, history) {
  const review = async (drawn) => (await t.must.post(t.tokenReview(tokenOf(drawn)))).status;
  const claims = { aud: 'app', sub: 'jo', email: 'jo@a.test', hd: 'a.test', groups: [], id: '1' };
  for (const issuer of new Set(history.map((each) => each.issuer)))
    await t.until(async () => (await review({ issuer, claims })).authenticated, 'the issuer to be known');
  for (const drawn of history) {
    // The reasons are in the words of Go's libraries.
    const { authenticated, user, audiences } = await review(drawn);
    t.observeVerdict('a token', drawn, authenticated, { user, audiences });
  }
}
