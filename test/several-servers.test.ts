// KEELSON_KUBE_APISERVER names a kube-apiserver of the current release. KEELSON_FAULT_ROUNDS makes a run longer.
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test, vi } from 'vitest';
import { KEELSON } from './support/command.ts';
import { lacksEtcd, onEtcd, serverOn, startEtcd } from './support/etcd.ts';
import { History } from './support/history.ts';
import { serverProcess } from './support/server-process.ts';

const ROUNDS = Number(process.env.KEELSON_FAULT_ROUNDS ?? 1);
const SMALL_RANGES = ['--service-cluster-ip-range=127.96.0.0/28', '--service-node-port-range=30000-30011'];

async function disturb(servers, members) {
  for (let round = 0; round < ROUNDS; round++) {
    const [first, second] = round % 2 ? servers.toReversed() : servers;
    for (const [victim, pausedMs] of [
      [members[round % 3]],
      [first],
      [members[(round + 1) % 3], 3500],
      [second, 1000],
    ]) {
      await sleep(1000);
      await (pausedMs ? victim.pause() : victim.kill());
      await sleep(pausedMs ?? 700);
      pausedMs ? victim.resume() : victim.start();
      await victim.ready?.();
    }
  }
  await sleep(1000);
}

describe.skipIf(lacksEtcd)('several servers on one etcd (skipped without an etcd on the PATH)', () => {
  test.for([
    ['another keelson', KEELSON],
    ['a kube-apiserver', process.env.KEELSON_KUBE_APISERVER],
  ])(
    'keelson and %s keep their promises while servers and members are killed and paused',
    { timeout: 120_000 * ROUNDS },
    async ([name, other], { skip }) => {
      if (!other) skip('KEELSON_KUBE_APISERVER is not set');
      const { urls, members } = await startEtcd({ size: 3 });
      const start = (program, index) =>
        serverProcess(program, [
          `--etcd-servers=${[...urls.slice(index), ...urls.slice(0, index)]}`,
          `--advertise-address=192.0.2.${index + 1}`,
          ...SMALL_RANGES,
        ]);
      const servers = await Promise.all([KEELSON, other].map(start));
      const history = new History(servers);
      await history.run(() => disturb(servers, members));
      if (ROUNDS > 1) console.log(name, history.counts);
      expect(history.violations.slice(0, 5)).toEqual([]);
      expect(Math.min(...Object.values(history.counts))).toBeGreaterThan(0);
    },
  );

  test('each server adds itself to the kubernetes Endpoints, and removes itself', async () => {
    const etcd = await startEtcd();
    const [one, two] = await Promise.all(
      ['192.0.2.1', '192.0.2.2'].map((address) => serverOn(onEtcd(etcd), { address })),
    );
    const addresses = async () =>
      (await one.must.get('/api/v1/namespaces/default/endpoints/kubernetes')).subsets[0].addresses.map(({ ip }) => ip);
    await vi.waitFor(async () => expect(await addresses()).toEqual(['192.0.2.1', '192.0.2.2']), 15_000);
    await two.stop();
    expect(await addresses()).toEqual(['192.0.2.1']);
  });
});
