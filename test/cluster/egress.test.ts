import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { serveWebhooks } from '../support/admission.ts';
import { fileWith, peerWith, serverWith, userOf } from '../support/configured.ts';
import { egressFile, REAL_PROXY, realProxy, standInProxy } from '../support/egress-proxies.ts';
import { freePorts, lacksEtcd, startEtcd } from '../support/etcd.ts';
import { mockServer, upgrade } from '../support/mock-server.ts';
import { pki, startTestServer } from '../support/server.ts';
import { placePod } from '../support/stand-in-kubelet.ts';

const DEFAULT = '/api/v1/namespaces/default';
const FLAG = 'egress-selector-config-file';
const WAYS = [
  ['GRPC', 'uds'],
  ['HTTPConnect', 'uds'],
  ['HTTPConnect', 'tcp'],
];

async function serverBehind(connections, flags = {}) {
  const api = await serverWith({ [FLAG]: egressFile(connections), ...flags });
  await api.must.post(`${DEFAULT}/serviceaccounts`, { metadata: { name: 'default' } });
  return api;
}

const logOf = (api, pod = 'p') => api.get(`${DEFAULT}/pods/${pod}/log`);

for (const [name, start, isMissing] of [
  ['a stand-in', standInProxy, false],
  ['apiserver-network-proxy', realProxy, !REAL_PROXY],
])
  describe.skipIf(isMissing).each(WAYS)(`through ${name}, by %s over %s`, (protocol, over) => {
    test('a kubelet is reached, and never without the proxy', async () => {
      const log = randomBytes(3 << 20).toString('hex');
      const [proxy, kubelet] = [await start(protocol, over), await mockServer(() => ({ body: log }))];
      const api = await serverBehind({ cluster: proxy.connection });
      await placePod(api, 'p', kubelet.port);
      for (const _ of [1, 2]) expect((await logOf(api)).text === log).toBe(true);

      const { status, socket } = await upgrade(api.port, `${DEFAULT}/pods/p/exec?command=cat&stdin=true`);
      expect(status).toBe(101);
      const [sent, echoed] = [randomBytes(3 << 20), []];
      socket.on('error', () => {}).on('data', (chunk) => echoed.push(chunk));
      socket.write(sent);
      await vi.waitFor(() => expect(Buffer.concat(echoed).equals(sent)).toBe(true), 20_000);

      await Promise.all([once(socket, 'close'), proxy.stop()]);
      expect((await logOf(api)).status).toBe(500);
      expect(kubelet.calls).toHaveLength(3);
    });

    test('a server without TLS is reached, and its connection ends when the client leaves', async () => {
      const open = new Set();
      const plain = http.createServer(({ url }, response) =>
        url === '/endless' ? response.write('a') : response.end(url),
      );
      plain.on('connection', (socket) => open.add(socket.on('close', () => open.delete(socket))));
      await once(plain.listen(0, '127.0.0.1'), 'listening');
      onTestFinished(() => plain.close().closeAllConnections());
      const { connection } = await start(protocol, over);
      const api = await serverBehind({ cluster: connection });
      const destination = { host: '127.0.0.1', port: plain.address().port };
      const { cluster } = api.server.core.egress;
      const leaving = new AbortController();
      const { signal } = leaving;
      expect(await cluster.fetch(destination, { path: '/a', signal })).toMatchObject({ status: 200, text: '/a' });
      const { response } = await cluster.open(destination, { path: '/endless', signal });
      await once(
        response.on('error', () => {}),
        'data',
      );
      leaving.abort();
      await vi.waitFor(() => expect(open.size).toBe(0), 20_000);
    });

    test('a port that is closed, or a certificate that is wrong, fails the call', async () => {
      const [proxy, kubelet] = [await start(protocol, over), await mockServer(() => ({}), ['other.test'])];
      const ca = fileWith(pki.files['ca.crt']);
      const api = await serverBehind({ cluster: proxy.connection }, { 'kubelet-certificate-authority': ca });
      await placePod(api, 'closed', (await freePorts(1))[0]);
      await placePod(api, 'p', kubelet.port);
      expect((await logOf(api, 'closed')).body.message).toMatch(/refused|proxy error from .* while dialing 127.0.0.1/);
      expect((await logOf(api)).body.message).toContain('tls: failed to verify certificate');
      expect(kubelet.calls).toEqual([]);
    });

    test.skipIf(lacksEtcd || protocol !== 'GRPC')('etcd is reached, and never without the proxy', async () => {
      const [proxy, { urls }] = await Promise.all([start(protocol, over), startEtcd()]);
      const egress = { path: egressFile({ etcd: proxy.connection }) };
      const api = await startTestServer({
        change: (options) => ({ ...options, egress, storage: { etcd: { servers: urls } } }),
      });
      onTestFinished(() => api.stop());
      await api.must.post(`${DEFAULT}/configmaps`, { metadata: { name: 'a' } });
      await proxy.stop();
      expect((await api.post(`${DEFAULT}/configmaps?timeout=1s`, { metadata: { name: 'b' } })).status).toBeGreaterThan(
        499,
      );
    });
  });

