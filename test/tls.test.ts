import { KeyObject, webcrypto } from 'node:crypto';
import { once } from 'node:events';
import tls from 'node:tls';
import * as x509 from '@peculiar/x509';
import { expect, test } from 'vitest';
import { Authority } from '../src/server/pki.ts';
import { fileWith, rewrite, serverWith, userOf } from './support/configured.ts';
import { pki } from './support/server.ts';

/** The common name of the certificate that the server shows. */
async function shown({ port }, options = {}) {
  const socket = tls.connect({ host: '127.0.0.1', port, rejectUnauthorized: false, ...options });
  await once(socket, 'secureConnect');
  const name = socket.getPeerCertificate().subject.CN;
  socket.destroy();
  return name;
}

test('a new serving certificate is shown once its key is there too', async () => {
  const [certificate, key] = [fileWith(pki.files['apiserver.crt']), fileWith(pki.files['apiserver.key'])];
  const api = await serverWith({ 'tls-cert-file': certificate, 'tls-private-key-file': key });
  const renewed = await pki.ca.serving('renewed', ['127.0.0.1']);
  rewrite(certificate, renewed.certificate);
  await expect.poll(() => api.logs.join('')).toContain('Unable to reload the serving certificate');
  expect(await shown(api)).toBe('keelson');
  rewrite(key, renewed.key);
  await expect.poll(() => shown(api)).toBe('renewed');
  expect((await userOf(await api.asUser('jo'))).username).toBe('jo');
});

test('a client CA that is replaced stops counting, on open connections too', async () => {
  const path = fileWith(pki.files['ca.crt']);
  const api = await serverWith({ 'client-ca-file': path });
  const next = await Authority.create('next');
  const [jo, al] = [await api.asUser('jo'), await next.client('al')];
  expect([(await userOf(jo)).username, await userOf(api.as(al))]).toEqual(['jo', 401]);
  rewrite(path, next.own.certificate);
  await expect.poll(() => userOf(jo)).toBe(401);
  expect((await userOf(api.as(al))).username).toBe('al');
});

test('an intermediate can be the client CA, which trusts neither its root nor its siblings', async () => {
  const algorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
  async function issue(name, issuer?, isCa = false) {
    const keys = await webcrypto.subtle.generateKey(algorithm, true, ['sign', 'verify']);
    const made = await x509.X509CertificateGenerator.create({
      subject: `CN=${name}`,
      issuer: `CN=${issuer?.name ?? name}`,
      notBefore: new Date(Date.now() - 60_000),
      publicKey: keys.publicKey,
      signingKey: (issuer?.keys ?? keys).privateKey,
      signingAlgorithm: algorithm,
      extensions: [new x509.BasicConstraintsExtension(isCa)],
    });
    const key = KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' });
    return { name, keys, key, certificate: `${made.toString('pem')}\n` };
  }
  const root = await issue('root', undefined, true);
  const [ours, sibling] = [await issue('ours', root, true), await issue('sibling', root, true)];
  const api = await serverWith({ 'client-ca-file': fileWith(ours.certificate) });
  async function signedBy(issuer) {
    const { certificate, key } = await issue('jo', issuer);
    return userOf(api.as({ certificate: certificate + issuer.certificate, key }));
  }
  expect([(await signedBy(ours)).username, await signedBy(root), await signedBy(sibling)]).toEqual(['jo', 401, 401]);
});

test.each([
  ['', { 'a.own.test': 'named', 'a.b.own.test': 'keelson', 'given.test': 'keelson' }],
  [':given.test', { 'a.own.test': 'keelson', 'GIVEN.test': 'named' }],
])('a certificate is chosen by the name that is asked for (%s)', async (names, expected) => {
  const { certificate, key } = await pki.ca.serving('named', ['*.own.test']);
  const api = await serverWith({ 'tls-sni-cert-key': `${fileWith(certificate)},${fileWith(key)}${names}` });
  for (const [servername, name] of Object.entries(expected)) {
    expect(await shown(api, { servername })).toBe(name);
    const admin = { cert: pki.files['admin.crt'], key: pki.files['admin.key'] };
    const socket = tls.connect({ host: '127.0.0.1', port: api.port, servername, rejectUnauthorized: false, ...admin });
    socket.write('GET /api HTTP/1.1\r\nHost: keelson\r\n\r\n');
    expect(String((await once(socket, 'data'))[0])).toMatch(/^HTTP\/1.1 200/);
    socket.destroy();
  }
});

test('TLS 1.2 can be refused', async () => {
  expect(await shown(await serverWith({}), { maxVersion: 'TLSv1.2' })).toBe('keelson');
  await expect(
    shown(await serverWith({ 'tls-min-version': 'VersionTLS13' }), { maxVersion: 'TLSv1.2' }),
  ).rejects.toThrow('protocol version');
});
