import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect as connectTls } from 'node:tls';
import { expect, onTestFinished, test, vi } from 'vitest';
import { optionsFromFlags } from '../../src/config/flags/flag-options.ts';
import { parseFlags } from '../../src/config/flags/pflag.ts';
import { SERVER_FLAGS } from '../../src/config/flags/server-flags.ts';
import { silentLogger } from '../../src/observability/log.ts';
import { connect } from '../support/client.ts';
import { KEELSON } from '../support/command.ts';
import { freePorts, restartable } from '../support/etcd.ts';
import { pki, scratchFolder, startTestServer } from '../support/server.ts';

const isMissing = (tool) => !process.env.KEELSON_NO_SKIP && spawnSync(tool, ['--help']).status !== 0;
const REQUIRED = [
  '--data-dir=d',
  '--service-account-issuer=i',
  '--service-account-signing-key-file=k',
  '--service-account-key-file=k',
];
const optionsOf = (...flags) => optionsFromFlags(parseFlags(SERVER_FLAGS, [...REQUIRED, ...flags]), silentLogger);

/** A test server, with what `flags` say of gates, APIs and TLS. */
async function serverWith(...flags) {
  const { gates, apis, serving: asked } = optionsOf(...flags);
  const { ciphers, isHttp1Only, externalHost } = asked;
  const change = (options) => ({
    ...options,
    gates,
    apis,
    serving: { ...options.serving, ciphers, isHttp1Only, externalHost },
  });
  const api = await startTestServer({ flags, change });
  onTestFinished(() => api.stop());
  return api;
}

test.skipIf(isMissing('kube-apiserver'))("every flag in kube-apiserver's help is in the table", () => {
  const help = spawnSync('kube-apiserver', ['--help'], { encoding: 'utf8' }).stdout;
  const theirs = [...help.matchAll(/^ +(?:-\w, )?--([\w-]+)/gm)].map(([, name]) => name);
  expect(theirs.length).toBeGreaterThan(150);
  expect(theirs.filter((name) => !Object.hasOwn(SERVER_FLAGS, name))).toEqual(['help', 'version']);
});

test('a refused flag says why, unless it asks for what is so anyway', () => {
  expect(() => optionsOf('--enable-logs-handler')).toThrow(/"--enable-logs-handler" flag: the machine's log files/);
  expect(() => optionsOf('--profiling=maybe')).toThrow('true or false');
  expect(
    optionsOf('--enable-logs-handler=false', '--profiling=false', '--cloud-provider=external').storage.dataDir,
  ).toBe('d');
});

test.each([
  ['--feature-gates=Typo=true', 'unrecognized feature gate "Typo"'],
  ['--feature-gates=CBORServingAndStorage=true', 'does not have the behaviour of CBORServingAndStorage=true'],
  ['--feature-gates=AllAlpha=true', 'CBORServingAndStorage=true'],
  ['--feature-gates=NodeSwap=false', 'feature is locked to true'],
  ['--feature-gates=WatchList', 'true or false'],
  ['--runtime-config=api/all=true', 'api/all is not served'],
  ['--runtime-config=resource.k8s.io/v1alpha3', 'resource.k8s.io/v1alpha3 is not served'],
  ['--runtime-config=typo/v1=false', 'unknown api group'],
  ['--tls-cipher-suites=TLS_TYPO', 'not a known cipher suite'],
  ['--etcd-servers=http://127.0.0.1:1', 'exactly one of'],
])('%s is refused', async (flag, why) => {
  await expect(serverWith(flag)).rejects.toThrow(why);
});

test('a gate changes what is stored', async () => {
  const api = await serverWith(
    '--feature-gates=kube:HPAScaleToZero=true,MemoryQoS=true',
    '--feature-gates=APIServerIdentity=false',
  );
  const metrics = [{ type: 'External', external: { metric: { name: 'm' }, target: { type: 'Value', value: '1' } } }];
  const spec = {
    scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'd' },
    minReplicas: 0,
    maxReplicas: 1,
    metrics,
  };
  await api.must.post('/apis/autoscaling/v2/namespaces/default/horizontalpodautoscalers', {
    metadata: { name: 'a' },
    spec,
  });
  expect((await api.must.get('/apis/coordination.k8s.io/v1/leases')).items).toEqual([]);
});

test('an API that is turned off is gone from routes, discovery, OpenAPI and the APIServices', async () => {
  const api = await serverWith(
    '--runtime-config=batch/v1=false,apps/v1/daemonsets=false,api/v1/podtemplates=false,api/beta=false',
  );
  const gone = [
    '/apis/batch/v1/jobs',
    '/apis/batch/v1',
    '/apis/apps/v1/daemonsets',
    '/api/v1/podtemplates',
    '/openapi/v3/apis/batch/v1',
    '/apis/apiregistration.k8s.io/v1/apiservices/v1.batch',
  ];
  for (const path of gone) expect([path, (await api.get(path)).status]).toEqual([path, 404]);
  expect((await api.get('/apis/apps/v1')).text).toMatch(/^(?!.*daemonsets).*deployments/s);
  expect((await api.get('/apis')).text).not.toContain('batch');
});

test('cipher suites, HTTP/1.1 alone and the external host', async () => {
  const suites =
    '--tls-cipher-suites=TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256,TLS_RSA_WITH_3DES_EDE_CBC_SHA,TLS_RSA_WITH_AES_128_CBC_SHA';
  const { port } = await serverWith(suites, '--disable-http2-serving');
  const socket = connectTls({
    host: '127.0.0.1',
    port,
    ca: pki.files['ca.crt'],
    maxVersion: 'TLSv1.2',
    ALPNProtocols: ['h2', 'http/1.1'],
  });
  await once(socket, 'secureConnect');
  expect([socket.getCipher().name, socket.alpnProtocol]).toEqual(['ECDHE-ECDSA-CHACHA20-POLY1305', 'http/1.1']);
  socket.destroy();
  const api = await serverWith('--external-hostname=api.example.com');
  expect((await api.must.get('/.well-known/openid-configuration')).jwks_uri).toContain('//api.example.com:');
});

test.skipIf(isMissing('kubeadm'))(
  "the command in kubeadm's manifest runs, with a data folder for etcd",
  { timeout: 90_000 },
  async () => {
    const folder = scratchFolder();
    const [port] = await freePorts(1);
    const kubeadm = (...args) => {
      const common = [
        `--cert-dir=${folder}/pki`,
        '--apiserver-advertise-address=192.0.2.1',
        '--kubernetes-version=1.34.3',
        '--service-cidr=127.96.0.0/16',
      ];
      const env = { ...process.env, KUBEADM_INIT_DRYRUN_DIR: folder };
      expect(spawnSync('kubeadm', ['init', 'phase', ...args, ...common], { env, encoding: 'utf8' })).toMatchObject({
        status: 0,
      });
    };
    kubeadm('certs', 'all', '--apiserver-cert-extra-sans=127.0.0.1');
    kubeadm('control-plane', 'apiserver', '--dry-run', `--apiserver-bind-port=${port}`);
    const own = ['--etcd-servers=', `--data-dir=${folder}/data`, '--bind-address=127.0.0.1'];
    restartable(KEELSON, [`--flags-from=${folder}/kube-apiserver.yaml`, ...own]);
    await vi.waitFor(async () => {
      const probe = connect(port, readFileSync(join(folder, 'pki/ca.crt')), {});
      expect((await probe.get('/readyz').finally(probe.close)).text).toBe('ok');
    }, 20_000);
  },
);
