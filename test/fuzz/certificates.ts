// Valid certificates and requests to start from, and DER as a tree. Keys and times are fixed, so that a seed repeats.
import { createECDH, createPrivateKey, createPublicKey } from 'node:crypto';
import { readPem } from '../../src/machinery/pem.ts';
import { Der } from '../../src/machinery/x509/der.ts';
import * as make from '../support/certificates.ts';
import { words } from './mutate.ts';

export const NOW = Date.UTC(2030, 0);
export const HOSTS = words('a.test a.test A.test. x.b.test 127.0.0.1 ::1 [::1] other.test');

const pairOf = (privateKey) => ({ privateKey, publicKey: createPublicKey(privateKey) });
const hex = (text) => Buffer.from(text, 'hex');

const edKeys = (byte) =>
  pairOf(
    createPrivateKey({
      key: Buffer.concat([hex('302e020100300506032b657004220420'), Buffer.alloc(32, byte)]),
      format: 'der',
      type: 'pkcs8',
    }),
  );

function ecKeys() {
  const [curve, secret] = [createECDH('prime256v1'), Buffer.alloc(32, 7)];
  curve.setPrivateKey(secret);
  const point = curve.getPublicKey();
  const [d, x, y] = [secret, point.subarray(1, 33), point.subarray(33)].map((bytes) => bytes.toString('base64url'));
  return pairOf(createPrivateKey({ key: { kty: 'EC', crv: 'P-256', d, x, y }, format: 'jwk' }));
}

/** Of two Mersenne primes. */
function rsaKeys() {
  const inverse = (a, m) => (a === 1n ? 1n : (1n + m * (a - inverse(m % a, a))) / a);
  const [p, q, e] = [2n ** 607n - 1n, 2n ** 521n - 1n, 65537n];
  const d = inverse(e, (p - 1n) * (q - 1n));
  const numbers = { n: p * q, e, d, p, q, dp: d % (p - 1n), dq: d % (q - 1n), qi: inverse(q, p) };
  const text = (number) => hex(number.toString(16).replace(/^(?=.(?:..)*$)/, '0')).toString('base64url');
  const key = Object.fromEntries(Object.entries(numbers).map(([name, number]) => [name, text(number)]));
  return pairOf(createPrivateKey({ key: { kty: 'RSA', ...key }, format: 'jwk' }));
}

const [EC, RSA] = [ecKeys(), rsaKeys()];
const SUBJECT = [
  ['CN', 'alice'],
  ['O', make.der(19, 'team a')],
  ['O', make.der(30, Buffer.from('é', 'utf16le').swap16())],
  ['O', make.der(20, [0xe9])],
  ['O', make.der(22, 'a@test')],
  ['UID', make.der(18, '12')],
];
const NAMES = make.names(
  ...words(
    'dns:a.test dns:*.b.test ip:127.0.0.1 email:a@a.test email:"a\\"b"@a.test uri:spiffe://u@x.a.test:1/b dir:a',
  ),
  `ip:${Array(15).fill(0).join('.')}.1`,
);
const PERMITTED = words('dns:a.test dns:.b.test email:a.test email:a@a.test uri:.a.test ip:127.0.0.0/255.0.0.0');
const CONSTRAINTS = make.constraints(
  [...PERMITTED, `ip:${Array(32).fill(0).join('.')}`],
  words('dns:c.a.test email:.c.test email:b@a.test uri:c.test ip:10.0.0.0/255.0.0.0'),
);
const KEY_IDS = [
  make.extension('2.5.29.14', make.der(4, 'id')),
  make.extension('2.5.29.35', make.der(0x30, make.der(0x80, 'id'))),
];
const LISTS = ['2.5.29.31', '1.3.6.1.5.5.7.1.1'].map((id) => make.extension(id, make.der(0x30, make.der(0x30))));
const LEAF = [make.notCa, make.keyUsage(0x80), make.usages('server', 'client'), NAMES];

/** Each link is `[subject, extensions, options]`, from the root down. The chain begins with the leaf. */
function chain(...links) {
  const made = [];
  for (const [subject, extensions, { keys = edKeys(made.length), hash = 'sha256', version = 3 } = {}] of links) {
    const options = { keys, hash, version, from: NOW - 1e9, until: NOW + 1e9 };
    const signer = (made[0]?.keys ?? keys).privateKey;
    made.unshift({ ...make.issue(subject, made[0], extensions, options), signer, hash });
  }
  return made;
}

