import { expect, test } from 'vitest';
import { testServer } from '../../../test/support/server.ts';

const api = testServer({
  change: (options) => ({ ...options, admission: { enable: ['DenyServiceExternalIPs'], disable: [] } }),
});

test('an Ingress that names no class is given the default', async () => {
  await api.must.post('/apis/networking.k8s.io/v1/ingressclasses', {
    metadata: { name: 'usual', annotations: { 'ingressclass.kubernetes.io/is-default-class': 'true' } },
    spec: { controller: 'example.com/a' },
  });
  const classOf = async (annotations, ingressClassName?) => {
    const body = { metadata: { name: 'a', annotations }, spec: { ingressClassName, rules: [{}] } };
    const { spec } = await api.must.post('/apis/networking.k8s.io/v1/namespaces/default/ingresses?dryRun=All', body);
    return spec.ingressClassName;
  };
  expect(await classOf({})).toBe('usual');
  expect(await classOf({}, 'mine')).toBe('mine');
  expect(await classOf({ 'kubernetes.io/ingress.class': 'mine' })).toBeUndefined();
});

test('a Service gains no external IP', async () => {
  const url = '/api/v1/namespaces/default/services/kubernetes';
  expect((await api.patch(url, { spec: { externalIPs: ['2001:db8::1'] } })).status).toBe(403);
  expect((await api.patch(url, { metadata: { labels: { a: 'b' } } })).status).toBe(200);
});
