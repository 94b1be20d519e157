import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { serveWebhooks } from '../support/admission.ts';
import { lacksPrometheus, startPrometheus } from '../support/prometheus.ts';
import { CONFIG_MAPS, createConfigMap, holdWrites, metric, trafficServer } from '../support/traffic.ts';

const TOTAL = 'apiserver_request_total';

describe('the log', () => {
  test('has a line for each request from -v=3', async () => {
    const [quiet, verbose] = [await trafficServer([], { verbosity: 2 }), await trafficServer([], { verbosity: 3 })];
    for (const api of [quiet, verbose])
      await api.get(`${CONFIG_MAPS}?limit=1`, { 'user-agent': 'a" b', 'audit-id': 'id' });
    expect(quiet.logs.join('')).not.toContain('"HTTP"');
    expect(verbose.logs.at(-1)).toMatch(
      /"HTTP" verb="LIST" URI="\S+\?limit=1" latency="[\d.]+[µm]?s" userAgent="a\\" b" audit-ID="id" srcIP="127.0.0.1:\d+" apf_pl="exempt" apf_fs="exempt" resp=200\n$/,
    );
  });

  test('names the webhook in which a request timed out', async () => {
    const api = await trafficServer();
    const { open } = await holdWrites(api);
    await createConfigMap(api, '?timeout=1s');
    expect(api.logs.join('')).toContain('---"Timed out: Call validating webhook hook0.example.com"');
    open();
  });

  test('traces a slow request to its webhook, whose time is not held against the server', async () => {
    const api = await trafficServer();
    await serveWebhooks(api, 'mutating', [{ answer: () => sleep(600) }]);
    await createConfigMap(api);
    const lines = api.logs
      .findLast((line) => line.includes('Trace['))
      .trimEnd()
      .split('\n');
    expect(lines[0]).toMatch(
      /\] Trace\[\d+\]: "Create" .*,resource:configmaps,.*,user:admin,.*,verb:POST \(\d\d-\w{3}-\d{4} [\d:.]+\) \(total time: \d+ms\):$/,
    );
    expect(lines).toContainEqual(
      expect.stringMatching(/^Trace\[\d+\]: ---"Call mutating webhook hook0.example.com" \d{3,}ms \([\d:.]+\)$/),
    );
    expect(lines.at(-1)).toMatch(/^Trace\[\d+\]: \[[\d.]+m?s\] \[[\d.]+m?s\] END$/);

    const sum = (name) => metric(api, `${name}_duration_seconds_sum`, { verb: 'POST', resource: 'configmaps' });
    expect((await sum('apiserver_request')) - (await sum('apiserver_request_sli'))).toBeGreaterThan(0.59);
  });
});

describe('/debug', () => {
  test('an admin changes the level of the log', async () => {
    const api = await trafficServer();
    const set = (level, as = api) => as.request('PUT', '/debug/flags/v', level);
    expect((await set('3', api.as({}))).status).toBe(403);
    expect((await set('loud')).status).toBe(400);
    expect((await api.get('/debug/flags/v')).status).toBe(406);
    expect(api.logs.join('')).not.toContain('"HTTP"');
    expect((await set('3')).text).toBe('successfully set klog.logging.verbosity to 3\n');
    await api.get(CONFIG_MAPS);
    expect(api.logs.at(-1)).toContain('"HTTP" verb="LIST"');
  });

  test('a profile has the functions that ran, and only one is taken at a time', async () => {
    const api = await trafficServer();
    const path = '/debug/pprof/profile?seconds=';
    const answers = Promise.all([api.get(`${path}1`), api.get(`${path}1`)]);
    function keepBusy() {
      for (const until = performance.now() + 30; performance.now() < until; );
    }
    const timer = setInterval(keepBusy, 40);
    const [taken, refused] = (await answers.finally(() => clearInterval(timer))).sort((a, b) => a.status - b.status);
    expect([taken.status, refused.status]).toEqual([200, 500]);
    expect(gunzipSync(taken.bytes).toString()).toContain('keepBusy');
    expect((await api.get(`${path}301`)).status).toBe(400);
  });

  test('--profiling=false turns both off', async () => {
    const api = await trafficServer(['--profiling=false']);
    for (const path of ['/debug/flags/v', '/debug/pprof/profile']) expect((await api.get(path)).status).toBe(404);
  });
});

