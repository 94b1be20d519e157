import { once } from 'node:events';
import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test, vi } from 'vitest';
import { Keys } from '../../src/storage/etcd/keys.ts';
import { fillKine } from '../../src/storage/etcd/kine/fill-kine.ts';
import { put, range, writeOne } from '../../src/storage/etcd/protocol.ts';
import { run } from '../support/command.ts';
import { onEtcd, serverOn, soon } from '../support/etcd.ts';
import { lacksKine, startKine } from '../support/kine.ts';
import { scratchFolder } from '../support/server.ts';

const IN_DEFAULT = '/api/v1/namespaces/default';
const [MAPS, SERVICES, QUOTAS] = ['configmaps', 'services', 'resourcequotas'].map((each) => `${IN_DEFAULT}/${each}`);
const ADDRESSES = '/apis/networking.k8s.io/v1/ipaddresses';
const named = (name, rest = {}) => ({ metadata: { name }, ...rest });
const service = (name, nodePort = undefined) =>
  named(name, { spec: { type: 'NodePort', ports: [{ port: 80, nodePort }] } });
const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 100 });
const times = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));
const namesIn = async (api, path) => (await api.must.get(path)).items.map(({ metadata }) => metadata.name);
const revisionOf = ({ metadata }) => Number(metadata.resourceVersion);

describe.skipIf(lacksKine).each(['sqlite', 'postgres'])('on kine with %s (skipped without both)', (database) => {
  async function twoServers(flags = []) {
    const kine = await startKine(database);
    return [await serverOn(onEtcd(kine), { flags }), await serverOn(onEtcd(kine.second), { flags })];
  }

  test.each([
    ['IPAddresses', []],
    ['a bitmap', ['--emulated-version=1.31']],
  ])('two servers give no address or port twice, and lose none to a race, with %s', async (_, more) => {
    const servers = await twoServers([
      ...['--service-cluster-ip-range=127.96.0.0/28', '--service-node-port-range=30000-30012'],
      ...more,
    ]);
    for (let round = 0; round < 3; round++) {
      // Both allocate for each name, and one must give back what it took.
      for (let index = 0; index < 12; index++) {
        const answers = await Promise.all(servers.map((api) => api.post(SERVICES, service(`s${index}`))));
        expect(answers.map(({ status }) => status).sort()).toEqual([201, 409]);
      }
      const last = await times(4, (index) => servers[index % 2].post(SERVICES, service(`last${index}`)));
      expect(last.filter(({ status }) => status === 201)).toHaveLength(1);
      const held = (await servers[0].must.get(SERVICES)).items.filter(({ spec }) => spec.type === 'NodePort');
      expect(new Set(held.map(({ spec }) => spec.clusterIP)).size).toBe(13);
      expect(new Set(held.map(({ spec }) => spec.ports[0].nodePort)).size).toBe(13);
      await times(13, (index) => servers[index % 2].must.delete(`${SERVICES}/${held[index].metadata.name}`));
    }
  });

  test('a Service takes before it is stored, and gives back after', async () => {
    const [api] = await twoServers();
    const made = await api.must.post(SERVICES, service('web', 30001));
    const address = await api.must.get(`${ADDRESSES}/${made.spec.clusterIP}`);
    expect(revisionOf(address)).toBeLessThan(revisionOf(made));

    await api.must.put(`${SERVICES}/web`, { ...made, spec: { ...made.spec, ports: [{ port: 80, nodePort: 30002 }] } });
    expect((await api.post(SERVICES, service('same', 30002))).status).toBe(422);
    await api.must.post(SERVICES, service('other', 30001));

    const from = revisionOf(await api.must.post(`${IN_DEFAULT}/endpoints`, named('web')));
    const gone = await api.must.delete(`${SERVICES}/web`);
    for (const path of [ADDRESSES, `${IN_DEFAULT}/endpoints`]) {
      const [event] = await (await api.watch(`${path}?resourceVersion=${from}`)).take(1);
      expect([event.type, revisionOf(event.object) > revisionOf(gone)]).toEqual(['DELETED', true]);
    }
  });

  test('two servers keep within a quota', async () => {
    const servers = await twoServers();
    const hard = { configmaps: '10' };
    const quota = await servers[0].must.post(QUOTAS, named('q', { spec: { hard } }));
    await servers[0].must.put(`${QUOTAS}/q/status`, { ...quota, status: { hard, used: { configmaps: '0' } } });
    const answers = await times(30, (index) => servers[index % 2].post(MAPS, named(`m${index}`)));
    expect(answers.filter(({ status }) => status === 201)).toHaveLength(10);
    expect((await servers[1].must.get(`${QUOTAS}/q`)).status.used).toEqual(hard);
  });

  test('a name that is used again gets the version that watchers see, whatever kine answers', async () => {
    const servers = await twoServers();
    const watch = await servers[1].watch(`${MAPS}?resourceVersion=${revisionOf(await servers[0].must.get(MAPS))}`);
    const answered = [];
    await times(8, async (lane) => {
      for (let round = 0; round < 25; round++) {
        answered.push(await servers[lane % 2].must.post(MAPS, named(`m${lane}`)));
        await servers[(lane + 1) % 2].must.delete(`${MAPS}/m${lane}`);
      }
    });
    const added = (await watch.take(400)).flatMap(({ type, object }) => (type === 'ADDED' ? object : []));
    expect(answered.sort((a, b) => revisionOf(a) - revisionOf(b))).toEqual(added);
  });

  test('history is compacted, Events expire, and a watch outlives a restart of kine', async () => {
    const kine = await startKine(database, ['--compact-min-retain=0']);
    const api = await serverOn({ ...onEtcd(kine), compactionIntervalMs: 300 }, { flags: ['--event-ttl=1s'] });
    const revision = revisionOf(await api.must.post(MAPS, named('a')));
    const watch = await api.watch(`${MAPS}?resourceVersion=${revision}`);
    await api.must.post(`${IN_DEFAULT}/events`, named('e', { involvedObject: { namespace: 'default' } }));
    await eventually(() =>
      expect(kine.client.read(range({ key: 'any', revision }), soon())).rejects.toThrow('compacted'),
    );
    await eventually(async () => expect(await namesIn(api, `${IN_DEFAULT}/events`)).toEqual([]));
    await kine.kill();
    kine.start();
    await eventually(() => api.must.patch(`${MAPS}/a`, { data: { a: 'b' } }));
    expect(await watch.take(1)).toMatchObject([{ type: 'MODIFIED' }]);
  });
});

