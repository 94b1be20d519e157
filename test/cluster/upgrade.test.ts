import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { RELEASES } from '../../src/releases/catalog.ts';
import { lacksEtcd, onEtcd, startEtcd } from '../support/etcd.ts';
import { startTestServer } from '../support/server.ts';

const [MAPS, SERVICES] = ['configmaps', 'services'].map((resource) => `/api/v1/namespaces/default/${resource}`);

async function serverAs(release, etcd) {
  const change = (options) => ({ ...options, release, storage: onEtcd(etcd) });
  // So small that servers often want the same address.
  const api = await startTestServer({ flags: ['--service-cluster-ip-range=127.96.0.0/26'], change });
  onTestFinished(() => api.stop());
  return api;
}

test.skipIf(lacksEtcd)('a server does not join one that is two releases away', async () => {
  const etcd = await startEtcd();
  const first = await serverAs('1.31', etcd);
  for (const release of ['1.29', '1.33'])
    await expect(serverAs(release, etcd)).rejects.toThrow('a server of release 1.31 is using this etcd');
  await first.stop();
  expect((await (await serverAs('1.33', etcd)).must.get('/version')).minor).toBe('33');
});

test.skipIf(lacksEtcd)('what a kubelet reports to the later server does not stop a restart beside it', async () => {
  const etcd = await startEtcd();
  const later = await serverAs('1.37', etcd);
  await later.must.post('/api/v1/nodes', {
    metadata: { name: 'a' },
    status: { nodeInfo: { runningInUserNamespace: true } },
  });
  await (await serverAs('1.36', etcd)).stop();
  await later.stop();
  await expect(serverAs('1.36', etcd)).rejects.toThrow('nodes/a would lose "status.nodeInfo.runningInUserNamespace"');
});

test.skipIf(lacksEtcd)('two servers pass through every release, under writes', { timeout: 240_000 }, async () => {
  const etcd = await startEtcd();
  const servers = [await serverAs(RELEASES[0], etcd), await serverAs(RELEASES[0], etcd)];
  // As behind a load balancer, a server gets no more requests before it is stopped. Any that fails is a fault.
  const serving = new Set(servers);
  const pending = new Set();
  let turn = 0;
  function call(method, ...rest) {
    const answer = [...serving][turn++ % serving.size].must[method](...rest).finally(() => pending.delete(answer));
    pending.add(answer);
    return answer;
  }

  const [written, addresses] = [[], new Map()];
  let isOver = false;
  async function write() {
    const held = [];
    for (; !isOver; await sleep(20)) {
      written.push((await call('post', MAPS, { metadata: { generateName: 'm-' } })).metadata.name);
      const { metadata, spec } = await call('post', SERVICES, {
        metadata: { generateName: 's-' },
        spec: { ports: [{ port: 80 }] },
      });
      expect(addresses.get(spec.clusterIP), spec.clusterIP).toBeUndefined();
      addresses.set(spec.clusterIP, metadata.name);
      if (held.push(spec.clusterIP) <= 8) continue;
      const name = addresses.get(held[0]);
      addresses.delete(held.shift());
      await call('delete', `${SERVICES}/${name}`);
    }
  }

  async function upgrade() {
    for (const release of RELEASES.slice(1)) {
      for (const index of servers.keys()) {
        serving.delete(servers[index]);
        await Promise.allSettled(pending);
        await servers[index].stop();
        servers[index] = await serverAs(release, etcd);
        serving.add(servers[index]);
        for (const before = written.length; written.length < before + 30 && !isOver; ) await sleep(20);
      }
    }
  }
  const end = () => {
    isOver = true;
  };
  await Promise.all([write(), write(), write(), upgrade()].map((each) => each.finally(end)));

  for (const api of servers) {
    expect(`1.${(await api.must.get('/version')).minor}`).toBe(RELEASES.at(-1));
    expect((await api.must.get(MAPS)).items.map(({ metadata }) => metadata.name)).toEqual(written.toSorted());
    const { items } = await api.must.get(`${SERVICES}?fieldSelector=metadata.name!=kubernetes`);
    expect(new Map(items.map(({ metadata, spec }) => [spec.clusterIP, metadata.name]))).toEqual(addresses);
  }
});
