// The folder of `keelson envtest`, launched step by step as controller-runtime's pkg/internal/testing does it.

import { execFile, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { createServer as createTlsServer } from 'node:https';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { askStandIn, standInForEtcd } from '../../src/cli/envtest/etcd.ts';
import { Authority } from '../../src/config/pki.ts';
import { kubeconfigOf } from '../../src/local/local-cluster.ts';
import { pathOf, until, workload } from '../support/cluster.ts';
import { KEELSON, run } from '../support/command.ts';
import { clientOf, MAPS, map } from '../support/kit.ts';
import { pki, scratchFolder } from '../support/server.ts';

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

function assets(...flags) {
  const folder = join(scratchFolder(), "it's assets");
  expect(run('envtest', folder, ...flags).stdout).toMatch(/^export KUBEBUILDER_ASSETS='.*'\n$/);
  return folder;
}

function hasFlag(program, flag) {
  const { status, stdout, stderr } = spawnSync(program, ['--help'], { encoding: 'utf8' });
  expect(status).toBe(0);
  return new RegExp(`^\\s*--${flag}\\b`, 'm').test(stdout + stderr);
}

/** In a process group of its own, to which the function that this resolves to sends SIGTERM. */
async function launch(program, flags, statusOfProbe) {
  const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
  const child = spawn(program, args.sort(), { detached: true, stdio: 'ignore' });
  const exited = once(child, 'exit');
  onTestFinished(() => void child.kill('SIGKILL'));
  await expect.poll(statusOfProbe, { timeout: 20_000, interval: 100 }).toBe(200);
  return async () => {
    process.kill(-child.pid, 'SIGTERM');
    expect(await exited).toEqual([0, null]);
  };
}

async function environment(folder, etcdDataDir?) {
  const temporary = () => mkdtempSync(join(scratchFolder(), 'k8s_test_framework_'));
  const [etcd, apiserver] = [join(folder, 'etcd'), join(folder, 'kube-apiserver')];
  const etcdUrl = `http://127.0.0.1:${await freePort()}`;
  const etcdFlags = {
    'listen-peer-urls': `http://127.0.0.1:${await freePort()}`,
    'data-dir': etcdDataDir ?? temporary(),
    'advertise-client-urls': etcdUrl,
    'listen-client-urls': etcdUrl,
    ...(hasFlag(etcd, 'unsafe-no-fsync') && { 'unsafe-no-fsync': true }),
  };
  const stopEtcd = await launch(etcd, etcdFlags, async () => (await fetch(`${etcdUrl}/health`)).status);

  const [port, certDir] = [await freePort(), temporary()];
  const [signer, clients] = [await Authority.create('signer'), await Authority.create('clients')];
  const write = (name, text) => {
    writeFileSync(join(certDir, name), text);
    return join(certDir, name);
  };
  for (const name of ['apiserver.crt', 'apiserver.key']) write(name, pki.files[name]);
  expect(hasFlag(apiserver, 'insecure-port')).toBe(false);
  const kubeconfig = kubeconfigOf(port, pki.files['ca.crt'], await clients.client('admin', ['system:masters']));
  const flags = {
    'service-cluster-ip-range': '10.0.0.0/24',
    'allow-privileged': true,
    'disable-admission-plugins': 'ServiceAccount',
    'cert-dir': certDir,
    'authorization-mode': 'RBAC',
    'secure-port': port,
    'bind-address': '127.0.0.1',
    'service-account-issuer': `https://127.0.0.1:${port}/`,
    'service-account-key-file': write('sa-signer.crt', signer.own.certificate),
    'service-account-signing-key-file': write('sa-signer.key', signer.own.key),
    'client-ca-file': write('client-cert-auth-ca.crt', clients.own.certificate),
    'etcd-servers': etcdUrl,
  };
  const stopServer = await launch(
    apiserver,
    flags,
    async () => (await clientOf(kubeconfig, {}).get('/healthz')).status,
  );
  return { kubeconfig, api: clientOf(kubeconfig), stop: () => stopServer().then(stopEtcd) };
}

test('it serves tokens and webhooks, keeps no house, and ends on SIGTERM', async () => {
  const { api, kubeconfig, stop } = await environment(assets());
  const accounts = '/api/v1/namespaces/default/serviceaccounts';
  expect((await api.must.get(accounts)).items).toEqual([]);
  await api.must.post(accounts, { metadata: { name: 'robot' } });
  const { token } = (await api.must.post(`${accounts}/robot/token`, {})).status;
  expect((await clientOf(kubeconfig, { token }).get(MAPS)).text).toContain('system:serviceaccount:default:robot');

  const tls = { cert: pki.files['apiserver.crt'], key: pki.files['apiserver.key'] };
  const webhook = createTlsServer(tls, async (request, response) => {
    const { apiVersion, kind, request: asked } = await json(request);
    const answer = { uid: asked.uid, allowed: false, status: { message: `called at ${request.url}` } };
    response.setHeader('content-type', 'application/json').end(JSON.stringify({ apiVersion, kind, response: answer }));
  }).listen(0, '127.0.0.1');
  await once(webhook, 'listening');
  onTestFinished(() => void webhook.close());
  await api.must.post('/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations', {
    metadata: { name: 'maps' },
    webhooks: [
      {
        name: 'maps.example.com',
        clientConfig: {
          url: `https://127.0.0.1:${webhook.address().port}//validate`,
          caBundle: btoa(pki.files['ca.crt']),
        },
        rules: [{ apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'], operations: ['CREATE'] }],
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
      },
    ],
  });
  // Go's ServeMux would answer the double slash with a redirect.
  expect((await api.post(MAPS, map('a'))).body.message).toContain('called at /validate?');
  await stop();
});

test('flags are passed on, and objects last in a folder that the suite chose for etcd', async () => {
  const [folder, dataDir] = [assets('--housekeeping'), scratchFolder()];
  const first = await environment(folder, dataDir);
  await first.api.must.get('/api/v1/namespaces/default/serviceaccounts/default');
  await first.api.must.post(MAPS, map('kept'));
  await first.stop();
  expect((await (await environment(folder, dataDir)).api.get(`${MAPS}/kept`)).status).toBe(200);
});

test('with --nodes and --test-api, pods run as scripted and go with their owners', async () => {
  const { api } = await environment(assets('--nodes', '2', '--test-api'));
  await api.must.post(pathOf('podscripts'), {
    apiVersion: 'keelson.test/v1',
    kind: 'PodScript',
    metadata: { name: 'one' },
    spec: { outcome: 'NeverReady', times: 1 },
  });
  await api.must.post(pathOf('daemonsets'), workload('agent'));
  await until(async () => (await api.must.get(pathOf('daemonsets/agent'))).status).toMatchObject({
    currentNumberScheduled: 2,
    numberReady: 1,
  });
  await api.must.delete(pathOf('daemonsets/agent'));
  await until(async () => (await api.must.get(pathOf('pods'))).items).toEqual([]);
});

test('kubectl is linked if there is one, and real programs are never overwritten', () => {
  const [folder, bin] = [scratchFolder(), join(scratchFolder(), 'bin')];
  const write = () =>
    spawnSync(process.execPath, [KEELSON, 'envtest', folder], { encoding: 'utf8', env: { PATH: bin } });
  expect(write()).toMatchObject({ status: 0, stderr: expect.stringContaining('no kubectl') });
  mkdirSync(bin);
  writeFileSync(join(bin, 'kubectl'), '', { mode: 0o755 });
  expect(write()).toMatchObject({ status: 0, stderr: '' });
  expect(readlinkSync(join(folder, 'kubectl'))).toBe(join(bin, 'kubectl'));
  writeFileSync(join(folder, 'etcd'), 'real');
  expect(write()).toMatchObject({ status: 1, stderr: expect.stringContaining('left alone') });
  expect(readFileSync(join(folder, 'etcd'), 'utf8')).toBe('real');
  expect(run('envtest', scratchFolder(), '--nonsense').stderr).toContain('unknown flag');
});

test('a Go program on client-go runs an informer and leader election', { timeout: 900_000 }, async ({ skip }) => {
  // Where Debian's golang-k8s-client-go-dev puts it, unless GOPATH says otherwise.
  const env = { GOPATH: '/usr/share/gocode', ...process.env, GO111MODULE: 'off', CGO_ENABLED: '0' };
  const isThere = spawnSync('go', ['list', 'k8s.io/client-go/rest'], { env }).status === 0;
  skip(!isThere && !process.env.KEELSON_NO_SKIP_GO, 'it needs go, and client-go in the GOPATH');
  const folder = scratchFolder();
  const [program, KUBECONFIG] = [join(folder, 'client'), join(folder, 'kubeconfig')];
  const source = fileURLToPath(new URL('go-client/main.go', import.meta.url));
  await promisify(execFile)('go', ['build', '-o', program, source], { env });
  writeFileSync(KUBECONFIG, (await environment(assets())).kubeconfig);
  const { stdout } = await promisify(execFile)(program, { env: { KUBECONFIG }, timeout: 60_000 });
  expect(stdout.trim().split('\n')).toEqual([
    ...['added blue', 'updated green', 'deleted green'],
    ...['first leads', 'second follows first', 'second leads'],
  ]);
});

test('the stand-in for etcd is waited for, and takes flags with one dash', async () => {
  const [address, folder] = [`http://127.0.0.1:${await freePort()}`, scratchFolder()];
  const asking = askStandIn(address);
  await setTimeout(100);
  onTestFinished((await standInForEtcd(['-data-dir', folder, '-listen-client-urls', address])).stop);
  expect(await asking).toEqual({ dataDir: join(folder, 'keelson') });
});

test("a kubeconfig's key names its algorithm, as fabric8 needs", () => {
  const kubeconfig = kubeconfigOf(1, '', { certificate: '', key: pki.files['admin.key'] });
  expect(atob(/client-key-data: (.*)/.exec(kubeconfig)[1])).toMatch(/^-----BEGIN EC PRIVATE KEY-----/);
});
