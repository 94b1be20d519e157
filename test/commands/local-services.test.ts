// Manifests as a project ships them, whose Services are really a port of the test's.
import { once } from 'node:events';
import https from 'node:https';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { until } from '../support/cluster.ts';
import { kit, map } from '../support/kit.ts';

const service = { namespace: 'system', name: 'hooks' };
const HOOKS = '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations';
const hooks = (name, clientConfig = {}) => ({
  apiVersion: 'admissionregistration.k8s.io/v1',
  kind: 'ValidatingWebhookConfiguration',
  metadata: { name },
  webhooks: [
    {
      ...{
        name: 'hook.example.com',
        sideEffects: 'None',
        admissionReviewVersions: ['v1'],
        clientConfig: { service, ...clientConfig },
      },
      objectSelector: { matchLabels: { judged: name } },
      rules: [{ apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'], operations: ['CREATE'] }],
    },
  ],
});
const CERT_MANAGER = `
{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: self}, spec: {selfSigned: {}}}
---
{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: serving}, spec: {secretName: serving-cert, dnsNames: [hooks.system.svc]}}
`;

/** Refuses every review, and answers anything else with an empty list of resources. */
async function serve(server) {
  const program = https.createServer(await server.serviceTls('system/hooks'), async (incoming, outgoing) => {
    if (incoming.method !== 'POST')
      return outgoing.end(
        '{"kind":"APIResourceList","apiVersion":"v1","groupVersion":"example.com/v1","resources":[]}',
      );
    const { apiVersion, kind, request } = await json(incoming);
    return outgoing.end(
      JSON.stringify({
        apiVersion,
        kind,
        response: { uid: request.uid, allowed: false, status: { message: 'seen here' } },
      }),
    );
  });
  await once(program.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => program.close().closeAllConnections());
  await server.routeService('system/hooks', program.address().port);
}

test("a webhook is called at the test's port, whenever it was stored, unless it has a CA of its own", async () => {
  const { server, api } = await kit({ manifests: [hooks('early', { caBundle: 'Cg==' })], namespace: 'system' });
  await serve(server);
  const foreign = (await api.must.get('/api/v1/namespaces/kube-system/configmaps/extension-apiserver-authentication'))
    .data['requestheader-client-ca-file'];
  await server.apply([hooks('applied'), hooks('own', { caBundle: btoa(foreign) })]);
  await api.must.post(HOOKS, hooks('posted'));
  const verdict = (judged) =>
    until(
      async () =>
        (await api.post('/api/v1/namespaces/system/configmaps', map('a', { labels: { judged } }))).body.message,
    );
  for (const name of ['early', 'applied', 'posted']) await verdict(name).toContain('denied the request: seen here');
  await verdict('own').toContain('certificate signed by unknown authority');
  expect(server.kubeconfig).toContain('namespace: "system"');
});

test('an aggregated API needs no endpoints', async () => {
  const { server, api } = await kit();
  await serve(server);
  const spec = { service, group: 'example.com', version: 'v1', groupPriorityMinimum: 100, versionPriority: 1 };
  await server.apply({
    apiVersion: 'apiregistration.k8s.io/v1',
    kind: 'APIService',
    metadata: { name: 'v1.example.com' },
    spec,
  });
  await until(async () => (await api.get('/apis/example.com/v1')).text).toContain('"resources":[]');
});

test("with a local Service, cert-manager's Certificate becomes its Secret", async () => {
  const { server, api } = await kit();
  await expect(server.apply(CERT_MANAGER)).rejects.toThrow('keelson stands in for cert-manager');
  await expect(server.routeService('hooks', 9443)).rejects.toThrow('namespace/name');
  await serve(server);
  await server.apply(CERT_MANAGER, { namespace: 'system' });
  expect(Object.keys((await api.must.get('/api/v1/namespaces/system/secrets/serving-cert')).data)).toEqual([
    'ca.crt',
    'tls.crt',
    'tls.key',
  ]);
});
