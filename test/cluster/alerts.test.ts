// The rules and the dashboard in monitoring/, on a real Prometheus. Each alert is made to fire by its fault.
import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { load } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { serveWebhooks } from '../support/admission.ts';
import { KEELSON } from '../support/command.ts';
import { lacksEtcdTools, onEtcd, serverOn, startEtcd } from '../support/etcd.ts';
import { lacksPrometheus, lacksPromtool, startPrometheus } from '../support/prometheus.ts';
import { pki, scratchFolder } from '../support/server.ts';
import { serverProcess } from '../support/server-process.ts';
import { CONFIG_MAPS, createConfigMap, holdWrites, metric, trafficServer } from '../support/traffic.ts';

const RULES = resolve('monitoring/alerts.yaml');
const { rules } = load(readFileSync(RULES, 'utf8')).groups[0];
const SLOWLY = { timeout: 60_000, interval: 300 };

const onNewEtcd = async (flags?) => {
  const etcd = await startEtcd({ flags });
  return { etcd, api: await serverOn(onEtcd(etcd)) };
};

/** Each sets up a healthy server. `cause` is the fault, and `repeat` is done until the alert fires. */
const FAULTS = {
  async KeelsonDown() {
    const api = await trafficServer();
    return { api, cause: () => api.stop() };
  },
  async KeelsonStorageUnavailable() {
    const { etcd, api } = await onNewEtcd();
    // A scrape then waits two seconds for etcd.
    return { api, cause: () => etcd.members[0].kill(), scrapeSeconds: 4 };
  },
  async KeelsonEtcdFull() {
    const { api } = await onNewEtcd(['--quota-backend-bytes=3000000']);
    const large = { metadata: { generateName: 'a-' }, data: { a: 'x'.repeat(900_000) } };
    return { api, repeat: () => api.post(CONFIG_MAPS, large) };
  },
  async KeelsonEtcdRestored() {
    const { etcd, api } = await onNewEtcd();
    await etcd.save();
    for (let count = 0; count < 20; count++) await createConfigMap(api);
    return { api, cause: () => etcd.restore() };
  },
  async KeelsonMemoryNearLimit() {
    const smallHeap = ['--max-old-space-size=128', '--max-semi-space-size=1'];
    const server = await serverProcess([process.execPath, ...smallHeap, KEELSON], [`--data-dir=${scratchFolder()}`]);
    const api = { ...server.client(), port: server.port };
    // RBAC keeps bindings decoded, on the heap.
    const binding = {
      metadata: { generateName: 'large-' },
      roleRef: { kind: 'ClusterRole', name: 'view' },
      subjects: [{ kind: 'User', name: 'x'.repeat(500_000) }],
    };
    let left = 300;
    const isFull = async () =>
      (await metric(api, 'nodejs_heap_size_used_bytes')) > 0.76 * (await metric(api, 'keelson_heap_limit_bytes'));
    async function repeat() {
      for (; left > 0 && !(await isFull()); left--)
        await api.must.post('/apis/rbac.authorization.k8s.io/v1/clusterrolebindings', binding);
    }
    return { api, repeat };
  },
  async KeelsonThreadDelayed() {
    // The server is in this process.
    const repeat = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 600);
    return { api: await trafficServer(), repeat, mayFireByItself: true };
  },
  async KeelsonRequestsTerminated() {
    const api = await trafficServer();
    await holdWrites(api);
    return { api, repeat: () => createConfigMap(api, '?timeout=100ms') };
  },
  async KeelsonWebhookFailing() {
    const api = await trafficServer();
    await serveWebhooks(api, 'validating', [{ timeoutSeconds: 1, answer: () => sleep(1200) }]);
    return { api, repeat: () => createConfigMap(api) };
  },
  async KeelsonClientCertificateExpiring() {
    const api = await trafficServer();
    const client = api.as(await pki.ca.client('ana', [], new Date(Date.now() + 86_400_000)));
    return { api, repeat: () => client.get('/version') };
  },
};

