// Service account tokens with changed claims, requests for tokens, and requests for certificates.

import { isAtLeast } from '../../../src/releases/features.ts';
import { signingRequest } from '../../support/credentials.ts';
import { features, release } from '../../support/release.ts';
import { fill, maybe, pick, rarely, record, steps, subset } from '../draw.ts';

const ISSUER = 'https://kubernetes.default.svc';
const OTHER_UID = '00000000-0000-0000-0000-000000000001';
const audiences = pick([ISSUER], ['vault'], [ISSUER, 'vault'], []);
/** A number is so many seconds from now. */
const time = (...offsets) => maybe(pick(...offsets, null, 'soon'), 6);
const identity = (name) => rarely(null, { name }, { name, uid: OTHER_UID }, { name: 'gone', uid: OTHER_UID });

const presented = record({
  step: pick('present'),
  boundTo: pick(undefined, 'Pod', 'Secret', features.has('ServiceAccountTokenNodeBinding') ? 'Node' : 'Pod'),
  times: record({ exp: time(-30, -300, 300), nbf: time(30, 300), iat: time(30, 300) }),
  claims: record({
    aud: maybe(pick(ISSUER, ['vault'], ['vault', ISSUER], [], null, 7), 6),
    iss: rarely('other', null),
    sub: rarely('system:serviceaccount:$NS:other', 'admin', null),
    jti: rarely('', 'x', null),
  }),
  own: record({
    namespace: maybe(pick('default', '', null), 16),
    serviceaccount: maybe(identity('default')),
    pod: identity('a'),
    secret: identity('a'),
    node: identity('$NS-node'),
  }),
  audiences: maybe(audiences, 4),
});

const asked = record({
  step: pick('ask'),
  spec: record({
    audiences: maybe(audiences),
    expirationSeconds: maybe(pick(3600, 3607, 600, 599, 0, 2 ** 32, 2 ** 32 + 1)),
    boundObjectRef: maybe(
      record({
        kind: pick('Pod', 'Secret', 'Node', 'ConfigMap'),
        apiVersion: pick('v1', 'v1', 'v1', '', 'v2', 'apps/v1'),
        name: pick('a', 'a', '$NS-node', 'gone'),
        uid: rarely(OTHER_UID),
      }),
    ),
  }),
});

const signed = record({
  step: pick('sign'),
  // A listed difference: before 1.31, kube-apiserver lets a node ask in any name.
  by: pick('admin', isAtLeast(release, '1.31') ? 'node' : 'admin'),
  name: pick('jo', 'system:node:$NS-node', 'system:node:other', 'system:node:'),
  groups: subset(['system:nodes', 'system:masters', 'team'], 0, 2),
  spec: record({
    signerName: pick(
      ...['kube-apiserver-client', 'kube-apiserver-client-kubelet', 'kubelet-serving'].map(
        (each) => `kubernetes.io/${each}`,
      ),
      ...['a.test/b', 'a.test/b', 'kubernetes.io/legacy-unknown', 'a.test'],
    ),
    usages: subset(['client auth', 'server auth', 'digital signature', 'key encipherment'], 1),
    expirationSeconds: rarely(600, 599),
    username: rarely('admin'),
  }),
});

export const casesPerHistory = 25;
export const histories = steps(casesPerHistory, [3, presented], [1, asked], [1, signed]);

/** null removes a claim. */
const changed = (claims, changes) =>
  Object.fromEntries(Object.entries({ ...claims, ...changes }).map(([key, value]) => [key, value ?? undefined]));

export async function play(t, history) {
  const node = t.name('node');
  for (const object of [t.node(node), t.pod('a', { nodeName: node }), t.secret('a')]) await t.create(object);
  const tokens = {};
  const kubelet = await t.kubelet(node);
  for (const each of fill(t, history)) {
    if (each.step === 'ask') {
      const lasting = ({ status }) => {
        const { iat, nbf, exp, 'kubernetes.io': own, ...claims } = t.claimsOf(status.token);
        return { ...claims, ...own, warnafter: own.warnafter && own.warnafter - iat, seconds: exp - iat };
      };
      await t.postTo(t.object('v1', 'ServiceAccount', 'default'), { at: '/token', pick: lasting }, { spec: each.spec });
    } else if (each.step === 'sign') {
      const request = t.base64(await signingRequest(each.name, each.groups));
      t.mask(request, 'csr');
      const object = t.object('certificates.k8s.io/v1', 'CertificateSigningRequest', t.name('r'), {
        spec: { ...each.spec, request },
      });
      await (each.by === 'node' ? kubelet : t).dryRun(object);
    } else {
      const { boundTo: kind } = each;
      const boundObjectRef = kind && { apiVersion: 'v1', kind, name: kind === 'Node' ? node : 'a' };
      tokens[kind] ??= await t.token({ boundObjectRef });
      const claims = t.claimsOf(tokens[kind]);
      const times = Object.entries(each.times).map(([key, at]) => [key, typeof at === 'number' ? claims.iat + at : at]);
      const own = changed(claims['kubernetes.io'], each.own);
      const token = t.reissue(
        tokens[kind],
        changed({ 'kubernetes.io': own }, { ...Object.fromEntries(times), ...each.claims }),
      );
      // The reasons are in the words of Go's libraries.
      const verdict = ({ status: { error, ...rest } }) => ({ ...rest, hasError: Boolean(error) });
      await t.post(t.tokenReview(token, each.audiences), { pick: verdict });
    }
  }
}
