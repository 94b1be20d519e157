// Chains of client certificates, with every constraint that a verifier must honour, and who they are taken for.
import { KeyObject, randomBytes, webcrypto } from 'node:crypto';
import * as x509 from '@peculiar/x509';
import fc from 'fast-check';
import { maybe, pick, record, some, steps, subset } from '../draw.ts';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const HOUR_MS = 3_600_000;
const { digitalSignature, keyCertSign, keyEncipherment } = x509.KeyUsageFlags;
const [CLIENT, SERVER, ANY] = ['1.3.6.1.5.5.7.3.2', '1.3.6.1.5.5.7.3.1', '2.5.29.37.0'];
const UID = '1.3.6.1.4.1.57683.2';

const seldom = (...values) => maybe(pick(...values), 14);
const shared = {
  // In hours from now.
  validity: seldom([-2, -1], [1, 2]),
  purposes: fc.oneof(
    { weight: 10, arbitrary: pick(undefined, [CLIENT], [SERVER, CLIENT], [ANY]) },
    pick([SERVER], ['1.2.3']),
  ),
  unknownExtension: seldom('critical', 'plain'),
  hash: seldom('SHA-384', 'SHA-512', 'SHA-1'),
  flaw: maybe(pick('signed by another key', 'names another issuer', 'no key identifiers'), 20),
};
const intermediate = record({
  ...shared,
  isAuthority: fc.oneof({ weight: 14, arbitrary: pick(true) }, pick(false, undefined)),
  pathLength: maybe(pick(0, 1), 4),
  usages: fc.oneof({ weight: 10, arbitrary: pick(keyCertSign, undefined) }, pick(digitalSignature)),
  constraint: maybe(
    record({ excludes: fc.boolean(), type: pick('dns', 'email', 'url'), value: pick('a.test', '.a.test', '') }),
    4,
  ),
});
const leaf = record({
  ...shared,
  isAuthority: maybe(fc.boolean()),
  usages: pick(digitalSignature, undefined, keyEncipherment),
  subject: some(
    pick(
      ['CN', 'jo'],
      ['CN', 'front-proxy-client'],
      ['CN', 'é, +'],
      ['O', 'team'],
      ['O', 'system:nodes'],
      ['OU', 'x'],
      [UID, '7'],
    ),
    0,
    3,
  ),
  hasName: pick(true, true, true, false),
  names: subset(
    ['dns a.test', 'dns b.A.test', 'dns b.test', 'email jo@a.test', 'url https://b.a.test/x', 'ip 127.0.0.1'],
    0,
    2,
  ),
});
const chain = record({
  root: pick('ca', 'ca', 'ca', 'ca', 'front-proxy-ca'),
  intermediates: some(intermediate, 0, 2),
  leaf,
  sent: pick('all', 'all', 'all', 'all', 'with the root', 'reversed', 'twice', 'the leaf alone'),
  remoteUser: maybe(pick('sam')),
});

export const casesPerHistory = 20;
export const histories = steps(casesPerHistory, [1, chain]);

const tagged = (tag, ...parts) => Buffer.concat([Buffer.from([tag, Buffer.concat(parts).length]), ...parts]);

function nameConstraints({ excludes, type, value }) {
  const name = tagged({ email: 0x81, dns: 0x82, url: 0x86 }[type], Buffer.from(value));
  return new x509.Extension('2.5.29.30', true, tagged(0x30, tagged(excludes ? 0xa1 : 0xa0, tagged(0x30, name))));
}

const generateKeys = () => webcrypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);

async function issue(attributes, drawn, issuer) {
  const { validity = [-1, 1], isAuthority, usages, purposes, constraint, names = [], unknownExtension, flaw } = drawn;
  const keys = await generateKeys();
  const alternatives = names.map((name) => ({ type: name.split(' ')[0], value: name.split(' ')[1] }));
  const name = new x509.Name(attributes.map(([type, text]) => ({ [type]: [{ utf8String: text }] })));
  const extensions = [
    isAuthority !== undefined && new x509.BasicConstraintsExtension(isAuthority, drawn.pathLength, true),
    usages && new x509.KeyUsagesExtension(usages, true),
    purposes && new x509.ExtendedKeyUsageExtension(purposes),
    constraint && nameConstraints(constraint),
    names.length > 0 && new x509.SubjectAlternativeNameExtension(alternatives),
    unknownExtension && new x509.Extension('1.2.3.4', unknownExtension === 'critical', tagged(5)),
    flaw !== 'no key identifiers' && (await x509.SubjectKeyIdentifierExtension.create(keys.publicKey)),
    flaw !== 'no key identifiers' && (await x509.AuthorityKeyIdentifierExtension.create(issuer.publicKey)),
  ];
  const certificate = await x509.X509CertificateGenerator.create({
    serialNumber: `01${randomBytes(8).toString('hex')}`,
    subject: name,
    issuer: flaw === 'names another issuer' ? 'CN=other' : issuer.name,
    notBefore: new Date(Date.now() + validity[0] * HOUR_MS),
    notAfter: new Date(Date.now() + validity[1] * HOUR_MS),
    publicKey: keys.publicKey,
    signingKey: flaw === 'signed by another key' ? (await generateKeys()).privateKey : issuer.privateKey,
    signingAlgorithm: { ...ALGORITHM, hash: drawn.hash ?? ALGORITHM.hash },
    extensions: extensions.filter(Boolean),
  });
  return { ...keys, name, pem: `${certificate.toString('pem')}\n` };
}

async function rootOf(files, name) {
  const { subjectName, publicKey } = new x509.X509Certificate(files[`${name}.crt`]);
  const der = x509.PemConverter.decodeFirst(files[`${name}.key`]);
  const privateKey = await webcrypto.subtle.importKey('pkcs8', der, ALGORITHM, false, ['sign']);
  return { name: subjectName, publicKey, privateKey, pem: files[`${name}.crt`] };
}

export async function play(t, history) {
  for (const each of history) {
    const issued = [await rootOf(t.server.pki.files, each.root)];
    for (const [index, drawn] of each.intermediates.entries())
      issued.unshift(await issue([['CN', `authority ${index}`]], drawn, issued[0]));
    const { subject, hasName } = each.leaf;
    const own = await issue([hasName ? ['CN', 'front-proxy-client'] : ['L', 'here'], ...subject], each.leaf, issued[0]);
    const between = issued.slice(0, -1);
    const others = {
      all: between,
      'with the root': issued,
      reversed: between.toReversed(),
      twice: [...between, ...between],
      'the leaf alone': [],
    }[each.sent];
    const client = t.withCertificate({
      certificate: [own, ...others].map(({ pem }) => pem).join(''),
      key: KeyObject.from(own.privateKey).export({ type: 'pkcs8', format: 'pem' }),
    });
    const headers = { connection: 'close', ...(each.remoteUser && { 'x-remote-user': each.remoteUser }) };
    const { status, json } = await client.quiet.post(t.whoAmI, { headers }).catch(() => ({ status: 'no answer' }));
    t.observeVerdict('a chain', each, status === 201, [status, json?.status?.userInfo]);
  }
}
