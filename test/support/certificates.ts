// Certificates and requests written byte by byte, since a library makes only the ordinary ones.
import { constants, generateKeyPairSync, sign } from 'node:crypto';
import { writePem } from '../../src/machinery/pem.ts';

export function derHead(tag, length) {
  const digits = (rest) => (rest === 0 ? [] : [...digits(rest >> 8), rest & 255]);
  return length < 128 ? Buffer.of(tag, length) : Buffer.of(tag, 0x80 + digits(length).length, ...digits(length));
}

export function der(tag, ...parts) {
  const content = Buffer.concat(parts.filter(Boolean).map((part) => Buffer.from(part)));
  return Buffer.concat([derHead(tag, content.length), content]);
}

const sequence = (...parts) => der(0x30, ...parts);
const integer = (value, tag = 2) => der(tag, [value]);
const bits = (bytes) => der(3, [0], bytes);
const TRUE = der(1, [0xff]);
const NULL = der(5);

function oid(text) {
  const [first, second, ...rest] = text.split('.').map(Number);
  const digits = (arc) => (arc < 128 ? [arc] : [...digits(arc >> 7), arc & 127]);
  const marked = (arc) => digits(arc).map((digit, at, all) => (at < all.length - 1 ? digit | 128 : digit));
  return der(6, [first * 40 + second, ...rest].flatMap(marked));
}

const ATTRIBUTES = { CN: '2.5.4.3', O: '2.5.4.10', UID: '1.3.6.1.4.1.57683.2' };

/** Each pair is such as `['O', 'team']`, or has a value that is already encoded. */
const nameOf = (pairs) =>
  sequence(
    ...pairs.map(([type, value]) =>
      der(0x31, sequence(oid(ATTRIBUTES[type]), typeof value === 'string' ? der(12, value) : value)),
    ),
  );

/** `dns:a.test`, `email:…`, `uri:…`, `ip:1.2.3.4`, `ip:10.0.0.0/255.0.0.0` or `dir:a`. */
function generalName(name) {
  const [, type, value] = /^(\w+):(.*)$/.exec(name);
  if (type === 'dir') return der(0xa4, nameOf([['CN', value]]));
  return der(
    { email: 0x81, dns: 0x82, uri: 0x86, ip: 0x87 }[type],
    type === 'ip' ? value.split(/[./]/).map(Number) : value,
  );
}

export const extension = (id, value, isCritical = false) => sequence(oid(id), isCritical && TRUE, der(4, value));

const USAGES = { server: '1.3.6.1.5.5.7.3.1', client: '1.3.6.1.5.5.7.3.2', any: '2.5.29.37.0', other: '1.2.3' };
const subtrees = (tag, names) => names.length > 0 && der(tag, ...names.map((name) => sequence(generalName(name))));
const policy = (id) => oid(id === 'any' ? '2.5.29.32.0' : `1.2.3.${id}`);

export const ca = (pathLength?) =>
  extension('2.5.29.19', sequence(TRUE, pathLength !== undefined && integer(pathLength)), true);
export const notCa = extension('2.5.29.19', sequence(), true);
export const keyUsage = (byte) => extension('2.5.29.15', bits([byte]), true);
export const usages = (...names) => extension('2.5.29.37', sequence(...names.map((name) => oid(USAGES[name]))));
export const names = (...list) => extension('2.5.29.17', sequence(...list.map(generalName)));
export const constraints = (permitted, excluded = []) =>
  extension('2.5.29.30', sequence(subtrees(0xa0, permitted), subtrees(0xa1, excluded)), true);
export const policies = (...ids) => extension('2.5.29.32', sequence(...ids.map((id) => sequence(policy(id)))));
export const mapsPolicy = (from, to) => extension('2.5.29.33', sequence(sequence(policy(from), policy(to))), true);
export const requiresPolicy = (skipped) => extension('2.5.29.36', sequence(integer(skipped, 0x80)), true);
export const inhibitsAnyPolicy = (skipped) => extension('2.5.29.54', integer(skipped), true);

export const ecKeys = (namedCurve = 'P-256') => generateKeyPairSync('ec', { namedCurve });

function algorithmOf({ asymmetricKeyType: type }, hash) {
  if (type === 'ed25519') return sequence(oid('1.3.101.112'));
  if (type === 'ec') return sequence(oid(hash === 'sha1' ? '1.2.840.10045.4.1' : '1.2.840.10045.4.3.2'));
  if (hash !== 'pss') return sequence(oid(`1.2.840.113549.1.1.${{ md5: 4, sha1: 5, sha256: 11 }[hash]}`), NULL);
  const sha256 = sequence(oid('2.16.840.1.101.3.4.2.1'), NULL);
  const mask = sequence(oid('1.2.840.113549.1.1.8'), sha256);
  return sequence(oid('1.2.840.113549.1.1.10'), sequence(der(0xa0, sha256), der(0xa1, mask), der(0xa2, integer(32))));
}

export function signed(body, key, hash) {
  const pss = hash === 'pss' && { padding: constants.RSA_PKCS1_PSS_PADDING, saltLength: 32 };
  const digest = key.asymmetricKeyType === 'ed25519' ? null : pss ? 'sha256' : hash;
  return sequence(body, algorithmOf(key, hash), bits(sign(digest, body, { key, ...pss })));
}

const spki = ({ publicKey }) => publicKey.export({ type: 'spki', format: 'der' });
const time = (at) => der(24, new Date(at).toISOString().replace(/[-:T]|\.\d+/g, ''));

/** `subject` is a common name, or pairs. Without an `issuer` it signs itself. */
export function issue(subject, issuer?, extensions = [], options = {}) {
  const { keys = ecKeys(), hash = 'sha256', version = 3 } = options;
  const { from = Date.now() - 3_600_000, until = Date.now() + 3_600_000 } = options;
  const name = nameOf(typeof subject === 'string' ? [['CN', subject]] : subject);
  const signer = issuer ?? { name, keys };
  const body = sequence(
    version > 1 && der(0xa0, integer(version - 1)),
    integer(1),
    algorithmOf(signer.keys.privateKey, hash),
    signer.name,
    sequence(time(from), time(until)),
    name,
    spki(keys),
    extensions.length > 0 && der(0xa3, sequence(...extensions)),
  );
  const bytes = signed(body, signer.keys.privateKey, hash);
  const key = keys.privateKey.export({ type: 'pkcs8', format: 'pem' });
  return { name, keys, bytes, key, certificate: writePem({ type: 'CERTIFICATE', bytes }) };
}

/** What the holder of `leaf` shows in a handshake. */
export const showing = (leaf, ...others) => ({
  key: leaf.key,
  certificate: [leaf, ...others].map(({ certificate }) => certificate).join(''),
});

/** In PEM. */
export function signingRequest(subject, { keys = ecKeys(), hash = 'sha256', extensions = [] } = {}) {
  const wanted = extensions.length > 0 && sequence(oid('1.2.840.113549.1.9.14'), der(0x31, sequence(...extensions)));
  const body = sequence(integer(0), nameOf(subject), spki(keys), der(0xa0, wanted));
  return writePem({ type: 'CERTIFICATE REQUEST', bytes: signed(body, keys.privateKey, hash) });
}
