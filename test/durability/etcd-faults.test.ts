import { once } from 'node:events';
import http2 from 'node:http2';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { compact, range, status } from '../../src/storage/etcd/protocol.ts';
import {
  freePorts,
  lacksEtcd,
  lacksEtcdTools,
  onEtcd,
  restartable,
  serverOn,
  soon,
  startEtcd,
  startProxy,
} from '../support/etcd.ts';
import { scratchFolder } from '../support/server.ts';
import { severedLink } from '../support/severed-link.ts';

const MAPS = '/api/v1/namespaces/default/configmaps';
const SERVICES = '/api/v1/namespaces/default/services';
const named = (name, rest = {}) => ({ metadata: { name }, ...rest });
const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 100 });
const versionOf = async (api) => (await api.must.get(MAPS)).metadata.resourceVersion;
const firstSince = async (api, version) => (await (await api.watch(`${MAPS}?resourceVersion=${version}`)).take(1))[0];

/** Passes gRPC on to `url`, unless `refusal(method)` gives a code and a message. */
async function refusing(url, refusal) {
  const far = http2.connect(url).on('error', () => {});
  const server = http2.createServer().on('stream', (near, headers) => {
    near.on('error', () => {});
    const head = { ':status': 200, 'content-type': 'application/grpc' };
    const [code, message] = refusal(headers[':path'].split('/').at(-1)) || [];
    if (code)
      return near.resume().respond({ ...head, 'grpc-status': code, 'grpc-message': message }, { endStream: true });
    let trailers = {};
    const keep = (received) => {
      if (received['grpc-status'])
        trailers = { 'grpc-status': received['grpc-status'], 'grpc-message': received['grpc-message'] };
    };
    const call = far
      .request(headers)
      .on('error', () => near.close())
      .on('response', keep)
      .on('trailers', keep);
    near.respond(head, { waitForTrailers: true });
    near
      .on('wantTrailers', () => near.sendTrailers(trailers))
      .on('close', () => call.close(http2.constants.NGHTTP2_CANCEL));
    near.pipe(call).pipe(near);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => far.destroy(void server.close()));
  return `http://127.0.0.1:${server.address().port}`;
}

describe.skipIf(lacksEtcd)('when etcd fails', () => {
  const QUICK = { readyTimeoutMs: 300, healthTimeoutMs: 300 };
  const isReady = async (api) => expect((await api.get('/readyz')).text).toBe('ok');

  test.each([
    ['is down', 1, [0], /ECONNREFUSED|connection/],
    ['has no leader', 3, [1, 2], /no leader|ECONNREFUSED|deadline/],
  ])('while it %s, requests time out and readyz says why, and afterwards all goes on', async (_, size, lost, why) => {
    const etcd = await startEtcd({ size });
    const api = await serverOn(onEtcd(etcd, QUICK));
    const { metadata } = await api.must.post(MAPS, named('before'));
    const watch = await api.watch(`${MAPS}?resourceVersion=${metadata.resourceVersion}`);
    for (const index of lost) await etcd.members[index].kill();

    const refused = await Promise.all([api.post(`${MAPS}?timeout=1s`, named('during')), api.get(`${MAPS}?timeout=1s`)]);
    expect(refused.map(({ body }) => [body.code, body.reason])).toEqual(Array(2).fill([504, 'Timeout']));
    expect((await api.get('/readyz')).text).toContain('[-]etcd-readiness failed');
    await eventually(async () => expect((await api.get('/readyz/etcd')).text).toMatch(why));
    expect((await api.must.get(`${MAPS}?resourceVersion=0`)).items).toHaveLength(1);

    for (const index of lost) etcd.members[index].start();
    await eventually(() => isReady(api));
    await api.must.post(MAPS, named('after'));
    expect(await watch.take(1)).toMatchObject([{ type: 'ADDED', object: named('after') }]);
  });

  test('a write whose answer is lost is not sent again', async () => {
    const etcd = await startEtcd();
    const link = await severedLink(etcd.urls[0]);
    const api = await serverOn(onEtcd({ urls: [link.url] }));
    await api.must.post(MAPS, { metadata: { name: 'a', finalizers: ['example.com/first'] } });
    link.severAfter('example.com/once');
    const append = [{ op: 'add', path: '/metadata/finalizers/-', value: 'example.com/once' }];
    expect((await api.patch(`${MAPS}/a`, append, 'json')).status).toBe(500);
    await eventually(async () =>
      expect((await api.must.get(`${MAPS}/a`)).metadata.finalizers).toEqual(['example.com/first', 'example.com/once']),
    );
  });

  test('after missing compacted changes, views are rebuilt and watches get 410', async () => {
    const etcd = await startEtcd();
    const link = await severedLink(etcd.urls[0]);
    const [direct, cutOff] = [await serverOn(onEtcd(etcd)), await serverOn(onEtcd({ urls: [link.url] }))];
    const BINDINGS = '/apis/rbac.authorization.k8s.io/v1/clusterrolebindings';
    await direct.must.post(
      BINDINGS,
      named('b', {
        roleRef: { kind: 'ClusterRole', name: 'cluster-admin' },
        subjects: [{ kind: 'User', name: 'ann' }],
      }),
    );
    const watch = await cutOff.watch(MAPS);
    const ann = await cutOff.asUser('ann');
    expect((await ann.get(MAPS)).status).toBe(200);

    link.sever();
    await direct.must.delete(`${BINDINGS}/b`);
    const { metadata } = await direct.must.post(MAPS, named('a'));
    await etcd.client.write(compact(Number(metadata.resourceVersion)), soon());
    link.mend();
    expect(await watch.take()).toMatchObject([{ type: 'ERROR', object: { code: 410 } }]);
    expect([(await ann.get(MAPS)).status, (await cutOff.must.get(MAPS)).items.length]).toEqual([403, 1]);
  });

  test('a compaction of what has all been read ends no watch', async () => {
    const etcd = await startEtcd();
    const link = await severedLink(etcd.urls[0]);
    const api = await serverOn(onEtcd({ urls: [link.url] }));
    const { metadata } = await api.must.post(MAPS, named('a'));
    const watch = await api.watch(`${MAPS}?resourceVersion=${metadata.resourceVersion}`);
    link.sever();
    await etcd.client.write(compact(Number(metadata.resourceVersion)), soon());
    link.mend();
    await api.must.post(MAPS, named('b'));
    expect(await watch.take(1)).toMatchObject([{ type: 'ADDED', object: named('b') }]);
  });

  test('a history that could not be fetched once is fetched the next time', { timeout: 60_000 }, async () => {
    const etcd = await startEtcd();
    const before = await serverOn(onEtcd(etcd));
    const version = await versionOf(before);
    await before.must.post(MAPS, named('a'));
    let isRefusing = false;
    const url = await refusing(etcd.urls[0], (method) => isRefusing && method === 'Watch' && [14, 'try again']);
    const api = await serverOn(onEtcd({ urls: [url] }));
    isRefusing = true;
    expect(await firstSince(api, version)).toMatchObject({ type: 'ERROR', object: { code: 410 } });
    isRefusing = false;
    expect(await firstSince(api, version)).toMatchObject({ type: 'ADDED', object: named('a') });
  });
});

describe.skipIf(lacksEtcdTools)('a full etcd', () => {
  test('refuses writes in its own words, and can be emptied, also through a server that starts then', async () => {
    const etcd = await startEtcd({ flags: ['--quota-backend-bytes=4000000'] });
    const first = await serverOn(onEtcd(etcd));
    await first.must.post(SERVICES, named('s', { spec: { type: 'NodePort', ports: [{ port: 80 }] } }));
    const fill = (index) => first.post(MAPS, named(`m${index}`, { data: { a: 'x'.repeat(500_000) } }));
    let answer = await fill(0);
    for (let index = 1; answer.status === 201; index++) answer = await fill(index);
    expect([answer.status, answer.body.message]).toEqual([500, 'etcdserver: mvcc: database space exceeded']);
    await eventually(async () => expect(await etcd.ctl('alarm', 'list')).toContain('NOSPACE'));

    const api = await serverOn({ ...onEtcd(etcd), compactionIntervalMs: 200 });
    for (const each of [first, api]) expect((await each.get('/readyz')).text).toBe('ok');
    await api.must.get(`${MAPS}/m0`);
    await api.must.delete(`${SERVICES}/s`);
    await api.must.delete(MAPS);
    const emptiedAt = await etcd.revision();
    await eventually(() =>
      expect(etcd.client.read(range({ key: 'x', revision: emptiedAt - 1 }), soon())).rejects.toThrow('compacted'),
    );
    await etcd.ctl('defrag');
    await etcd.ctl('alarm', 'disarm');
    await first.must.post(MAPS, named('again'));
  });
});

describe.skipIf(lacksEtcdTools)('a member that refuses', () => {
  test('because it is a learner is passed over', async () => {
    const etcd = await startEtcd();
    const [url, peer] = (await freePorts(2)).map((port) => `http://127.0.0.1:${port}`);
    await etcd.ctl('member', 'add', 'new', '--learner', `--peer-urls=${peer}`);
    restartable('etcd', [
      ...['--name=new', `--data-dir=${scratchFolder()}`, '--initial-cluster-state=existing'],
      ...[`--initial-cluster=m0=${etcd.peers[0]},new=${peer}`, `--initial-advertise-peer-urls=${peer}`],
      ...[`--listen-peer-urls=${peer}`, `--listen-client-urls=${url}`, `--advertise-client-urls=${url}`],
    ]);
    const learner = etcd.connect([url]);
    await learner.read(status(), soon()).finally(() => learner.close());
    await (await serverOn(onEtcd({ urls: [url, ...etcd.urls] }))).must.post(MAPS, named('a'));
  });

  test.each([9, 14])('a write as a learner, with code %i, has it sent to the next', async (code) => {
    const etcd = await startEtcd();
    let isLearner = false;
    const refusal = (method) => isLearner && method === 'Txn' && [code, 'etcdserver: rpc not supported for learner'];
    const api = await serverOn(onEtcd({ urls: [await refusing(etcd.urls[0], refusal), ...etcd.urls] }));
    isLearner = true;
    expect((await api.post(MAPS, named('a'))).status).toBe(201);
  });

  test('to give its status is used all the same', async () => {
    const etcd = await startEtcd();
    const url = await refusing(etcd.urls[0], (method) => method === 'Status' && [7, 'etcdserver: permission denied']);
    const api = await serverOn(onEtcd({ urls: [url] }));
    expect([(await api.post(MAPS, named('a'))).status, (await api.get('/readyz')).text]).toEqual([201, 'ok']);
  });
});

describe.skipIf(lacksEtcd)("behind etcd's proxy", () => {
  test.each([
    ['shows all keys', []],
    ['hides some keys', ['--namespace=/tenant']],
  ])('that %s, reads follow writes outside the prefix, and a watch resumes on a new server', async (_, flags) => {
    const etcd = await startEtcd();
    const proxy = await startProxy(etcd, flags);
    const api = await serverOn(onEtcd(proxy));
    const version = await versionOf(api);
    await api.must.post(MAPS, named('a'));
    for (const key of ['/other', 'zzz', '/registry']) {
      const { revision } = await etcd.put(key, 'moves the revision with no event');
      expect(Number(await versionOf(api))).toBeGreaterThanOrEqual(revision);
    }
    const later = await serverOn(onEtcd(proxy));
    expect(await firstSince(later, version)).toMatchObject({ type: 'ADDED', object: named('a') });
  });

  test('a read needs no write, so it is served while writes are refused', async () => {
    const etcd = await startEtcd();
    let isRefusing = false;
    const { urls } = await startProxy(etcd);
    const client = etcd.connect(urls);
    await etcd.revision(client).finally(() => client.close());
    const url = await refusing(urls[0], (method) => isRefusing && method === 'Txn' && [8, 'no']);
    const api = await serverOn(onEtcd({ urls: [url] }));
    isRefusing = true;
    const { revision } = await etcd.put('/other', '');
    expect(Number(await versionOf(api))).toBe(revision);
  });

  test('an etcd that is slow over every call is still followed', async () => {
    const etcd = await startEtcd();
    const link = await severedLink((await startProxy(etcd)).urls[0]);
    const [slow, other] = [await serverOn(onEtcd({ urls: [link.url] })), await serverOn(onEtcd(etcd))];
    link.delay(800);
    await other.must.post(MAPS, named('a'));
    await slow.must.patch(`${MAPS}/a`, { data: { a: 'b' } });
  });

  test('a history that is compacted gives 410', async () => {
    const etcd = await startEtcd();
    const proxy = await startProxy(etcd);
    const api = await serverOn(onEtcd(proxy));
    await api.must.post(MAPS, named('large', { data: { a: 'x'.repeat(1_000_000) } }));
    const version = await versionOf(api);
    for (let n = 0; n < 10; n++) await api.must.patch(`${MAPS}/large`, { data: { n: `${n}` } });
    await etcd.client.write(compact(await etcd.revision()), soon());
    for (const each of [api, await serverOn(onEtcd(proxy))])
      expect(await firstSince(each, version)).toMatchObject({ type: 'ERROR', object: { code: 410 } });
  });
});
