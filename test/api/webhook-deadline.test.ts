import { expect, test } from 'vitest';
import { register, rule } from '../support/admission.ts';
import { mockServer } from '../support/mock-server.ts';
import { testServer } from '../support/server.ts';

const api = testServer();
const CONFIG_MAPS = '/api/v1/namespaces/default/configmaps';

test('a webhook gets no more time than its request has, and a short timeout is no way past one that fails open', async () => {
  const { port, caBundle, calls } = await mockServer(() => undefined);
  const hook = {
    name: 'silent.example.com',
    clientConfig: { url: `https://127.0.0.1:${port}`, caBundle },
    rules: [rule('configmaps')],
    failurePolicy: 'Ignore',
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
  };
  await register(api, 'validatingwebhookconfigurations', { metadata: { name: 'silent' }, webhooks: [hook] });
  const creates = Array.from({ length: 20 }, (_, index) =>
    api.post(`${CONFIG_MAPS}?timeout=${800 + index}ms`, { metadata: { generateName: 'a' } }),
  );
  expect(new Set((await Promise.all(creates)).map(({ status }) => status))).toEqual(new Set([504]));
  expect(new Set(calls.map(({ url }) => url))).toEqual(new Set(['/?timeout=1s']));
  expect((await api.must.get(CONFIG_MAPS)).items).toEqual([]);
});
