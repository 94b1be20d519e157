// A real cluster's software, on simulated nodes. KEELSON_MANIFESTS is a folder of it, rendered, as `NAME.yaml.gz`.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { cluster } from '../support/cluster.ts';

const folder = process.env.KEELSON_MANIFESTS;

const isDone = ({ kind, spec, status }) =>
  kind === 'Job'
    ? status.succeeded === 1
    : kind === 'DaemonSet'
      ? status.desiredNumberScheduled === 3 && status.numberAvailable === 3
      : (status.availableReplicas ?? 0) === spec.replicas;

test.skipIf(!folder)(
  'it becomes ready, given the labels and the Secrets that its programs would bring',
  { timeout: 180_000 },
  async () => {
    const texts = readdirSync(folder)
      .filter((file) => file.endsWith('.yaml.gz') && !file.includes('invalid'))
      .map((file) => String(gunzipSync(readFileSync(join(folder, file)))));
    const namespaces = [...new Set(texts.join('\n').match(/(?<=^ {2}namespace: ).+/gm))].map((name) => ({
      apiVersion: 'v1',
      kind: 'Namespace',
      metadata: { name },
    }));
    // Nothing serves its webhooks.
    const c = await cluster({ manifests: [...namespaces, ...texts], expectedErrors: /webhook/i });
    async function all(...paths) {
      const lists = await Promise.all(paths.map((path) => c.api.must.get(path)));
      return lists.flatMap(({ kind, items }) => items.map((item) => ({ ...item, kind: kind.replace('List', '') })));
    }
    const workloads = () =>
      all('/apis/apps/v1/deployments', '/apis/apps/v1/statefulsets', '/apis/apps/v1/daemonsets', '/apis/batch/v1/jobs');
    const labels = Object.assign({}, ...(await workloads()).map(({ spec }) => spec.template.spec.nodeSelector));
    for (const name of await c.names('nodes')) await c.patch(`nodes/${name}`, { metadata: { labels } });

    // Hook Jobs and cert-manager would make these, if their containers ran.
    async function unready() {
      for (const {
        metadata: { namespace },
        spec,
      } of await all('/api/v1/pods?fieldSelector=status.phase=Pending')) {
        for (const { secretName: name, items = [] } of spec.volumes.flatMap(({ secret }) =>
          secret && !secret.optional ? secret : [],
        )) {
          const secret = { metadata: { name }, data: Object.fromEntries(items.map(({ key }) => [key, ''])) };
          await c.api.post(`/api/v1/namespaces/${namespace}/secrets`, secret);
        }
      }
      return (await workloads())
        .filter((each) => !isDone(each))
        .map(({ kind, metadata }) => `${kind} ${metadata.name}`);
    }
    await expect.poll(unready, { interval: 500, timeout: 20_000 }).toEqual([]);
    expect(await workloads()).not.toEqual([]);
  },
);
