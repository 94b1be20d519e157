// kube-apiserver's stable and beta metrics. KEELSON_KUBE_APISERVER names a kube-apiserver of 1.34.
import { readFileSync } from 'node:fs';
import { totalmem } from 'node:os';
import { describe, expect, test } from 'vitest';
import { REGISTRATION, register, rule, serveWebhooks } from '../support/admission.ts';
import { KEELSON } from '../support/command.ts';
import { fileWith, rewrite, serverWith } from '../support/configured.ts';
import { BLOBS, blob, defineBlobs } from '../support/custom-kind.ts';
import { lacksEtcd, onEtcd, serverOn, startEtcd } from '../support/etcd.ts';
import { serverProcess } from '../support/server-process.ts';
import { CONFIG_MAPS, createConfigMap, metric, trafficServer } from '../support/traffic.ts';

const PLUGINS = 'apiserver_admission_controller_admission_duration_seconds';
const STAGES = 'apiserver_admission_step_admission_duration_seconds';
const CHECKS = 'apiserver_validating_admission_policy_check_total';

/** keelson validates each kind in one way, so there are no two results to compare. */
const LEFT_OUT = [
  'apiserver_validation_declarative_validation_mismatch_total',
  'apiserver_validation_declarative_validation_panic_total',
];

const POSITIVE = { type: 'integer', 'x-kubernetes-validations': [{ rule: 'self > 0' }] };
const SECRETS = '/api/v1/namespaces/default/secrets';

const configOf = (kind, fields) => ({ apiVersion: 'apiserver.config.k8s.io/v1', kind, ...fields });
const AUTHORIZING = configOf('AuthorizationConfiguration', { authorizers: [{ type: 'RBAC', name: 'rbac' }] });
const AUTHENTICATING = configOf('AuthenticationConfiguration', {});

/** Policies for Secrets that are named after what becomes of them. */
async function addPolicies(api) {
  for (const [name, expression, validationActions, failurePolicy] of [
    ['passes', 'true', ['Deny']],
    ['denies', 'false', ['Deny', 'Audit']],
    ['warns', 'false', ['Warn']],
    ['ignored', 'object.absent', ['Deny'], 'Ignore'],
  ]) {
    await register(api, 'validatingadmissionpolicies', {
      metadata: { name },
      spec: {
        failurePolicy,
        matchConstraints: { resourceRules: [rule('secrets')] },
        validations: [{ expression: `${expression} == true` }],
      },
    });
    await register(api, 'validatingadmissionpolicybindings', {
      metadata: { name: `${name}-binding` },
      spec: { policyName: name, validationActions },
    });
  }
}

/** By name: the level in its help, its type, and its series as objects of labels. */
async function scrape(api) {
  const families = new Map();
  let family: { level?: string; type?: string; series: object[] };
  for (const path of ['/metrics', '/metrics/slis'])
    for (const line of (await api.get(path)).text.split('\n').filter(Boolean)) {
      const [first, kind, name, word] = line.split(' ');
      if (first !== '#') {
        const pairs = [...line.matchAll(/(\w+)="((?:[^"\\]|\\.)*)"/g)].map(([, label, value]) => [label, value]);
        family.series.push(Object.fromEntries(pairs));
      } else if (kind === 'HELP') {
        family = { level: word, series: [] };
        families.set(name, family);
      } else family.type = word;
    }
  return families;
}

const distinct = (values) => [...new Set(values)].sort();

const shapeOf = ({ type, series }) => ({
  type,
  labels: distinct(series.flatMap(Object.keys)),
  buckets: distinct(series.flatMap(({ le }) => le ?? [])),
});

