import fc from 'fast-check';
import { expect, test } from 'vitest';
import * as made from '../../../test/support/certificates.ts';
import { seeded } from '../../../test/support/property.ts';
import { parseCertificate } from './certificate.ts';
import { X509Error } from './der.ts';
import { Pool } from './pool.ts';
import { verifyChain } from './verify.ts';

const { ca, constraints, issue, names, policies, usages } = made;
const root = issue('root', undefined, [ca()]);
const parse = ({ bytes }) => parseCertificate(bytes);
const verify = ([leaf, ...others], roots = [root], host?) =>
  verifyChain(parse(leaf), others.map(parse), {
    roots: new Pool(roots.map(parse)),
    usage: 'server',
    host,
    now: Date.now(),
  });

function verdict(...given: Parameters<typeof verify>) {
  try {
    return verify(...given) && 'trusted';
  } catch (error) {
    if (error instanceof X509Error) return error.message;
    throw error;
  }
}

/** A leaf below one intermediate. */
function through(ofIntermediate, ofLeaf = [], options = {}) {
  const intermediate = issue('intermediate', root, ofIntermediate, options);
  return [issue('leaf', intermediate, ofLeaf), intermediate];
}

const unknownCritical = made.extension('1.2.9', made.der(5), true);

test.each([
  ['an ordinary intermediate', through([ca()]), 'trusted'],
  ["a leaf with its CA's subject", [issue('root', root)], 'trusted'],
  ['a leaf that may only sign certificates', [issue('leaf', root, [made.keyUsage(4)])], 'trusted'],
  ['a missing intermediate', through([ca()]).slice(0, 1), 'unknown authority'],
  ['a namesake of the CA', [issue('leaf', issue('root', undefined, [ca()]))], 'ECDSA verification failure'],
  ['an intermediate that is no CA', through([made.notCa]), 'parent certificate cannot sign'],
  ['an intermediate that does not say', through([]), 'parent certificate cannot sign'],
  ['an intermediate of version 1', through([], [], { version: 1 }), 'not authorized to sign other'],
  ['an intermediate without keyCertSign', through([ca(), made.keyUsage(0x80)]), 'parent certificate cannot sign'],
  ['an intermediate for clients', through([ca(), usages('client')], [usages('server')]), 'incompatible key usage'],
  ['an intermediate for anything', through([ca(), usages('any')], [usages('server')]), 'trusted'],
  ['a leaf for another use', [issue('leaf', root, [usages('other')])], 'incompatible key usage'],
  ['an expired intermediate', through([ca()], [], { until: Date.now() - 5000 }), 'is after'],
  ['a leaf that is early', [issue('leaf', root, [], { from: Date.now() + 600_000 })], 'is before'],
  ['an unknown critical extension', through([ca()], [unknownCritical]), 'unhandled critical extension'],
  ['the same in an intermediate', through([ca(), unknownCritical]), 'unhandled critical extension'],
  ['a critical constraint on subjects', through([ca(), constraints(['dir:a'])]), 'unhandled critical extension'],
  ['SHA-1', through([ca()], [], { hash: 'sha1' }), 'insecure algorithm ECDSA-SHA1'],
  ['a required policy', through([ca(), policies(1), made.requiresPolicy(0)], [policies(1)]), 'trusted'],
  ['another policy', through([ca(), policies(1), made.requiresPolicy(0)], [policies(2)]), 'invalid policies'],
  [
    'a mapped policy',
    through([ca(), policies(1), made.requiresPolicy(0), made.mapsPolicy(1, 2)], [policies(2)]),
    'trusted',
  ],
  [
    'an inhibited anyPolicy',
    through([ca(), policies(1), made.requiresPolicy(0), made.inhibitsAnyPolicy(0)], [policies('any')]),
    'invalid policies',
  ],
])('%s', (_, chain, expected) => expect(verdict(chain)).toContain(expected));

test('any certificate of a chain can be given as its root, and no sibling', () => {
  const [leaf, intermediate] = through([ca()]);
  expect([verdict([leaf], [leaf]), verdict([leaf], [intermediate])]).toEqual(['trusted', 'trusted']);
  expect(verdict([issue('leaf', intermediate), intermediate], [leaf])).toContain('unknown authority');
});

test('a root may be of version 1, signed with SHA-1, or the second of its name', () => {
  const old = issue('root', undefined, [], { version: 1, hash: 'sha1' });
  expect(verdict([issue('leaf', old)], [root, old])).toBe('trusted');
});