test('each call goes to its own network', async () => {
  const [cluster, master] = [await standInProxy(), await standInProxy()];
  const [reviews, audit] = [
    await peerWith(() => ({ status: { allowed: true, authenticated: true, user: { username: 'jo' } } })),
    await peerWith(() => ({})),
  ];
  const portOf = ({ url }) => Number(new URL(url).port);
  const api = await serverBehind(
    { Cluster: cluster.connection, master: master.connection },
    {
      'authentication-token-webhook-config-file': reviews.kubeconfig(),
      'audit-webhook-config-file': audit.kubeconfig(),
      'audit-webhook-mode': 'blocking',
      'audit-policy-file': fileWith({ apiVersion: 'audit.k8s.io/v1', kind: 'Policy', rules: [{ level: 'Metadata' }] }),
    },
  );
  expect(await userOf(api.as({ token: 'any' }))).toMatchObject({ username: 'jo' });
  expect(new Set(master.dialled)).toEqual(new Set([portOf(audit), portOf(reviews)]));

  const calls = await serveWebhooks(api, 'validating', [{}]);
  await api.must.post(`${DEFAULT}/configmaps`, { metadata: { name: 'a' } });
  expect([calls.length, new Set(master.dialled).size, cluster.dialled]).toEqual([1, 3, []]);

  const hook = await mockServer(
    ({ body }) => {
      const { request, ...review } = JSON.parse(body);
      return { body: { ...review, response: { uid: request.uid, allowed: true } } };
    },
    ['hook.default.svc'],
  );
  const spec = { type: 'ExternalName', externalName: 'localhost' };
  await api.must.post(`${DEFAULT}/services`, { metadata: { name: 'hook' }, spec });
  const service = { namespace: 'default', name: 'hook', port: hook.port };
  await serveWebhooks(api, 'mutating', [{ clientConfig: { service, caBundle: hook.caBundle } }]);
  await api.must.post(`${DEFAULT}/configmaps`, { metadata: { name: 'b' } });
  expect(cluster.dialled).toEqual([hook.port]);

  const backend = await mockServer(() => ({ body: {} }));
  await api.must.post('/apis/apiregistration.k8s.io/v1/apiservices', {
    metadata: { name: 'v1.example.com' },
    spec: {
      group: 'example.com',
      version: 'v1',
      groupPriorityMinimum: 1,
      versionPriority: 1,
      insecureSkipTLSVerify: true,
      service: { ...service, port: backend.port },
    },
  });
  await vi.waitFor(() => expect(cluster.dialled).toContain(backend.port), 20_000);
});

describe('an OpenID provider', () => {
  const configuration = (url, egressSelectorType) =>
    fileWith({
      apiVersion: 'apiserver.config.k8s.io/v1',
      kind: 'AuthenticationConfiguration',
      jwt: [
        {
          issuer: { url, audiences: ['a'], certificateAuthority: pki.files['ca.crt'], egressSelectorType },
          claimMappings: { username: { claim: 'sub', prefix: '' } },
        },
      ],
    });

  test.each([
    [undefined, 0, 0],
    ['cluster', 1, 0],
    ['controlplane', 0, 1],
  ])('with the type %s', async (type, ...expected) => {
    const [cluster, controlplane, provider] = [await standInProxy(), await standInProxy(), await peerWith(() => 404)];
    const api = await serverBehind(
      { cluster: cluster.connection, controlplane: controlplane.connection },
      { 'authentication-config': configuration(provider.url, type) },
    );
    const parts = [{ alg: 'RS256' }, { iss: provider.url, aud: 'a', sub: 'jo', exp: 2 ** 32 }, 'signature'];
    await userOf(
      api.as({ token: parts.map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.') }),
    );
    expect([provider.received.length, cluster.dialled.length, controlplane.dialled.length]).toEqual([1, ...expected]);
  });

  test('needs its network in the file, and the gate', async () => {
    const flags = { 'authentication-config': configuration('https://127.0.0.1:1', 'cluster') };
    await expect(serverWith(flags)).rejects.toThrow('egressSelectorType: is not in --egress-selector-config-file');
    const direct = { cluster: { proxyProtocol: 'Direct' } };
    await serverBehind(direct, flags);
    const closed = { ...flags, 'feature-gates': 'StructuredAuthenticationConfigurationEgressSelector=false' };
    await expect(serverBehind(direct, closed)).rejects.toThrow('needs the feature gate');
  });
});

const uds = { udsName: 'unused' };
const connecting = (transport) => ({ cluster: { proxyProtocol: 'HTTPConnect', transport } });
test.each([
  [{ nodes: { proxyProtocol: 'Direct' } }, 'name: must be one of'],
  [{ master: { proxyProtocol: 'Direct' }, controlplane: { proxyProtocol: 'Direct' } }, 'repeats an earlier one'],
  [{ cluster: { proxyProtocol: 'direct' } }, 'proxyProtocol: must be one of'],
  [{ cluster: { proxyProtocol: 'Direct', transport: { uds } } }, 'transport: must be absent'],
  [{ cluster: { proxyProtocol: 'Direct', other: 1 } }, 'other: unknown field'],
  [{ cluster: { proxyProtocol: 'GRPC', transport: { tcp: { url: 'http://127.0.0.1:1' } } } }, 'udsName: is required'],
  [connecting({}), 'one of tcp and uds'],
  [connecting({ uds, tcp: {} }), 'one of tcp and uds'],
  [connecting({ tcp: { url: '127.0.0.1:1' } }), 'must be an https or http URL'],
  [connecting({ tcp: { url: 'https://127.0.0.1:1' } }), 'clientCert: is required'],
  [connecting({ tcp: { url: 'http://127.0.0.1:1', tlsConfig: {} } }), 'tlsConfig: must be absent'],
])('%j stops the start', async (connections, message) => {
  await expect(serverBehind(connections)).rejects.toThrow(message);
});
