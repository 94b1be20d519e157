import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { run, up } from '../support/command.ts';
import { scratchFolder } from '../support/server.ts';

const MAPS = '/api/v1/namespaces/default/configmaps';

function expectRefusal({ status, stdout, stderr }, why) {
  expect([status, stdout, stderr.trim().split('\n')]).toEqual([1, '', [expect.stringContaining(why)]]);
}

test('with no arguments it prints help, and --version its version', () => {
  expect(run()).toMatchObject({ status: 0, stdout: expect.stringContaining('--data-dir') });
  expect(run('--version').stdout).toMatch(/^keelson \d+\.\d+\.\d+ \(Kubernetes v1\.34\.3\+keelson\)\n$/);
});

test('KEELSON_DEFAULT_RELEASE chooses the release, unless a flag does', async () => {
  onTestFinished(() => vi.unstubAllEnvs());
  vi.stubEnv('KEELSON_DEFAULT_RELEASE', '1.33');
  const served = async (...flags) =>
    (await (await up(scratchFolder(), '--port=0', ...flags)).get('/version')).body.minor;
  expect(run('--version').stdout).toContain('(Kubernetes v1.33.');
  expect([await served(), await served('--emulated-version=1.32')]).toEqual(['33', '32']);

  vi.stubEnv('KEELSON_DEFAULT_RELEASE', '1.27');
  expectRefusal(run('--data-dir=unused'), 'invalid value "1.27" for KEELSON_DEFAULT_RELEASE: it must be one of 1.28,');
});

test('after kill -9, a second up has the same data, credentials and history, for its owner alone', async () => {
  const dir = join(scratchFolder(), "it's here");
  const first = await up(dir, '--port=0');
  expect(first.line).toBe(`export KUBECONFIG='${dir.replace("'", "'\\''")}/kubeconfig'`);
  const kubeconfig = readFileSync(join(dir, 'kubeconfig'), 'utf8');
  const a = await first.must.post(MAPS, { metadata: { name: 'a' }, data: { kept: 'yes' } });
  await first.must.post(MAPS, { metadata: { name: 'b' } });
  await first.stop('SIGKILL');

  const second = await up(dir);
  expect(readFileSync(join(dir, 'kubeconfig'), 'utf8')).toBe(kubeconfig);
  expect(await second.must.get(`${MAPS}/a`)).toEqual(a);
  const watch = await second.watch(`${MAPS}?resourceVersion=${a.metadata.resourceVersion}`);
  expect(await watch.take(1)).toMatchObject([{ type: 'ADDED', object: { metadata: { name: 'b' } } }]);
  const open = ['', ...readdirSync(dir, { recursive: true })].filter((path) => statSync(join(dir, path)).mode & 0o077);
  expect(open).toEqual([]);
  expect(await second.stop('SIGTERM')).toEqual([0, null]);
});

test('a folder or a port in use, a newer format and a damaged key each get one line', async () => {
  const [dir, other] = [scratchFolder(), scratchFolder()];
  const running = await up(dir, '--port=0');
  expectRefusal(run('up', '--dir', dir), 'is in use by another keelson');
  expectRefusal(run('up', '--dir', other, '--port', String(running.port)), 'the port is already in use');
  writeFileSync(join(other, 'data', 'FORMAT'), 'keelson store 99\n');
  expectRefusal(run('up', '--dir', other), 'has format 99, from a newer keelson');
  writeFileSync(join(other, 'pki', 'admin.key'), 'nonsense');
  expectRefusal(run('up', '--dir', other), 'admin.key: it holds no private key in PEM');
  expectRefusal(run('up', '--dir', join(other, 'pki', 'ca.crt', 'below')), 'not a directory');
});

test.each([
  [['down'], 'unknown command "down"'],
  [['up', '--colour'], 'unknown flag: --colour'],
  [['--secure-port=many'], 'invalid argument "many" for "--secure-port"'],
  [['--secure-port=1'], 'exactly one of --data-dir and --etcd-servers is required'],
])('%j gets one line', (args, why) => expectRefusal(run(...args), why));
