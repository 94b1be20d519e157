import { setTimeout as sleep } from 'node:timers/promises';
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
      /\] Trace\[\d+\]: "Create" .*,resource:configmaps,.*,verb:POST \(\d\d-\w{3}-\d{4} [\d:.]+\) \(total time: \d+ms\):$/,
    );
    expect(lines).toContainEqual(
      expect.stringMatching(/^Trace\[\d+\]: ---"Call mutating webhook hook0.example.com" \d{3,}ms \([\d:.]+\)$/),
    );
    expect(lines.at(-1)).toMatch(/^Trace\[\d+\]: \[[\d.]+m?s\] \[[\d.]+m?s\] END$/);

    const sum = (name) => metric(api, `${name}_duration_seconds_sum`, { verb: 'POST', resource: 'configmaps' });
    expect((await sum('apiserver_request')) - (await sum('apiserver_request_sli'))).toBeGreaterThan(0.59);
  });
});

describe('/metrics', () => {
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
