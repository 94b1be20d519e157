// KEELSON_OLDER_KUBE_APISERVER names a kube-apiserver from 1.28 to 1.32, and KEELSON_KUBE_APISERVER one of 1.34.
import { describe, expect, test } from 'vitest';
import { KEELSON } from '../support/command.ts';
import { lacksEtcd, startEtcd } from '../support/etcd.ts';
import { serverProcess } from '../support/server-process.ts';

const SERVICES = '/api/v1/namespaces/default/services';
const service = (clusterIP?) => ({ metadata: { generateName: 's' }, spec: { clusterIP, ports: [{ port: 80 }] } });
const SERVERS = {
  'keelson 1.28': [KEELSON, '--emulated-version=1.28'],
  'keelson 1.32': [KEELSON, '--emulated-version=1.32'],
  'keelson 1.33': [KEELSON, '--emulated-version=1.33'],
  'keelson 1.34': [KEELSON],
  'an older kube-apiserver': [process.env.KEELSON_OLDER_KUBE_APISERVER],
  'kube-apiserver 1.34': [process.env.KEELSON_KUBE_APISERVER],
};

describe.skipIf(lacksEtcd)('two releases on one etcd give out no cluster IP twice', { timeout: 120_000 }, () => {
  test.for([
    ['keelson 1.32', 'keelson 1.33'],
    ['keelson 1.33', 'keelson 1.32'],
    ['an older kube-apiserver', 'keelson 1.34'],
    ['kube-apiserver 1.34', 'keelson 1.28'],
  ])('%s, and then %s', async (names, { skip }) => {
    skip(!names.every((name) => SERVERS[name][0]), 'no such kube-apiserver is named');
    const { urls } = await startEtcd();
    const clients = [];
    for (const [program, ...flags] of names.map((name) => SERVERS[name])) {
      const common = [
        `--etcd-servers=${urls}`,
        '--service-cluster-ip-range=127.96.0.0/27',
        '--advertise-address=192.0.2.1',
      ];
      clients.push((await serverProcess(program, [...common, ...flags])).client());
    }
    const [first, second] = clients;

    for (let last = 2; last < 12; last++) {
      const answers = await Promise.all(clients.map((client) => client.post(SERVICES, service(`127.96.0.${last}`))));
      expect(answers.map(({ status }) => status).sort()).toEqual([201, 422]);
    }
    // What either server took and this one deletes is free at once, also for the other.
    for (const maker of clients) {
      const { metadata } = await maker.must.post(SERVICES, service('127.96.0.20'));
      for (const rival of clients) expect((await rival.post(SERVICES, service('127.96.0.20'))).status).toBe(422);
      await second.must.delete(`${SERVICES}/${metadata.name}`);
    }
    await Promise.all(Array.from({ length: 30 }, (_, index) => clients[index % 2].post(SERVICES, service())));
    while ((await second.post(SERVICES, service())).status === 201);
    const addresses = (await first.must.get(SERVICES)).items.map(({ spec }) => spec.clusterIP);
    expect([addresses.length, new Set(addresses).size]).toEqual([30, 30]);
  });
});
