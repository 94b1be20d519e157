import { X509Certificate } from 'node:crypto';
import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { scratchFolder } from '../../test/support/server.ts';
import { readKeyPair } from '../config/credentials.ts';
import { openKeys } from './up-keys.ts';

async function made() {
  const folder = join(scratchFolder(), 'pki');
  await openKeys(folder, ['api.example.com'], false);
  return { folder, read: (file) => readFileSync(join(folder, file), 'utf8') };
}

test('near the end of the CA all is made anew, with the same names and the same key for tokens', async () => {
  const { folder, read } = await made();
  const [ca, tokenKey] = [read('ca.crt'), read('sa.key')];
  await openKeys(folder, [], false);
  expect(read('ca.crt')).toBe(ca);

  onTestFinished(() => void vi.useRealTimers());
  vi.useFakeTimers({ toFake: ['Date'], now: Date.parse(new X509Certificate(ca).validTo) - 86_400_000 });
  await openKeys(folder, [], false);
  expect([read('ca.crt') === ca, read('sa.key')]).toEqual([false, tokenKey]);
  for (const [name, issuer] of [
    ['apiserver', 'ca'],
    ['admin', 'ca'],
    ['front-proxy-client', 'front-proxy-ca'],
  ])
    expect(new X509Certificate(read(`${name}.crt`)).verify(new X509Certificate(read(`${issuer}.crt`)).publicKey)).toBe(
      true,
    );
  expect(new X509Certificate(read('apiserver.crt')).subjectAltName).toContain('DNS:api.example.com');
});

test('a renewal that was interrupted between a key and its certificate is done again', async () => {
  const { folder } = await made();
  copyFileSync(join(folder, 'sa.key'), join(folder, 'admin.key'));
  const { sourceOf } = await openKeys(folder, [], false);
  expect(
    readKeyPair({ certificate: sourceOf('admin.crt'), key: sourceOf('admin.key') }, 'admin').certificate,
  ).toContain('BEGIN');
});
