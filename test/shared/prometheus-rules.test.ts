// kube-prometheus's rules for the API server. They are not part of this repository: KEELSON_MANIFESTS names a folder
// that holds kube-prometheus-stack.yaml.gz, the rendered chart.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { loadAll } from 'js-yaml';
import { expect, test } from 'vitest';
import { lacksPrometheus, startPrometheus } from '../support/prometheus.ts';
import { CONFIG_MAPS, createConfigMap, holdWrites, trafficServer } from '../support/traffic.ts';

const folder = process.env.KEELSON_MANIFESTS;

const readGroups = () =>
  loadAll(gunzipSync(readFileSync(join(folder, 'kube-prometheus-stack.yaml.gz'))).toString())
    .flatMap((object) => (object?.kind === 'PrometheusRule' ? object.spec.groups : []))
    .filter(({ name }) => name.includes('apiserver'))
    .map((group) => ({ ...group, interval: '1s' }));

/** A healthy server fires no alert, so what must have data is each series that an alert reads. */
const seriesReadBy = (expression) =>
  expression.match(/\b(?:apiserver_|aggregator_|up\b)[\w:]*(?:\{[^}]*\})?/g) ?? [expression];

/** Rules about errors have data only once there are some. Every call here is to the test's own servers. */
async function exercise(api, round) {
  await api.get('/api/v1/configmaps');
  await api.get(CONFIG_MAPS);
  await api.get('/api/v1/namespaces/default');
  await api.post('/api/v1/namespaces/default/secrets', { metadata: { generateName: 'test-' } });
  await createConfigMap(api, '?timeout=50ms');
  await api.get(`${CONFIG_MAPS}?resourceVersion=999999999&timeout=50ms`);
  await api.post('/apis/apiregistration.k8s.io/v1/apiservices', {
    metadata: { name: `v${round}.example.com` },
    spec: {
      group: 'example.com',
      version: `v${round}`,
      groupPriorityMinimum: 1,
      versionPriority: 1,
      service: { namespace: 'default', name: 'absent' },
    },
  });
}

test.skipIf(!folder || lacksPrometheus())('every rule for the API server has data', { timeout: 90_000 }, async () => {
  const groups = readGroups();
  const rules = groups.flatMap((group) => group.rules);
  expect(rules.length).toBeGreaterThan(30);
  const wanted = rules.flatMap(({ record, labels = {}, expr }) => {
    const selector = Object.entries(labels).map(([name, value]) => `${name}="${value}"`);
    return record ? `${record}{${selector}}` : seriesReadBy(expr);
  });

  const api = await trafficServer();
  const { open } = await holdWrites(api);
  const query = await startPrometheus(api, groups);
  let round = 0;
  async function withoutData() {
    await exercise(api, ++round);
    const values = await Promise.all(wanted.map(query));
    return wanted.filter((_, index) => !values[index].some(Number.isFinite));
  }
  await expect.poll(withoutData, { timeout: 60_000, interval: 500 }).toEqual([]);
  open();
});
