import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { range } from '../../src/storage/etcd/protocol.ts';
import { DEFINITIONS, definitionOf } from '../support/definition.ts';
import { freePorts, lacksEtcd, onEtcd, serverOn, soon, startEtcd } from '../support/etcd.ts';
import { pki, scratchFolder } from '../support/server.ts';
import { severedLink } from '../support/severed-link.ts';

const MAPS = '/api/v1/namespaces/default/configmaps';
const EVENTS = '/api/v1/namespaces/default/events';
const named = (name, rest = {}) => ({ metadata: { name }, ...rest });
const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 100 });

const widgets = definitionOf('Widget', {
  schema: { 'x-kubernetes-preserve-unknown-fields': true },
  versions: ['v1', 'v2'].map((name) => ({
    name,
    additionalPrinterColumns: [{ name, type: 'string', jsonPath: '.size' }],
  })),
});

describe.skipIf(lacksEtcd)('on etcd (skipped without an etcd on the PATH)', () => {
  test("objects have kube-apiserver's keys and encodings, and read the same through another server", async () => {
    const etcd = await startEtcd();
    const [one, two] = await Promise.all([serverOn(onEtcd(etcd)), serverOn(onEtcd(etcd))]);
    const cases = [
      ['/api/v1/nodes', named('n'), 'minions/n', /^k8s\0.*v1.*Node/s],
      [
        '/apis/storage.k8s.io/v1/volumeattributesclasses',
        named('v', { driverName: 'd', parameters: { a: 'b' } }),
        'volumeattributesclasses/v',
        /^k8s\0.*v1beta1/s,
      ],
      [
        DEFINITIONS,
        widgets,
        'apiextensions.k8s.io/customresourcedefinitions/widgets.example.com',
        /^\{"apiVersion":"apiextensions.k8s.io\/v1beta1".*"validation".*"JSONPath"/,
      ],
      [
        '/apis/example.com/v2/widgets',
        named('w', { apiVersion: 'example.com/v2', kind: 'Widget' }),
        'example.com/widgets/w',
        /^\{"apiVersion":"example.com\/v1".*\n$/,
      ],
    ];
    for (const [path, object, key, stored] of cases) {
      await eventually(() => one.must.post(path, object));
      const own = `${path}/${object.metadata.name}`;
      await eventually(async () => expect((await two.get(own)).text).toBe((await one.get(own)).text));
      expect(String((await etcd.get(`/registry/${key}`)).value)).toMatch(stored);
    }
  });

  test('what one server has answered holds at once on another, however far its watch lags', async () => {
    const etcd = await startEtcd();
    const link = await severedLink(etcd.urls[0]);
    const [one, two] = [await serverOn(onEtcd(etcd)), await serverOn(onEtcd({ urls: [link.url] }))];
    link.delay(30);
    await one.must.post('/api/v1/namespaces', named('new'));
    await two.must.post('/api/v1/namespaces/new/configmaps', named('a'));
    const made = await one.must.post(MAPS, named('a'));
    const changed = await two.must.put(`${MAPS}/a`, { ...made, data: { a: '1' } });
    await one.must.patch(`${MAPS}/a`, { data: { a: '2' } });
    // To a server that had not seen the patch, this would be a no-op.
    expect((await two.put(`${MAPS}/a`, changed)).status).toBe(409);
    await one.must.post('/api/v1/namespaces/new/serviceaccounts', named('robot'));
    const { status } = await one.must.post('/api/v1/namespaces/new/serviceaccounts/robot/token', { spec: {} });
    expect((await two.as({ token: status.token }).get('/api')).status).toBe(200);
    await one.must.delete(`${MAPS}/a`);
    expect((await two.must.get(MAPS)).items).toEqual([]);
    await etcd.put('outside/the/prefix', 'moves the revision with no event');
    expect((await two.get(MAPS)).status).toBe(200);
  });

  test('a value that cannot be read fails only what asks for it, and unknown keys are left alone', async () => {
    const etcd = await startEtcd();
    await etcd.put('/registry/configmaps/kube-public/bad', 'garbage');
    await etcd.put('/registry/unheard-of/x', 'kept');
    const api = await serverOn(onEtcd(etcd));
    const { status, body } = await api.get('/api/v1/namespaces/kube-public/configmaps/bad');
    expect([status, body.message]).toEqual([500, expect.stringContaining('/registry/configmaps/kube-public/bad')]);
    await api.must.post(MAPS, named('good'));
    expect((await api.must.get(MAPS)).items).toHaveLength(1);
    expect(String((await etcd.get('/registry/unheard-of/x')).value)).toBe('kept');
  });

  test('writing an object as it is changes nothing, unless it would be stored otherwise', async () => {
    const etcd = await startEtcd();
    const made = await (await serverOn(onEtcd(etcd, { media: 'json' }))).must.post(MAPS, named('a'));
    const api = await serverOn(onEtcd(etcd));
    const moved = await api.must.put(`${MAPS}/a`, made);
    expect(moved.metadata.resourceVersion).not.toBe(made.metadata.resourceVersion);
    expect(await api.must.put(`${MAPS}/a`, moved)).toEqual(moved);
  });

  test('Events can be kept in another etcd, with its revisions and shared leases', async () => {
    const [main, other] = await Promise.all([startEtcd(), startEtcd()]);
    const api = await serverOn(onEtcd(main, { prefix: 'own', overrides: new Map([['/events', other.urls]]) }));
    const watch = await api.watch(`${EVENTS}?resourceVersion=${(await api.must.get(EVENTS)).metadata.resourceVersion}`);
    for (const name of ['a', 'b'])
      await api.must.post(EVENTS, named(name, { involvedObject: { namespace: 'default' } }));
    expect((await watch.take(2)).map(({ object }) => object.metadata.resourceVersion)).toEqual(['2', '3']);
    const [a, b] = [await other.get('/own/events/default/a'), await other.get('/own/events/default/b')];
    expect([a.lease !== 0n, b.lease, await main.get('/own/events/default/a')]).toEqual([true, a.lease, undefined]);
  });

  test('servers take turns to compact', async () => {
    const etcd = await startEtcd();
    await Promise.all([1, 2].map(() => serverOn({ ...onEtcd(etcd), compactionIntervalMs: 200 })));
    await eventually(() =>
      expect(etcd.client.read(range({ key: 'x', revision: 2 }), soon())).rejects.toThrow('compacted'),
    );
    expect(Number(String((await etcd.get('compact_rev_key')).value))).toBeGreaterThan(2);
  });

  test('TLS with a client certificate, and the next member when one is not there', async () => {
    const folder = scratchFolder();
    for (const name of ['ca.crt', 'apiserver.crt', 'apiserver.key']) writeFileSync(join(folder, name), pki.files[name]);
    const [ca, certificate, key] = ['ca.crt', 'admin.crt', 'admin.key'].map((name) => ({ text: pki.files[name] }));
    const etcd = await startEtcd({
      flags: [
        `--cert-file=${folder}/apiserver.crt`,
        `--key-file=${folder}/apiserver.key`,
        `--trusted-ca-file=${folder}/ca.crt`,
        '--client-cert-auth',
      ],
      tls: { authorities: ca.text, certificate: certificate.text, key: key.text },
    });
    const urls = [`https://127.0.0.1:${(await freePorts(1))[0]}`, ...etcd.urls];
    await (await serverOn(onEtcd({ urls }, { ca, client: { certificate, key } }))).must.post(MAPS, named('a'));
    await expect(serverOn({ ...onEtcd(etcd, { client: { certificate, key } }), patienceMs: 500 })).rejects.toThrow(
      /^cannot use etcd: https:.*certificate/,
    );
  });
});
