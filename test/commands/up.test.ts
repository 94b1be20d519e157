import { spawn } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Authority } from '../../src/config/pki.ts';
import { pathOf, until, workload } from '../support/cluster.ts';
import { KEELSON, run, up } from '../support/command.ts';
import { clientOf } from '../support/kit.ts';
import { scratchFolder } from '../support/server.ts';

const reader = (dir) => (file) => readFileSync(join(dir, file), 'utf8');
const whoIs = async (kubeconfig) =>
  (await clientOf(kubeconfig).must.post('/apis/authentication.k8s.io/v1/selfsubjectreviews', {})).status.userInfo;

test("in memory, it applies standard input, takes the server's flags, and writes only what clients need", async () => {
  const dir = scratchFolder();
  const flags = [
    '--in-memory',
    '--port=0',
    '--apply=-',
    '--namespace=shop',
    '--user=../ana=sales',
    '--service-account=shop/default',
    '--service=shop/hooks=9443',
  ];
  const child = spawn(
    process.execPath,
    [KEELSON, 'up', `--dir=${dir}`, ...flags, '--authorization-mode', 'AlwaysAllow'],
    { stdio: ['pipe', 'pipe', 'inherit'] },
  );
  onTestFinished(() => void child.kill('SIGKILL'));
  child.stdin.end('{apiVersion: v1, kind: ConfigMap, metadata: {name: piped}}');
  await once(child.stdout, 'data');

  const read = reader(dir);
  expect(readdirSync(dir).sort()).toEqual(['kubeconfig', 'serviceaccounts', 'services', 'users']);
  const ana = read('users/..%2Fana.kubeconfig');
  expect(await whoIs(ana)).toMatchObject({ username: '../ana', groups: ['sales', 'system:authenticated'] });
  expect((await whoIs(read('serviceaccounts/shop_default.kubeconfig'))).username).toBe(
    'system:serviceaccount:shop:default',
  );
  expect([
    (await clientOf(ana).get('/api/v1/namespaces/shop/configmaps/piped')).status,
    (await clientOf(ana).get(pathOf('faults'))).status,
  ]).toEqual([200, 404]);
  expect(new X509Certificate(read('services/shop/hooks/tls.crt')).checkHost('hooks.shop.svc')).toBe('hooks.shop.svc');
});

test('a second start renews certificates, keeps an edited kubeconfig and its pods, and is not judged by its own webhook', async () => {
  const dir = scratchFolder();
  const read = reader(dir);
  const rules = [{ apiGroups: ['apps'], apiVersions: ['v1'], resources: ['deployments'], operations: ['*'] }];
  const webhook = {
    name: 'hook.example.com',
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
    clientConfig: { service: { namespace: 'default', name: 'absent' } },
    rules,
  };
  writeFileSync(
    join(dir, 'all.json'),
    JSON.stringify([
      { apiVersion: 'apps/v1', kind: 'Deployment', ...workload('web') },
      {
        apiVersion: 'admissionregistration.k8s.io/v1',
        kind: 'ValidatingWebhookConfiguration',
        metadata: { name: 'own' },
        webhooks: [webhook],
      },
    ]),
  );
  const flags = ['--test-api', `--apply=${join(dir, 'all.json')}`];
  const first = await up(dir, '--port=0', '--nodes=3', ...flags);
  await until(async () => (await first.must.get(pathOf('deployments/web'))).status.readyReplicas).toBe(1);
  const { items: pods } = await first.must.get(pathOf('pods'));
  await first.must.post(pathOf('faults'), {
    apiVersion: 'keelson.test/v1',
    kind: 'Fault',
    metadata: { name: 'all' },
    spec: { status: 500 },
  });
  await first.stop('SIGTERM');

  const ca = await Authority.load({ certificate: read('pki/ca.crt'), key: read('pki/ca.key') });
  const expiring = await ca.client('admin', ['system:masters'], new Date(Date.now() + 1000));
  writeFileSync(join(dir, 'pki/admin.crt'), expiring.certificate);
  writeFileSync(join(dir, 'pki/admin.key'), expiring.key);
  appendFileSync(join(dir, 'kubeconfig'), 'preferences: {colors: true}\n');
  const edited = read('kubeconfig');
  const second = await up(dir, '--nodes=2', '--tls-san=api.example.com', ...flags);
  expect(Date.parse(new X509Certificate(read('pki/admin.crt')).validTo)).toBeGreaterThan(Date.now() + 365 * 86_400_000);
  expect(new X509Certificate(read('pki/apiserver.crt')).subjectAltName).toMatch(/DNS:localhost.*DNS:api\.example\.com/);
  expect([read('kubeconfig'), (await whoIs(read('kubeconfig.fresh'))).username]).toEqual([edited, 'admin']);
  expect((await second.must.get(pathOf('pods'))).items).toEqual(pods);
  expect((await second.must.get(pathOf('nodes'))).items).toHaveLength(2);
  expect((await second.delete(pathOf('deployments/web'))).body.message).toContain('failed calling webhook');
});

test.each([
  [['--test-api'], 'unknown flag: --test-api'],
  [['envtest', 'zz', '--controllers=job'], 'only with nodes'],
  [['up', '--in-memory', '--data-dir=zz'], 'neither --data-dir nor'],
])('%j is refused', (args, why) =>
  expect(run(...args)).toMatchObject({ status: 1, stderr: expect.stringContaining(why) }),
);
