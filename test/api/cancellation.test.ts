// What a request waits for ends with the request.
import { once } from 'node:events';
import { expect, test, vi } from 'vitest';
import { register, rule, serveWebhooks } from '../support/admission.ts';
import { fileWith, serverWith } from '../support/configured.ts';
import { DEFINITIONS, definitionOf } from '../support/definition.ts';
import { mockServer } from '../support/mock-server.ts';
import { pki, testServer } from '../support/server.ts';

const MAPS = '/api/v1/namespaces/default/configmaps';
const api = testServer();

/** Resolves to what gives the request up. */
function begin(client, method, path, body?, headers = {}) {
  const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
  const stream = client.session.request({ ':method': method, ':path': path, 'content-type': type, ...headers });
  if (body) stream.end(JSON.stringify(body));
  return async () => {
    stream.close(8);
    await once(stream, 'close');
    // On the same connection, so the server has seen the reset.
    await client.get('/version');
  };
}

/** Never answers. `open` is the number of calls whose caller is still there. */
async function hungServer() {
  const hung = { open: 0 };
  const mock = await mockServer((_, response) => {
    hung.open++;
    response.on('close', () => hung.open--);
  });
  const url = `https://127.0.0.1:${mock.port}/`;
  const expectOpen = (count) => vi.waitFor(() => expect(hung.open).toBe(count), 5000);
  return { url, clientConfig: { url, caBundle: mock.caBundle }, expectOpen };
}

test.each(['Fail', 'Ignore'])(
  'a write that was given up does not land on a newer one, with %s',
  async (failurePolicy) => {
    const name = failurePolicy.toLowerCase();
    await api.must.post(MAPS, { metadata: { name } });
    let letGo: (answer: object) => void;
    const held = new Promise((resolve) => (letGo = resolve));
    const answer = ({ object }) => (object.data.v === 'abandoned' ? held : {});
    const calls = await serveWebhooks(api, 'validating', [{ answer, failurePolicy }]);
    const giveUp = begin(api, 'PATCH', `${MAPS}/${name}`, { data: { v: 'abandoned' } });
    await vi.waitFor(() => expect(calls).toHaveLength(1));
    await giveUp();
    expect((await api.must.get(`${MAPS}/${name}`)).data).toBeUndefined();

    await api.must.patch(`${MAPS}/${name}`, { data: { v: 'newer' } });
    letGo({});
    await api.must.patch(`${MAPS}/${name}`, { data: { other: 'x' } });
    expect(calls.map(({ object }) => object.data.v)).toEqual(['abandoned', 'newer', 'newer']);
  },
);

test('a call to an admission webhook ends when its client leaves, and at the deadline', async () => {
  const { clientConfig, expectOpen } = await hungServer();
  const fields = { sideEffects: 'None', admissionReviewVersions: ['v1'], timeoutSeconds: 30, rules: [rule('secrets')] };
  const webhooks = [{ name: 'hung.example.com', clientConfig, ...fields }];
  await register(api, 'mutatingwebhookconfigurations', { metadata: { name: 'hung' }, webhooks });
  const [path, secret] = ['/api/v1/namespaces/default/secrets', { metadata: { name: 's' } }];
  const giveUp = begin(api, 'POST', path, secret);
  await expectOpen(1);
  await giveUp();
  await expectOpen(0);
  expect((await api.post(`${path}?timeout=300ms`, secret)).status).toBe(504);
  await expectOpen(0);
});

test.each([
  ['GET', '/w'],
  ['GET', ''],
  ['GET', '?watch=true'],
  ['PATCH', '/w'],
])('a call to a conversion webhook ends with its %s of widgets%s', async (method, rest) => {
  const { clientConfig, expectOpen } = await hungServer();
  const group = `g${Math.random().toString(36).slice(2)}.example.com`;
  const definition = definitionOf('Widget', { group, versions: [{}, { name: 'v2' }] });
  definition.spec.conversion = { strategy: 'Webhook', webhook: { clientConfig, conversionReviewVersions: ['v1'] } };
  await api.must.post(DEFINITIONS, definition);
  const widget = { apiVersion: `${group}/v1`, kind: 'Widget', metadata: { name: 'w' } };
  await vi.waitFor(() => api.must.post(`/apis/${group}/v1/widgets`, widget));

  const giveUp = begin(api, method, `/apis/${group}/v2/widgets${rest}`, method === 'PATCH' && {});
  await expectOpen(1);
  await giveUp();
  await expectOpen(0);
});

test('a call to an authorization webhook ends with the last request that waits for it', async () => {
  const { url, expectOpen } = await hungServer();
  const kubeconfig = fileWith({
    'current-context': 'hook',
    contexts: [{ name: 'hook', context: { cluster: 'hook' } }],
    clusters: [{ name: 'hook', cluster: { server: url, 'certificate-authority': fileWith(pki.files['ca.crt']) } }],
  });
  const own = await serverWith({ 'authorization-mode': 'Webhook', 'authorization-webhook-config-file': kubeconfig });
  const [first, second] = [1, 2].map(() => begin(own, 'GET', MAPS, undefined, { 'impersonate-user': 'jo' }));
  await expectOpen(1);
  await first();
  await expectOpen(1);
  await second();
  await expectOpen(0);
});
