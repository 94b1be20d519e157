import { describe, expect, test } from 'vitest';
import { REGISTRATION, rule } from '../support/admission.ts';
import { REAL_COLLECTOR, realCollector, standInCollector } from '../support/collector.ts';
import { fileWith, serverWith } from '../support/configured.ts';
import { egressFile, standInProxy } from '../support/egress-proxies.ts';
import { freePorts } from '../support/etcd.ts';
import { mockServer } from '../support/mock-server.ts';

const CONFIG_MAPS = '/api/v1/namespaces/default/configmaps';
const PARENT = 'b'.repeat(16);
const within = (digit, flags = '01') => ({ traceparent: `00-${digit.repeat(32)}-${PARENT}-${flags}` });
const tracing = (settings, flags = {}) =>
  serverWith({
    'tracing-config-file': fileWith({
      apiVersion: 'apiserver.config.k8s.io/v1beta1',
      kind: 'TracingConfiguration',
      ...settings,
    }),
    ...flags,
  });
const spanFor = (spans, { headers }) =>
  spans.find(({ kind, attributes }) => kind === 2 && attributes['audit-id'] === headers['audit-id']);

for (const [name, start, isMissing] of [
  ['a stand-in', standInCollector, false],
  ["the Collector's receiver", realCollector, !REAL_COLLECTOR],
])
  describe.skipIf(isMissing)(`with ${name}`, () => {
    test('a request has a span, and its webhook is told of it', async () => {
      const { endpoint, spans } = await start();
      const api = await tracing({ endpoint, samplingRatePerMillion: 1e6 });
      const hook = await mockServer(({ body }) => {
        const { request, ...review } = JSON.parse(body);
        return { body: { ...review, response: { uid: request.uid, allowed: true } } };
      });
      const clientConfig = { url: `https://127.0.0.1:${hook.port}`, caBundle: hook.caBundle };
      const webhook = { name: 'a.example.com', sideEffects: 'None', admissionReviewVersions: ['v1'], clientConfig };
      await api.must.post(`${REGISTRATION}/validatingwebhookconfigurations`, {
        metadata: { name: 'a' },
        webhooks: [{ ...webhook, rules: [rule('configmaps')] }],
      });
      const created = await api.post(`${CONFIG_MAPS}?fieldManager=a`, { metadata: { name: 'a' } });
      const others = [await api.get('/apis/apps/v1/namespaces/a/deployments/b/scale'), await api.get('/version')];
      await api.stop();

      await expect
        .poll(() => others.map((answer) => spanFor(spans, answer)?.name))
        .toEqual(['GET /apis/apps/v1/namespaces/{:namespace}/deployments/{:name}/scale', 'GET']);
      const span = spanFor(spans, created);
      expect(span).toMatchObject({
        name: 'POST /api/v1/namespaces/{:namespace}/configmaps',
        kind: 2,
        parentSpanId: '',
        attributes: {
          'service.name': 'apiserver',
          'service.instance.id': expect.stringMatching(/^apiserver-[a-z2-7]{26}$/),
          'http.method': 'POST',
          'http.target': `${CONFIG_MAPS}?fieldManager=a`,
          'http.status_code': 201,
          'user_agent.original': 'test',
        },
        events: expect.arrayContaining(['Authorized', 'Object stored in database']),
      });
      expect(spans.filter(({ parentSpanId }) => parentSpanId === span.spanId)).toMatchObject([
        { name: 'Call validating webhook a.example.com', traceId: span.traceId },
      ]);
      expect(hook.calls[0].headers.traceparent).toBe(`00-${span.traceId}-${span.spanId}-01`);
    });

    test("only an admin's traceparent decides whether a request is sampled", async () => {
      const { endpoint, spans } = await start();
      const api = await tracing({ endpoint });
      await api.get('/version');
      await api.get('/version', within('1', '00'));
      await (await api.asUser('jo')).get('/version', within('2'));
      await api.get('/version', within('3'));
      await api.stop();
      await expect.poll(() => spans).toMatchObject([{ traceId: '3'.repeat(32), parentSpanId: PARENT }]);
    });

    test.each([
      ['1.34', []],
      ['1.32', ['system:masters']],
    ])('in %s, the traceparent of a user in %j is a link', async (release, groups) => {
      const { endpoint, spans } = await start();
      const api = await tracing({ endpoint, samplingRatePerMillion: 1e6 }, { 'emulated-version': release });
      const answer = await (await api.asUser('jo', groups)).get('/version', within('1'));
      await api.stop();
      await expect.poll(() => spanFor(spans, answer)).toMatchObject({ parentSpanId: '', links: ['1'.repeat(32)] });
    });
  });

test.skipIf(!REAL_COLLECTOR)('spans go through the egress selector, and have the time of day', async () => {
  const [{ endpoint, spans }, proxy] = [await realCollector(), await standInProxy()];
  const flags = { 'egress-selector-config-file': egressFile({ controlplane: proxy.connection }) };
  const api = await tracing({ endpoint: `dns:///${endpoint}`, samplingRatePerMillion: 1e6 }, flags);
  await api.get('/version');
  await api.stop();
  await expect.poll(() => spans).toHaveLength(1);
  expect(spans[0].from).toBeGreaterThan(performance.timeOrigin);
  expect(spans[0].to).toBeGreaterThan(spans[0].from);
  expect(proxy.dialled).toEqual([Number(endpoint.split(':')[1])]);
});

test('a collector that is down costs only its spans', async () => {
  const api = await tracing({ endpoint: `127.0.0.1:${(await freePorts(1))[0]}`, samplingRatePerMillion: 1e6 });
  await api.must.post(CONFIG_MAPS, { metadata: { name: 'a' } });
  await api.stop();
  await expect.poll(() => api.logs.join()).toContain('Unable to export spans');
});

test.each([
  [{ samplingRatePerMillion: 1_000_001 }, {}, 'samplingRatePerMillion: must be a whole number'],
  [{ samplingRatePerMillion: -1 }, {}, 'samplingRatePerMillion: must be a whole number'],
  [{ endpoint: 'https://127.0.0.1:4317' }, {}, 'endpoint: must be HOST:PORT'],
  [{ other: 1 }, {}, 'other: unknown field'],
  [{}, { 'emulated-version': '1.33', 'feature-gates': 'APIServerTracing=false' }, 'needs the feature gate'],
])('%j and %j stop the start', (settings, flags, message) => expect(tracing(settings, flags)).rejects.toThrow(message));