export const CHAINS = [
  chain([SUBJECT, LEAF]),
  chain(['root', [make.ca(), ...KEY_IDS]], [SUBJECT, [...LEAF, ...KEY_IDS, ...LISTS], { keys: EC }]),
  chain(['root', [], { keys: RSA, version: 1 }], ['a', LEAF]),
  chain(['root', [make.ca(0)], { keys: RSA }], ['a', LEAF, { hash: 'pss' }]),
  chain(['root', [make.ca()], { keys: EC }], ['a', LEAF, { keys: RSA }]),
  chain(['root', [make.ca()], { keys: RSA }], ['a', LEAF, { hash: 'sha1' }]),
  chain(['root', [make.ca(1), CONSTRAINTS]], ['ca', [make.ca(), make.keyUsage(4), make.usages('any')]], ['a', LEAF]),
  chain(['root', [make.ca(), CONSTRAINTS]], ['a', LEAF]),
  chain(
    ['root', [make.ca()]],
    ['upper', [make.ca(), make.policies(1, 'any'), make.requiresPolicy(0), make.inhibitsAnyPolicy(1)]],
    ['lower', [make.ca(), make.policies(1, 3), make.mapsPolicy(1, 2)]],
    ['a', [...LEAF, make.policies(2, 'any')]],
  ),
];

/** Very many names, under very many CAs that nobody trusts, all of one subject and key. The last is the root. */
export function crowdedChain(random, most) {
  const options = { keys: edKeys(9), from: NOW - 1e9, until: NOW + 1e9 };
  const [type, name, limit] = random.pick([
    ['dns', '*.a', 'b'],
    ['email', 'a@a', 'b@b'],
    ['uri', '//a', 'b'],
  ]);
  const filling = (text, bytes) => Array(Math.ceil(bytes / (text.length + 4))).fill(`${type}:${text}`);
  const longer = (text) => text + 'c'.repeat(random.rarelyLarge(1000, 3) - 1);
  const count = random.size(200);
  const excluded = filling(longer(limit), random.below(most / 2 / count) + 1);
  const constraints = random.oneIn(3) ? [] : [make.constraints([], excluded)];
  const issuers = Array.from({ length: count }, (_, index) =>
    make.issue('ca', undefined, [make.ca(), ...constraints], { ...options, until: NOW + 1000 * index }),
  );
  const names = make.names(...filling(longer(name), random.below(most / 2) + 1));
  const leaf = make.issue(random.pick(['a', 'ca']), issuers[0], [names], options);
  return [leaf, ...issuers, CHAINS[0][0]].map(({ bytes }) => bytes);
}

export const REQUESTS = [[edKeys(0)], [EC], [RSA], [RSA, 'pss'], [RSA, 'sha1']].map(([keys, hash = 'sha256']) => {
  const [{ bytes }] = readPem(make.signingRequest(SUBJECT, { keys, hash, extensions: LEAF }));
  return { bytes, signer: keys.privateKey, hash };
});

export const signedAgain = ({ bytes, signer, hash }, change) =>
  make.signed(change(new Der(bytes).enter().next().whole), signer, hash);

const rsaKey = (length, exponent) =>
  Buffer.concat([hex('00'), make.der(0x30, make.der(2, Buffer.alloc(length, 0x7f)), make.der(2, hex(exponent)))]);
const RSA_KEYS = [0, 1, 128, 141, 3000].flatMap((length) =>
  words('01 02 03 ff 0100000001').map((e) => rsaKey(length, e)),
);

const EDGES_BY_TAG = {
  1: ['00', '01', 'ff'].map(hex),
  2: words('00 01 02 03 7f 80 ff 0001 ff80 7fffffff 0080000000 7fffffffffffffffff').map(hex),
  3: [...words('00 0780 0701 08ff 0004 000000').map(hex), ...RSA_KEYS],
  6: words('00 2a03 551d11 551d1e 551d20 551d2000 551d21 551d24 551d25 2a8648ce3d0201 2b8104000a 80 8fffffff7f').map(
    hex,
  ),
  24: words('20300101000000Z 20300231000000Z 00000101000000Z 99991231235959-2359 20300101240000Z 203001010000Z'),
};
const NAME_EDGES = words(
  '. .. * *. *.test .test a.test. a@ @a "a"@a.test a..b@a.test "\\ a://[::1] a://1.2.3.4 a://%41 a:b',
);

function read(bytes) {
  return new Der(bytes).all((der) => {
    const { tag, content } = der.next();
    try {
      // The value of an extension is an octet string.
      return tag & 0x20 || tag === 4 ? { tag, children: read(content) } : { tag, bytes: content };
    } catch {
      return { tag, bytes: content };
    }
  });
}

export const DER = {
  read,
  head: make.derHead,
  tag: (random, tag) =>
    random.pick([1, 2, 3, 4, 5, 6, 12, 18, 19, 22, 23, 24, 30, 31, 0x30, 0x31, tag + 1, tag ^ 0x20]),
  edge: (random, tag) => Buffer.from(random.pick(EDGES_BY_TAG[tag] ?? NAME_EDGES)),
};
