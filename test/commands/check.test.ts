import { execFile } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { silentLogger } from '../../src/observability/log.ts';
import { EtcdClient } from '../../src/storage/etcd/client.ts';
import { put, range, transaction } from '../../src/storage/etcd/protocol.ts';
import { KEELSON } from '../support/command.ts';
import { fileWith, ISSUER } from '../support/configured.ts';
import { lacksEtcd, soon, startEtcd } from '../support/etcd.ts';
import { encryptionConfig, keyFor } from '../support/kms-plugin.ts';
import { pki, scratchFolder, startTestServer } from '../support/server.ts';

function check(...args) {
  const needed = [
    `--service-account-issuer=${ISSUER}`,
    `--service-account-signing-key-file=${fileWith(pki.files['sa.key'])}`,
    `--cert-dir=${scratchFolder()}`,
  ];
  return new Promise((resolve) =>
    execFile(process.execPath, [KEELSON, 'check', ...needed, ...args], (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, lines: stdout.trimEnd().split('\n'), stderr }),
    ),
  );
}

const linesWith = (...texts) => texts.map((text) => expect.stringContaining(text));

test('flags that would start pass, and nothing is written', async () => {
  const folder = scratchFolder();
  const policy = fileWith({ apiVersion: 'audit.k8s.io/v1', kind: 'Policy', rules: [{ level: 'None', other: 1 }] });
  const { code, lines } = await check(
    ...['--data-dir', join(folder, 'data'), `--cert-dir=${join(folder, 'certs')}`, '--watch-cache'],
    ...[`--audit-policy-file=${policy}`, `--audit-log-path=${join(folder, 'audit.log')}`],
  );
  expect(lines).toEqual(
    linesWith(
      'No effect: --watch-cache: every',
      'It would serve Kubernetes 1.34.',
      'other: unknown field',
      'data folder is not read',
      'No problem was found',
    ),
  );
  expect([code, readdirSync(folder)]).toEqual([0, []]);
});

test('a missing file brings no warning of its own', async () => {
  const { lines } = await check('--data-dir=unused', '--audit-policy-file=/missing', '--audit-log-path=-');
  expect(lines.slice(1)).toEqual(linesWith('/missing', 'data folder is not read'));
});

test('each bad flag and file of a static pod is named', async () => {
  const args = [
    ...['--unheard-of=1', '--enable-logs-handler', '--cloud-provider=aws', '--secure-port=many'],
    ...[`--tracing-config-file=${fileWith({ other: 1 })}`, `--client-ca-file=${fileWith('none')}`],
  ];
  const containers = [{ name: 'kube-apiserver', command: ['kube-apiserver'], args }];
  const manifest = fileWith({ apiVersion: 'v1', kind: 'Pod', spec: { containers } });
  const { code, lines, stderr } = await check(`--flags-from=${manifest}`, '--cloud-provider=', '--data-dir=unused');
  expect(lines.filter((line) => line.startsWith('Problem: '))).toEqual(
    linesWith('--unheard-of', '--enable-logs-handler', '--secure-port', 'the tracing configuration', 'the client CA'),
  );
  expect([code, stderr]).toEqual([1, 'keelson: found 5 problems\n']);
});

test.skipIf(lacksEtcd)('every value in etcd is decrypted and decoded, and none is written', async () => {
  const { urls } = await startEtcd();
  const encryptionWith = (name) => fileWith(encryptionConfig([['secrets'], keyFor('aescbc', name)]));
  const storage = { etcd: { servers: urls }, encryption: { configuration: { path: encryptionWith('right') } } };
  const api = await startTestServer({ change: (options) => ({ ...options, storage }) });
  await api.must.post('/api/v1/namespaces/default/secrets', {
    metadata: { name: 'a' },
    stringData: { a: 'a'.repeat(900_000) },
  });
  await api.stop();
  const client = new EtcdClient({ servers: urls }, silentLogger);
  const state = () => client.read(range({ key: '/registry/', end: '/registry0', limit: 1 }), soon());
  const checkWith = (name) => check(`--etcd-servers=${urls}`, `--encryption-provider-config=${encryptionWith(name)}`);

  const { revision, total } = await state();
  const good = await checkWith('right');
  expect(good.lines).toEqual([
    'It would serve Kubernetes 1.34.',
    expect.stringMatching(`^etcd holds ${total} readable objects, which are 1\\.[2-5] MB of JSON`),
    'Allow about 260 MB of memory.',
    'No problem was found.',
  ]);
  expect([good.code, (await state()).revision]).toEqual([0, revision]);

  const elsewhere = await check(`--etcd-servers=${urls}`, '--etcd-prefix=/mistyped');
  expect(elsewhere.lines[1]).toContain('Warning: etcd holds no cluster');

  const damage = ['/registry/pods/default/a', '/registry/gadgets/a'].map((key) => put(key, Buffer.from('damaged')));
  await client.write(transaction([], damage), soon());
  client.close();
  const bad = await checkWith('wrong');
  expect(bad.lines.slice(1, 4)).toEqual(
    linesWith(
      'Problem: cannot read /registry/pods/default/a',
      'Problem: cannot read /registry/secrets/default/a',
      'does not serve: gadgets',
    ),
  );
  expect(bad.code).toBe(1);
});