test("a root's path length counts", () => {
  const short = issue('root', undefined, [ca(0)], { keys: root.keys });
  expect(verdict([issue('leaf', root)], [short])).toBe('trusted');
  expect(verdict(through([ca()]), [short])).toContain('too many intermediates');
});

test('trust lasts as long as the best chain', () => {
  const soon = Math.floor(Date.now() / 1000) * 1000 + 60_000;
  const [leaf, first] = through([ca()], [], { until: soon });
  const renewed = issue('intermediate', root, [ca()], { keys: first.keys, until: soon + 60_000 });
  expect([verify([leaf, first]), verify([leaf, first, renewed])]).toEqual([soon, soon + 60_000]);
});

test.each([
  [['dns:a.test'], [], 'dns:B.A.test', 'trusted'],
  [['dns:a.test'], [], 'dns:ba.test', 'not permitted'],
  [['dns:.a.test'], [], 'dns:a.test', 'not permitted'],
  [['dns:a.test'], [], 'ip:10.0.0.1', 'trusted'],
  [[], ['dns:b.a.test'], 'dns:*.a.test', 'excluded'],
  [['ip:10.0.0.0/255.0.0.0'], [], 'ip:10.1.2.3', 'trusted'],
  [['ip:10.0.0.0/255.0.0.0'], [], 'ip:11.1.2.3', 'not permitted'],
  [['email:x@a.test'], [], 'email:y@a.test', 'not permitted'],
  [['email:a.test'], [], 'email:y@a.test', 'trusted'],
  [[], ['uri:a.test'], 'uri:spiffe://me@a.test:1/x', 'excluded'],
  [[], ['uri:a.test'], 'uri:urn:x', 'empty host'],
])('within %j and outside %j: %s', (permitted, excluded, name, expected) => {
  expect(verdict(through([ca(), constraints(permitted, excluded)], [names(name)]))).toContain(expected);
});

test.each([
  [['dns:*.a.test'], 'B.a.test.', 'trusted'],
  [['dns:*.a.test'], 'c.b.a.test', 'valid for *.a.test, not c.b.a.test'],
  [['dns:b*.a.test'], 'bc.a.test', 'not bc.a.test'],
  [['ip:10.0.0.1'], '::ffff:10.0.0.1', 'trusted'],
  [['dns:10.0.0.1'], '10.0.0.1', "doesn't contain any IP SANs"],
  [['ip:10.0.0.1'], 'leaf', 'not valid for any names'],
  [[], 'leaf', 'relies on legacy Common Name field'],
])('%j for the host %s', (list, host, expected) => {
  expect(verdict([issue('leaf', root, list.length > 0 ? [names(...list)] : [])], [root], host)).toContain(expected);
});

test('the search among CAs that all sign each other is bounded', () => {
  const holders = Array.from({ length: 12 }, () => issue('loop', undefined, [ca()]));
  const all = holders.flatMap(({ keys }) => holders.map((issuer) => issue('loop', issuer, [ca()], { keys })));
  expect(verdict([issue('leaf', holders[0]), ...all])).toContain('signature check attempts limit');
});

test('no changed byte leaves a certificate trusted, or makes the reader fail in another way', () => {
  const { bytes } = issue('leaf', root, [names('dns:a.test', 'uri:a://b'), usages('server'), policies(1)]);
  const change = fc.property(fc.nat(bytes.length - 1), fc.integer({ min: 1, max: 255 }), (at, mask) => {
    const changed = Buffer.from(bytes.map((byte, index) => (index === at ? byte ^ mask : byte)));
    expect(verdict([{ bytes: changed }])).not.toBe('trusted');
  });
  fc.assert(change, seeded(500));
});

test('the limit on comparisons of names is for all the CAs that are tried together', () => {
  const keys = made.ecKeys();
  const extensions = [ca(), constraints([], Array(100).fill('email:b@b.test'))];
  const issuers = Array.from({ length: 3 }, (_, index) => issue('ca', issue(`unknown ${index}`), extensions, { keys }));
  const leaf = issue('leaf', issuers[0], [names(...Array(1000).fill('email:a@a.test'))]);
  expect(verdict([leaf, ...issuers.slice(1)])).toContain('unknown authority');
  expect(verdict([leaf, ...issuers])).toContain('too many names and constraints');
});
