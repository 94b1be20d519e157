import { generateKeyPairSync } from 'node:crypto';
import { expect, test } from 'vitest';
import { der, ecKeys, names, signingRequest } from '../../test/support/certificates.ts';
import { certificateRequestProblem, parseCertificateRequest } from './certificate-request.ts';

const MASTERS = 'system:masters';
const bmp = (text) => der(30, Buffer.from(text, 'utf16le').swap16());
const subjectOf = (pem) => parseCertificateRequest(btoa(pem)).subject;
const problemOf = (options, subject = [['CN', 'a']]) =>
  certificateRequestProblem(btoa(signingRequest(subject, options)));

test.each([der(12, MASTERS), der(19, MASTERS), der(20, MASTERS), der(22, MASTERS), bmp(MASTERS), bmp(`${MASTERS}\0`)])(
  'a group is read in string type %#',
  (value) => expect(subjectOf(signingRequest([['O', value]])).organizations).toEqual([MASTERS]),
);

test('the common name is the last that a signer takes for a string', () => {
  const universal = der(28, [0, 0, 0, 0x63]);
  const subject = ['a', 'b', universal].map((value) => ['CN', value]);
  expect(subjectOf(signingRequest(subject)).commonName).toBe('b');
});

test('a spoilt block is no decoy', () => {
  const [decoy, real] = [signingRequest([['O', 'team']]), signingRequest([['O', MASTERS]])];
  expect(subjectOf(`x${decoy}${real}`).organizations).toEqual([MASTERS]);
  expect(subjectOf(decoy + real).organizations).toEqual(['team']);
  // A signer that was built with an older Go would read the other block of each of these.
  expect(() => subjectOf(`\n-----END ${decoy}${real}`)).toThrow('must not begin within a line');
  expect(() => subjectOf(real.replace('\n', '\na: -----BEGIN \n') + decoy)).toThrow('must not begin within a line');
});

test('a request is signed in any way that Go checks', () => {
  const rsa = generateKeyPairSync('rsa', { modulusLength: 1024 });
  const keys = [ecKeys('P-224'), ecKeys('P-521'), generateKeyPairSync('ed25519'), rsa];
  const ways = [...keys.map((each) => ({ keys: each })), { keys: rsa, hash: 'pss' }, { hash: 'sha1' }];
  expect(ways.map((way) => problemOf(way))).toEqual(ways.map(() => undefined));
  expect(problemOf({ keys: rsa, hash: 'md5' })).toBe('x509: cannot verify signature: insecure algorithm MD5-RSA');
  expect(problemOf({ keys: ecKeys('secp256k1') })).toBe('x509: unsupported elliptic curve');
});

test('what a signer could not read is refused', () => {
  expect(problemOf({}, [['CN', der(19, 'a_b')]])).toBe(
    'asn1: syntax error: PrintableString contains invalid character',
  );
  expect(problemOf({}, [['CN', der(12, [0xff])]])).toBe('asn1: invalid UTF-8 string');
  expect(problemOf({ extensions: [names(...Array(10_001).fill('dns:a'))] })).toMatch('more than 10000 items');
  expect(problemOf({ extensions: [names('ip:1.2.3')] })).toBe('x509: cannot parse IP address of length 3');
  expect(problemOf({ extensions: [names('dns:a'), names('dns:b')] })).toMatch('duplicate requested extensions');
});