describe('/metrics', () => {
  test('tells which gates are open', async () => {
    const api = await trafficServer();
    const gate = (name, stage) => metric(api, 'kubernetes_feature_enabled', { name, stage });
    expect([await gate('WatchList', 'BETA'), await gate('MutatingAdmissionPolicy', 'BETA')]).toEqual([1, 0]);
  });

  test("counts requests under upstream's labels", async () => {
    const api = await trafficServer();
    await createConfigMap(api);
    await createConfigMap(api, '?dryRun=All');
    await api.patch(`${CONFIG_MAPS}/a?fieldManager=test`, { apiVersion: 'v1', kind: 'ConfigMap' }, 'apply');
    await api.get('/apis/apps/v1/deployments');
    await api.get('/apis/apps/v1/namespaces/default/deployments/absent/scale');
    await api.get('/readyz');
    for (const labels of [
      { verb: 'POST', component: 'apiserver', group: '', version: 'v1', scope: 'resource', dry_run: '', code: 201 },
      { verb: 'POST', resource: 'configmaps', dry_run: 'All' },
      { verb: 'APPLY', resource: 'configmaps' },
      { verb: 'LIST', group: 'apps', scope: 'cluster', code: 200 },
      { verb: 'GET', resource: 'deployments', subresource: 'scale', code: 404 },
      { verb: 'GET', component: '', resource: '', subresource: '/readyz' },
    ])
      expect(await metric(api, TOTAL, labels), JSON.stringify(labels)).toBe(1);
  });

  test('follows watches, objects and certificates', async () => {
    const api = await trafficServer();
    const watch = await api.watch(CONFIG_MAPS);
    const labels = { verb: 'WATCH', resource: 'configmaps', scope: 'namespace' };
    expect(await metric(api, 'apiserver_longrunning_requests', labels)).toBe(1);
    watch.close();
    await expect.poll(() => metric(api, TOTAL, labels)).toBe(1);
    expect(await metric(api, 'apiserver_longrunning_requests', labels)).toBe(0);
    expect(await metric(api, 'apiserver_storage_objects', { resource: 'namespaces' })).toBe(4);
    expect(await metric(api, 'apiserver_client_certificate_expiration_seconds_count')).toBeGreaterThan(4);
    expect((await api.get('/metrics/slis')).text).toContain('kubernetes_healthcheck{name="ping",type="readyz"} 1\n');
  });

  test('takes no label from what a client made up', async () => {
    const api = await trafficServer();
    for (const path of [
      '/bogus',
      '/healthz/bogus',
      '/apis/bogus/v1/things',
      '/api/bogus/pods',
      '/api/v1/bogus',
      '/api/v1/namespaces/bogus/pods/bogus/bogus',
      `${CONFIG_MAPS}?dryRun=bogus`,
    ])
      for (const method of ['GET', 'POST', 'BOGUS'])
        for (const client of [api, api.as({})]) await client.request(method, path);
    expect(await metric(api, TOTAL)).toBe(42);
    expect((await api.get('/metrics')).text).not.toMatch(/bogus/i);
  });

  test('needs a permission, and leaves out what is disabled', async () => {
    const api = await trafficServer([`--disabled-metrics=${TOTAL},process_open_fds`]);
    expect((await (await api.asUser('ann')).get('/metrics')).status).toBe(403);
    const { text } = await api.get('/metrics');
    expect(text).toContain('\nprocess_cpu_seconds_total ');
    expect(text).not.toMatch(/apiserver_request_total|process_open_fds|^go_/m);
  });

  test.skipIf(lacksPrometheus())('is scraped by Prometheus', async () => {
    const api = await trafficServer();
    await createConfigMap(api);
    const query = await startPrometheus(api);
    await expect.poll(() => query('up{job="apiserver"}'), { timeout: 25_000, interval: 250 }).toEqual([1]);
    expect(await query(`${TOTAL}{verb="POST",resource="configmaps"}`)).toEqual([1]);
    expect(await query('kubernetes_build_info{major="1"}')).toEqual([1]);
    expect(await query('nodejs_heap_size_used_bytes > 0')).toHaveLength(1);
  });
});
