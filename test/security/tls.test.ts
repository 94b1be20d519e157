import { once } from 'node:events';
import tls from 'node:tls';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Authority } from '../../src/config/pki.ts';
import { ca, issue, keyUsage, showing, usages } from '../support/certificates.ts';
import { fileWith, rewrite, serverWith, userOf } from '../support/configured.ts';
import { mockServer } from '../support/mock-server.ts';
import { pki } from '../support/server.ts';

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
  const root = issue('root', undefined, [ca()]);
  const [ours, sibling] = [issue('ours', root, [ca()]), issue('sibling', root, [ca()])];
  const api = await serverWith({ 'client-ca-file': fileWith(ours.certificate) });
  const signedBy = (issuer) => userOf(api.as(showing(issue('jo', issuer), issuer)));
  expect([(await signedBy(ours)).username, await signedBy(root), await signedBy(sibling)]).toEqual(['jo', 401, 401]);
});

test("a client's chain is judged by Go's rules, in whatever order it comes", async () => {
  const root = issue('root', undefined, [ca()]);
  const upper = issue('upper', root, [ca()]);
  const lower = issue('lower', upper, [ca()]);
  const deep = issue('jo', lower);
  const api = await serverWith({ 'client-ca-file': fileWith(root.certificate) });
  const nameOf = async (...chain) => (await userOf(api.as(showing(...chain)))).username;
  expect(await nameOf(issue('root', root))).toBe('root');
  expect(await nameOf(issue('jo', root, [keyUsage(0x20), usages('any')]))).toBe('jo');
  for (let connections = 0; connections < 2; connections++) expect(await nameOf(deep, upper, lower)).toBe('jo');
  expect(await nameOf(issue('jo', lower), lower)).toBeUndefined();
  expect(await nameOf(issue('root'))).toBeUndefined();
  expect(await nameOf(issue('jo', root, [usages('server')]))).toBeUndefined();
  const withUids = (...uids) => issue([['CN', 'jo'], ...uids.map((uid) => ['UID', uid])], root);
  expect([await nameOf(withUids('1')), await nameOf(withUids('1', '2'))]).toEqual(['jo', undefined]);
});

test('a certificate counts only while it is valid, however long its connection is open', async () => {
  const root = issue('root', undefined, [ca()]);
  const api = await serverWith({ 'client-ca-file': fileWith(root.certificate) });
  const now = Date.now();
  const { certificate: cert, key } = issue('jo', root, [], { from: now + 60_000, until: now + 120_000 });
  const socket = tls.connect({ host: '127.0.0.1', port: api.port, rejectUnauthorized: false, cert, key });
  onTestFinished(() => void vi.useRealTimers());
  const statuses = [];
  for (const later of [0, 90_000, 150_000]) {
    vi.setSystemTime(now + later);
    socket.write('HEAD /api HTTP/1.1\r\nHost: keelson\r\n\r\n');
    statuses.push(String((await once(socket, 'data'))[0]).slice(9, 12));
  }
  socket.destroy();
  expect(statuses.map((status) => status !== '401')).toEqual([false, true, false]);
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

test('a renewed client certificate is shown to a webhook', async () => {
  const [first, second] = [await pki.ca.client('first'), await pki.ca.client('second')];
  const [certificate, key] = [fileWith(first.certificate), fileWith(first.key)];
  const hook = await mockServer(() => ({ body: { status: {} } }));
  const cluster = { server: `https://127.0.0.1:${hook.port}`, 'certificate-authority-data': hook.caBundle };
  const user = { 'client-certificate': certificate, 'client-key': key };
  const kubeconfig = fileWith({ clusters: [{ cluster }], users: [{ user }] });
  const api = await serverWith({ 'authentication-token-webhook-config-file': kubeconfig });
  const clock = vi.spyOn(performance, 'now');
  onTestFinished(() => clock.mockRestore());
  for (const [path, text] of [
    [certificate, second.certificate],
    [key, second.key],
  ]) {
    rewrite(path, text);
    clock.mockReturnValue(performance.now() + 6000);
    await userOf(api.as({ token: `token-${performance.now()}` }));
  }
  expect(hook.calls.map(({ client }) => client)).toEqual(['first', 'second']);
});

test('TLS 1.2 can be refused', async () => {
  expect(await shown(await serverWith({}), { maxVersion: 'TLSv1.2' })).toBe('keelson');
  await expect(
    shown(await serverWith({ 'tls-min-version': 'VersionTLS13' }), { maxVersion: 'TLSv1.2' }),
  ).rejects.toThrow('protocol version');
});
