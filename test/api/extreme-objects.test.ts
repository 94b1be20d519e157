// Whatever a write accepts can be read, listed, watched and deleted, on either store.
import { describe, expect, test } from 'vitest';
import { BLOBS, blob, defineBlobs } from '../support/custom-kind.ts';
import { lacksEtcd, onEtcd, serverOn, startEtcd } from '../support/etcd.ts';
import { trafficServer } from '../support/traffic.ts';

const REVISIONS = '/apis/apps/v1/namespaces/default/controllerrevisions';
const TABLE = 'application/json;as=Table;g=meta.k8s.io;v=v1';
const PROTOBUF = 'application/vnd.kubernetes.protobuf';
const HELD = { finalizers: ['example.com/hold'] };

// An integer past 2^53 takes the slower parser, which counts depth by itself.
const nested = (depth) => `${'{"a":'.repeat(depth)}9007199254740993${'}'.repeat(depth)}`;
const long = (length) => `{"a":"${'x'.repeat(length)}"}`;
const around = (object) => (json) => JSON.stringify(object).replace('"HERE"', json);
const custom = around(blob('edge', 'HERE', HELD));
const builtIn = around({ metadata: { name: 'edge', ...HELD }, revision: 1, data: 'HERE' });

/** Stores the object of the largest size between `taken` and `refused` that is accepted. */
async function storeLargest(api, path, make, [taken, refused]) {
  while (refused - taken > 1) {
    const size = (taken + refused) >> 1;
    const { status } = await api.post(path, make(size));
    expect([201, 400, 413]).toContain(status);
    if (status === 201) await release(api, path);
    [taken, refused] = status === 201 ? [size, refused] : [taken, size];
  }
  expect((await api.post(path, make(taken + 100))).status).toBeGreaterThanOrEqual(400);
  await api.must.post(path, make(taken));
}

const RELEASES = {
  merge: { metadata: { finalizers: null } },
  json: [{ op: 'remove', path: '/metadata/finalizers' }],
};

async function release(api, path, type = 'merge') {
  expect((await api.must.delete(`${path}/edge`)).metadata.deletionTimestamp).toBeDefined();
  await api.must.patch(`${path}/edge`, RELEASES[type], type);
  expect((await api.get(`${path}/edge`)).status).toBe(404);
}

const STORES = {
  async embedded() {
    const api = await trafficServer();
    return { writer: api, reader: async () => api };
  },
  async etcd() {
    const storage = onEtcd(await startEtcd());
    return { writer: await serverOn(storage), reader: () => serverOn(storage) };
  },
};

describe.each(Object.keys(STORES))('on the %s store', (store) => {
  const sizes = [1.5 * 2 ** 20 - 8192, 1.5 * 2 ** 20];
  test.skipIf(store === 'etcd' && lacksEtcd).each([
    ['deepest custom', BLOBS, (size) => custom(nested(size)), [990, 1006]],
    ['deepest built-in', REVISIONS, (size) => builtIn(nested(size)), [990, 1006]],
    ['largest custom', BLOBS, (size) => custom(long(size)), sizes],
    ['largest built-in', REVISIONS, (size) => builtIn(long(size)), sizes],
  ])('the %s object is served in every form, and deleted', { timeout: 120_000 }, async (_, path, make, range) => {
    const { writer, reader } = await STORES[store]();
    await defineBlobs(writer);
    await storeLargest(writer, path, make, range);
    const api = await reader();
    const binary = path === BLOBS ? [] : [PROTOBUF];
    for (const accept of ['application/json', 'application/yaml', TABLE, ...binary])
      for (const url of [path, `${path}/edge`, `${path}?pretty=true&includeObject=Object`]) {
        const { status, text } = await api.get(url, { accept });
        expect([accept, url, status, text.includes('example.com/hold')]).toEqual([accept, url, 200, true]);
      }
    for (const accept of ['application/json', TABLE]) {
      const watch = await api.watch(path, { accept });
      expect((await watch.take(1))[0].type).toBe('ADDED');
      watch.close();
    }
    await release(api, path, 'json');
  });
});
