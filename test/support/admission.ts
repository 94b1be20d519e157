// Webhooks and policies that last for the current test.
import { once } from 'node:events';
import https from 'node:https';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { pki } from './server.ts';

export const REGISTRATION = '/apis/admissionregistration.k8s.io/v1';

export const rule = (resource, operations = ['*'], group = '', version = 'v1') => ({
  apiGroups: [group],
  apiVersions: [version],
  resources: [resource],
  operations,
});

export const patchWith = (...operations) => ({
  patchType: 'JSONPatch',
  patch: Buffer.from(JSON.stringify(operations)).toString('base64'),
});

export async function register(api, resource, object) {
  const created = await api.must.post(`${REGISTRATION}/${resource}`, object);
  onTestFinished(() => api.delete(`${REGISTRATION}/${resource}/${created.metadata.name}`));
  return created;
}

/** Each of `hooks` is a webhook's fields, and `answer(request)`. Resolves to the list of requests that they get. */
export async function serveWebhooks(api, type, hooks, { service = undefined } = {}) {
  const calls = [];
  const { certificate, key } = await pki.ca.serving('hooks', [service ? `${service}.default.svc` : '127.0.0.1']);
  const server = https.createServer({ cert: certificate, key }, async (incoming, outgoing) => {
    const { apiVersion, kind, request } = await json(incoming);
    const index = Number.parseInt(incoming.url.slice(1), 10);
    calls.push({ ...request, index });
    const response = { uid: request.uid, allowed: true, ...(await hooks[index].answer?.(request)) };
    outgoing.end(JSON.stringify({ apiVersion, kind, response }));
  });
  const host = service ? '127.96.0.77' : '127.0.0.1';
  await once(server.listen(0, host), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address();
  if (service) {
    const spec = { clusterIP: host, ports: [{ port }] };
    await api.must.post('/api/v1/namespaces/default/services', { metadata: { name: service }, spec });
  }
  await register(api, `${type}webhookconfigurations`, {
    metadata: { name: 'hooks' },
    webhooks: hooks.map((hook, index) => ({
      name: `hook${index}.example.com`,
      sideEffects: 'None',
      admissionReviewVersions: ['v1'],
      rules: [rule('configmaps')],
      clientConfig: {
        caBundle: Buffer.from(pki.files['ca.crt']).toString('base64'),
        ...(service
          ? { service: { namespace: 'default', name: service, port, path: `/${index}` } }
          : { url: `https://${host}:${port}/${index}` }),
      },
      ...hook,
    })),
  });
  return calls;
}