describe.skipIf(lacksPrometheus() || lacksEtcdTools)('monitoring/', { timeout: 120_000 }, () => {
  test.each(rules.map((rule) => [rule.alert, rule]))('%s fires', async (name, rule) => {
    const { api, cause, repeat, mayFireByItself, scrapeSeconds } = await FAULTS[name]();
    // How long it waits is tested with promtool.
    const query = await startPrometheus(api, [{ name: 'a', rules: [{ ...rule, for: undefined }] }], scrapeSeconds);
    await expect.poll(() => query('up'), SLOWLY).toEqual([1]);
    if (!mayFireByItself) expect(await query(rule.expr)).toEqual([]);
    await cause?.();
    await expect
      .poll(async () => {
        await repeat?.();
        return query(`max_over_time(ALERTS{alertname="${name}",alertstate="firing"}[1m])`);
      }, SLOWLY)
      .toEqual([1]);
  });

  test("each panel's query has data", async () => {
    const { panels } = JSON.parse(readFileSync('monitoring/dashboard.json', 'utf8'));
    const queries = panels.flatMap(({ targets }) =>
      targets.map(({ expr }) => expr.replaceAll('$instance', '.*').replaceAll('$__rate_interval', '1m')),
    );
    const { api } = await onNewEtcd();
    await serveWebhooks(api, 'validating', [{}]);
    const watch = await api.watch(CONFIG_MAPS);
    const query = await startPrometheus(api);
    async function withoutData() {
      await createConfigMap(api);
      const values = await Promise.all(queries.map(query));
      return queries.filter((_, index) => !values[index].some(Number.isFinite));
    }
    await expect.poll(withoutData, SLOWLY).toEqual([]);
    watch.close();
  });
});

/** Checks that an alert is quiet at the minutes `quiet`, and fires at `firing`. `series` has a value for each minute. */
function scenario(alertname, series, quiet, firing) {
  const { labels, annotations } = rules.find(({ alert }) => alert === alertname);
  const alert = {
    exp_labels: { job: 'apiserver', instance: 'a', ...labels },
    exp_annotations: { summary: annotations.summary.replace('{{ $labels.instance }}', 'a') },
  };
  return {
    interval: '1m',
    input_series: Object.entries(series).map(([name, values]) => ({
      series: `${name}{job="apiserver",instance="a"}`,
      values,
    })),
    alert_rule_test: [
      ...quiet.map((minute) => ({ eval_time: `${minute}m`, alertname, exp_alerts: [] })),
      { eval_time: `${firing}m`, alertname, exp_alerts: [alert] },
    ],
  };
}

test.skipIf(lacksPromtool())('promtool takes the rules, and a short fault fires none', () => {
  const tests = [
    scenario('KeelsonDown', { up: '1 0 0 1 0 0 0' }, [2, 5], 6),
    scenario('KeelsonStorageUnavailable', { keelson_storage_available: '1 0 1 0 0' }, [1, 3], 4),
    scenario('KeelsonThreadDelayed', { nodejs_eventloop_lag_p99_seconds: '1 1 0.2 1+0x5' }, [1, 7], 8),
    scenario(
      'KeelsonMemoryNearLimit',
      { process_resident_memory_bytes: '89+0x6 91+0x5', keelson_memory_limit_bytes: '100+0x12' },
      [6, 11],
      12,
    ),
    scenario(
      'KeelsonMemoryNearLimit',
      { nodejs_heap_size_used_bytes: '90 90 74 76+0x5', keelson_heap_limit_bytes: '100+0x8' },
      [1, 7],
      8,
    ),
  ];
  const file = join(scratchFolder(), 'test.json');
  writeFileSync(file, JSON.stringify({ rule_files: [RULES], tests }));
  const { status, stdout, stderr } = spawnSync('promtool', ['test', 'rules', file], { encoding: 'utf8' });
  expect(status, stdout + stderr).toBe(0);
});

test('the metrics of a data folder follow what it holds', async () => {
  const api = await trafficServer([], { dataDir: scratchFolder() });
  const made = await api.must.post(CONFIG_MAPS, { metadata: { name: 'a' }, data: { a: 'x'.repeat(500_000) } });
  const bytes = (name) => metric(api, name, { resource: 'configmaps' });
  expect(await bytes('keelson_object_bytes')).toBeGreaterThan(500_000);
  expect(await metric(api, 'apiserver_storage_size_bytes')).toBeGreaterThan(500_000);
  await api.must.put(`${CONFIG_MAPS}/a`, { ...made, data: {} });
  expect(await bytes('keelson_object_bytes')).toBeLessThan(50_000);
  expect(await bytes('keelson_history_bytes')).toBeGreaterThan(500_000);
  expect(await metric(api, 'keelson_storage_available')).toBe(1);

  const deprecated = () => metric(api, 'apiserver_requested_deprecated_apis', { resource: 'endpoints' });
  expect(await deprecated()).toBe(0);
  await api.get('/api/v1/endpoints');
  expect(await deprecated()).toBe(1);
});
