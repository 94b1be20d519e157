// KEELSON_KUBE_APISERVER names a kube-apiserver of the current release. KEELSON_FAULT_SEEDS is how many seeds are run.
import { writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { KEELSON } from '../support/command.ts';
import { lacksEtcd, lacksEtcdTools, onEtcd, serverOn, startEtcd } from '../support/etcd.ts';
import { check, lacksChecker } from '../support/history/check.ts';
import { disturb, startCluster } from '../support/history/cluster.ts';
import { Recorder } from '../support/history/recorder.ts';
import { runWorkload, SMALL_RANGES } from '../support/history/workload.ts';
import { seeded } from '../support/property.ts';
import { severedLink } from '../support/severed-link.ts';

const SEEDS = Array.from({ length: Number(process.env.KEELSON_FAULT_SEEDS ?? 1) }, (_, index) => seeded().seed + index);

async function keepsItsPromises(programs, seed, { restores, hasProxy = false }) {
  const cluster = await startCluster(programs, SMALL_RANGES, hasProxy);
  const recorder = new Recorder();
  let restoredAt = Infinity;
  await runWorkload(cluster.servers, recorder, seed, async () => {
    restoredAt = await disturb(cluster, recorder, seed, { restores });
  });
  const { problems, counts } = await check(recorder, restoredAt);
  if (SEEDS.length > 1) console.log(`seed ${seed}: ${JSON.stringify(counts)}`);
  // The same seed may not fail again.
  const kept = join(tmpdir(), `keelson-history-${seed}-${process.pid}.json`);
  const logs = cluster.servers.map(({ log }) => log());
  if (problems.length > 0) writeFileSync(kept, JSON.stringify({ ...recorder, problems, restoredAt, logs }));
  expect(problems.slice(0, 5), `the history is in ${kept}`).toEqual([]);
  expect(Object.keys(counts).filter((name) => counts[name] === 0)).toEqual([]);
}

describe.skipIf(lacksEtcdTools || lacksChecker)('histories (skipped without etcd and go)', { timeout: 120_000 }, () => {
  test.for(SEEDS)('of two keelsons are right through faults and a restore, with seed %i', (seed) =>
    keepsItsPromises([KEELSON, KEELSON], seed, { restores: true, hasProxy: seed % 3 === 0 }),
  );

  // A kube-apiserver must be stopped for a restore.
  test.skipIf(!process.env.KEELSON_KUBE_APISERVER)('of keelson and a kube-apiserver are right through faults', () =>
    keepsItsPromises([KEELSON, process.env.KEELSON_KUBE_APISERVER], SEEDS[0], { restores: false }),
  );

  /** `client`, with a change to the path of each get and watch. */
  const altered = (client, change) => ({
    get: (path) => client.get(change(path)),
    watch: (path) => client.watch(change(path)),
  });

  test.each([
    ['no fault', {}, []],
    ['a read that does not wait for etcd', { staleRead: true }, [/^the history of a is not linearizable$/]],
    ['a page from a later revision', { freshPage: true }, [/^pages of \d+ have another/, /is no snapshot/]],
    ['a watch that resumes too late', { skippedEvent: true }, [/^a watch missed \d+$/]],
  ])('are judged rightly with %s', async (_, planted, expected) => {
    const etcd = await startEtcd();
    const link = await severedLink(etcd.urls[0]);
    const [one, two] = [await serverOn(onEtcd(etcd)), await serverOn(onEtcd({ urls: [link.url] }))];
    const recorder = new Recorder();
    for (const name of 'ab') await recorder.write(two, 'create', name);
    const watch = recorder.watchFrom(await recorder.list(() => two));

    link.stall();
    const first = await recorder.write(one, 'patch', 'a');
    if (!planted.staleRead) link.mend();
    await recorder.get(planted.staleRead ? altered(two, (path) => `${path}&resourceVersion=0`) : two, 'a');
    link.mend();

    const latest = Buffer.from('{"v":"meta.k8s.io/v1","rv":-1,"start":"a\\u0000"}').toString('base64url');
    let [pages, last] = [0, 0];
    await recorder.list(async () => {
      if (pages++ === 0) return one;
      last = await recorder.write(one, 'patch', 'b');
      return planted.freshPage ? altered(two, (path) => path.replace(/continue=[^&]*/, `continue=${latest}`)) : two;
    }, 1);

    const late = altered(two, (path) => path.replace(/resourceVersion=\d+/, `resourceVersion=${first}`));
    while (watch.reached < last)
      await recorder.resume(planted.skippedEvent ? late : two, watch, () => watch.reached >= last);
    const { problems } = await check(recorder);
    expect(problems).toEqual(
      expected.length > 0 ? expect.arrayContaining(expected.map((each) => expect.stringMatching(each))) : [],
    );
  });
});

describe.skipIf(lacksEtcd)('several servers on one etcd (skipped without an etcd on the PATH)', () => {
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