test.skipIf(lacksEtcd || !process.env.KEELSON_KUBE_APISERVER)(
  "after the same traffic, they have kube-apiserver's types, labels and buckets",
  { timeout: 180_000 },
  async () => {
    async function scrapeAfterTraffic(program) {
      const { urls } = await startEtcd();
      const authentication = fileWith(AUTHENTICATING);
      const server = await serverProcess(program, [
        `--etcd-servers=${urls}`,
        `--authentication-config=${authentication}`,
        '--service-cluster-ip-range=127.96.0.0/24',
        '--advertise-address=192.0.2.1',
      ]);
      const api = server.client();
      rewrite(authentication, 'damaged');
      await defineBlobs(api, POSITIVE);
      await api.must.post(BLOBS, blob('a', 1));
      await api.must.get('/api/v1/endpoints');
      await api.watch(CONFIG_MAPS);
      await serveWebhooks(api, 'validating', [{}]);
      await addPolicies(api);
      const wanted = {
        apiserver_admission_webhook_admission_duration_seconds: 1,
        apiserver_authentication_config_controller_automatic_reloads_total: 1,
        [CHECKS]: 4,
      };
      // kube-apiserver takes a while to see new webhooks and policies, and either server a changed file.
      async function missing() {
        await createConfigMap(api);
        await api.post(SECRETS, { metadata: { name: 'a' } });
        const families = await scrape(api);
        return Object.keys(wanted).filter((name) => !(families.get(name)?.series.length >= wanted[name]));
      }
      await expect.poll(missing, { timeout: 70_000, interval: 1000 }).toEqual([]);
      // Requests from system:masters never wait for seats.
      await api.get('/version', { 'impersonate-user': 'ann' });
      return scrape(api);
    }
    const real = await scrapeAfterTraffic(process.env.KEELSON_KUBE_APISERVER);
    const own = await scrapeAfterTraffic(KEELSON);

    const names = [...real.keys()].filter((name) => /STABLE|BETA/.test(real.get(name).level));
    expect(names.length).toBeGreaterThanOrEqual(30);
    expect(names.filter((name) => !own.has(name))).toEqual(LEFT_OUT);
    for (const name of names.filter((name) => own.has(name)))
      expect.soft(shapeOf(own.get(name)), name).toEqual(shapeOf(real.get(name)));

    const seriesOf = (families, name) =>
      distinct(families.get(name).series.map((labels) => JSON.stringify(Object.entries(labels).sort())));
    for (const name of [CHECKS, 'apiserver_authentication_config_controller_automatic_reloads_total'])
      expect.soft(seriesOf(own, name), name).toEqual(seriesOf(real, name));
    for (const name of [PLUGINS, STAGES])
      expect.soft(seriesOf(real, name), name).toEqual(expect.arrayContaining(seriesOf(own, name)));
  },
);

test('the docs name those that are left out', () => {
  const docs = readFileSync('docs/monitoring.md', 'utf8');
  for (const name of LEFT_OUT) expect(docs).toContain(name);
});