describe.skipIf(lacksKine)('on kine (skipped without it and PostgreSQL)', () => {
  test('a server that starts while PostgreSQL commits out of order misses nothing', async () => {
    const kine = await startKine('postgres');
    const value = (name) => JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name } });
    const psql = kine.psql();
    psql.stdin.write(`BEGIN; INSERT INTO kine (name, created, deleted, create_revision, prev_revision, lease, value)
      VALUES ('/registry/configmaps/default/slow', 1, 0, 0, 0, 0, '${value('slow')}') RETURNING id;\n`);
    await once(psql.stdout, 'data');
    const key = '/registry/configmaps/default/fast';
    await kine.client.write(writeOne(key, 0, put(key, value('fast'))), soon());
    const [api] = await Promise.all([serverOn(onEtcd(kine)), sleep(400).then(() => psql.stdin.end('COMMIT;\n'))]);
    expect(await namesIn(api, MAPS)).toEqual(['fast', 'slow']);
  });

  test('a restored database is read anew, and no version is given out again', async () => {
    const kine = await startKine('sqlite');
    const [live, copy] = [join(kine.folder, 'sqlite'), join(kine.folder, 'copy')];
    const api = await serverOn(onEtcd(kine));
    await api.must.post(MAPS, named('kept'));
    await kine.kill();
    cpSync(live, copy, { recursive: true });
    kine.start();
    const lost = await eventually(() => api.must.post(MAPS, { metadata: { generateName: 'lost' } }));
    const watch = await api.watch(`${MAPS}?resourceVersion=${revisionOf(lost)}`);
    await kine.kill();
    rmSync(live, { recursive: true });
    cpSync(copy, live, { recursive: true });
    kine.start();
    expect(await watch.take(1)).toMatchObject([{ object: { code: 410 } }]);
    expect(await namesIn(api, MAPS)).toEqual(['kept']);
    expect(revisionOf(await api.must.post(MAPS, named('next')))).toBeGreaterThan(revisionOf(lost));
  });

  test('keelson migrate moves a folder to it and back, and refuses one that holds data', async () => {
    const [kine, root] = [await startKine('sqlite'), scratchFolder()];
    const migrate = (to, name) =>
      run('migrate', `--to=${to}`, `--data-dir=${root}/${name}`, `--etcd-servers=${kine.urls}`);
    const first = await serverOn({ dataDir: `${root}/a` });
    await first.must.post(SERVICES, service('web', 30001));
    await first.must.post(`${IN_DEFAULT}/events`, named('e', { involvedObject: { namespace: 'default' } }));
    await first.stop();
    expect(migrate('data-dir', 'empty').stderr).toContain('holds nothing');
    expect(migrate('etcd', 'a').status).toBe(0);
    expect(migrate('etcd', 'a').stderr).toContain('already holds data');
    expect(migrate('data-dir', 'b')).toMatchObject({ status: 0, stderr: expect.not.stringContaining('health') });
    for (const storage of [onEtcd(kine), { dataDir: `${root}/b` }]) {
      const api = await serverOn(storage);
      expect(await namesIn(api, `${IN_DEFAULT}/events`)).toEqual(['e']);
      expect((await api.post(SERVICES, service('same', 30001))).text).toContain('already allocated');
    }
  });

  test("an interrupted migration is replaced, unless it has come to hold another's data", async () => {
    const { client } = await startKine('sqlite');
    client.isKine = true;
    function* values(count, isCutShort) {
      for (let index = 0; index < count; index++)
        yield { path: `/registry/things/${index}`, value: Buffer.from(`of ${count}`), expiresAt: 0 };
      if (isCutShort) throw new Error('cut short');
    }
    const fill = (...how) => fillKine(client, new Keys('registry'), values(...how), -1000, () => {});
    const theirs = '/registry/things/theirs';
    await expect(fill(150, true)).rejects.toThrow('cut short');
    await expect(fill(120, true)).rejects.toThrow('cut short');
    const { pairs } = await client.read(range({ key: '/registry/things/', end: '/registry/things0' }), soon());
    expect(pairs.map(({ value }) => String(value))).toEqual(Array(100).fill('of 120'));
    await client.write(writeOne(theirs, 0, put(theirs, '')), soon());
    await expect(fill(3, false)).rejects.toThrow('already holds data');
  });
});