describe('what they count', () => {
  test('the bytes of reads, whole or in pieces', async () => {
    const api = await trafficServer();
    for (const name of ['a', 'b'])
      await api.must.post(CONFIG_MAPS, { metadata: { name }, data: { a: 'x'.repeat(700_000) } });
    const sent = (labels) => metric(api, 'apiserver_response_sizes_sum', labels);
    for (const [path, labels, headers] of [
      [`${CONFIG_MAPS}/a`, { verb: 'GET', resource: 'configmaps' }],
      [CONFIG_MAPS, { verb: 'LIST', scope: 'namespace' }],
      ['/api/v1/configmaps', { verb: 'LIST', scope: 'cluster' }, { 'accept-encoding': 'gzip' }],
      ['/readyz', { subresource: '/readyz' }],
    ]) {
      const { length } = (await api.get(path, headers)).bytes;
      expect(await sent(labels), path).toBe(length);
    }
    expect(await sent({ verb: 'POST' })).toBe(0);
  });

  test('the events of watches', async () => {
    const api = await trafficServer();
    await createConfigMap(api);
    const query = 'sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true';
    const watch = await api.watch(`${CONFIG_MAPS}?${query}`);
    await createConfigMap(api);
    const bytes = (await watch.take(3)).reduce((sum, event) => sum + JSON.stringify(event).length + 1, 0);
    watch.close();
    const of = (name, labels = {}) => metric(api, `apiserver_${name}`, { resource: 'configmaps', ...labels });
    expect([await of('watch_events_total'), await of('watch_events_sizes_sum')]).toEqual([3, bytes]);
    expect(await of('watch_list_duration_seconds_count', { scope: 'namespace' })).toBe(1);
    await expect.poll(() => of('response_sizes_sum', { verb: 'WATCH' })).toBe(bytes);
  });

  test('the plugins that a request concerns, and the one that refuses it', async () => {
    const api = await trafficServer();
    const count = (name, labels) => metric(api, `${name}_count`, labels);
    const webhooks = { name: 'MutatingAdmissionWebhook', type: 'admit', operation: 'CREATE', rejected: 'false' };
    await createConfigMap(api);
    expect(await count(PLUGINS, webhooks)).toBe(0);
    await serveWebhooks(api, 'mutating', [{ answer: () => new Promise((resolve) => setTimeout(resolve, 50)) }]);
    const [before, stagesBefore] = [await count(PLUGINS, webhooks), await count(STAGES, { type: 'admit' })];
    await createConfigMap(api);
    expect((await count(PLUGINS, webhooks)) - before).toBe(1);
    expect((await count(STAGES, { type: 'admit' })) - stagesBefore).toBe(1);
    expect(await metric(api, `${PLUGINS}_sum`, webhooks)).toBeGreaterThan(0.04);
    expect(await metric(api, `${STAGES}_sum`, { type: 'admit' })).toBeGreaterThan(0.04);

    await api.post('/api/v1/namespaces/absent/secrets', { metadata: { name: 'a' } });
    expect(await count(PLUGINS, { rejected: 'true' })).toBe(1);
    expect(await count(PLUGINS, { rejected: 'true', name: 'NamespaceLifecycle' })).toBe(1);
    expect(await count(STAGES, { rejected: 'true', type: 'admit' })).toBe(1);
  });

  test('the checks that a policy fails, while its binding lasts', async () => {
    const api = await trafficServer();
    await addPolicies(api);
    await api.post(SECRETS, { metadata: { name: 'a' } });
    expect(await metric(api, CHECKS)).toBe(4);
    expect(await metric(api, CHECKS, { policy: 'ignored', enforcement_action: 'allow' })).toBe(1);
    expect(await metric(api, CHECKS.replace('total', 'duration_seconds_sum'))).toBeGreaterThan(0);
    await api.must.delete(`${REGISTRATION}/validatingadmissionpolicybindings/denies-binding`);
    expect(await metric(api, CHECKS)).toBe(2);
  });

  test('the rules of custom resources', async () => {
    const api = await trafficServer();
    const counts = () =>
      Promise.all(
        ['compilation', 'evaluation'].map((name) => metric(api, `apiserver_cel_${name}_duration_seconds_count`)),
      );
    expect(await counts()).toEqual([0, 0]);
    await defineBlobs(api, POSITIVE);
    for (const name of ['a', 'b', 'c']) await api.must.post(BLOBS, blob(name, 1));
    // Once to check the definition, and once for its first object.
    expect(await counts()).toEqual([2, 3]);
  });

  test.for([
    ['authentication', AUTHENTICATING],
    ['authorization', AUTHORIZING],
  ])('the reloads of --%s-config', async ([kind, valid]) => {
    const file = fileWith(valid);
    const api = await serverWith({ [`${kind}-config`]: file });
    const of = (name, status) => metric(api, `apiserver_${kind}_config_controller_automatic_${name}`, { status });
    const counts = async () => [await of('reloads_total', 'success'), await of('reloads_total', 'failure')];
    rewrite(file, 'damaged');
    await expect.poll(counts).toEqual([0, 1]);
    const before = Date.now();
    rewrite(file, valid);
    await expect.poll(counts).toEqual([1, 1]);
    expect(await of('reload_last_timestamp_seconds', 'success')).toBeGreaterThanOrEqual(before / 1000);
  });

  test.skipIf(lacksEtcd)('the changes that come from etcd, and the probes that it fails', async () => {
    const etcd = await startEtcd();
    const api = await serverOn(onEtcd(etcd));
    const received = () => metric(api, 'apiserver_storage_events_received_total', { resource: 'secrets' });
    expect(await received()).toBe(0);
    await api.must.post(SECRETS, { metadata: { name: 'a' } });
    await api.must.delete(`${SECRETS}/a`);
    expect(await received()).toBe(2);

    for (let count = 0; count < 2; count++) await api.get('/livez');
    await etcd.members[0].kill();
    await api.get('/livez');
    const { text } = await api.get('/metrics/slis');
    expect(text).toContain('kubernetes_healthchecks_total{name="etcd",status="success",type="livez"} 2\n');
    expect(text).toContain('kubernetes_healthchecks_total{name="etcd",status="error",type="livez"} 1\n');
  });

  test.each([
    ['refuses', { answer: () => ({ allowed: false, status: { code: 409 } }) }, 409],
    ['cannot be reached', { clientConfig: { url: 'https://127.0.0.1:1' } }, 503],
    ['answers another request', { answer: () => ({ uid: 'other' }) }, 503],
    ['has no usable CA', { clientConfig: { url: 'https://127.0.0.1:1', caBundle: 'bm9uZQ==' } }, 500],
  ])('the code of a webhook that %s', async (_, hook, code) => {
    const api = await trafficServer();
    await serveWebhooks(api, 'validating', [hook]);
    await createConfigMap(api);
    expect(await metric(api, 'apiserver_admission_webhook_rejection_count', { rejection_code: code })).toBe(1);
  });

  test('the families themselves, and the limit of memory', async () => {
    const [all, fewer] = [await trafficServer(), await trafficServer(['--disabled-metrics=apiserver_request_total'])];
    const stable = (api) => metric(api, 'registered_metrics_total', { stability_level: 'STABLE' });
    expect((await stable(all)) - (await stable(fewer))).toBe(1);
    expect([await metric(all, 'disabled_metrics_total'), await metric(fewer, 'disabled_metrics_total')]).toEqual([
      0, 1,
    ]);
    const limit = await metric(all, 'keelson_memory_limit_bytes');
    expect(limit).toBeGreaterThan(process.memoryUsage.rss());
    expect(limit).toBeLessThanOrEqual(totalmem());
  });
});
