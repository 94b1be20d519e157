// The library, through the wire.
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { start } from '../../src/index.ts';
import { clientOf, kit, MAPS, map, WIDGETS, widgetDefinition } from '../support/kit.ts';
import { pki, scratchFolder } from '../support/server.ts';

const whoAmI = async (client) =>
  (await client.must.post('/apis/authentication.k8s.io/v1/selfsubjectreviews', {})).status.userInfo;

describe('start', () => {
  test('servers side by side share no object and no uid, and each is as the first was', async () => {
    const flags = ['--event-ttl=7m'];
    const servers = [await kit({ flags }), ...(await Promise.all([kit({ flags }), kit({ flags })]))];
    await servers[1].api.must.post(MAPS, map('only'));
    const each = (read) => Promise.all(servers.map(read));
    expect(await each(async ({ api }) => (await api.get(`${MAPS}/only`)).status)).toEqual([404, 200, 404]);
    const uids = await each(async ({ api }) => (await api.must.get('/api/v1/namespaces/kube-system')).metadata.uid);
    expect(new Set(uids).size).toBe(3);
    for (const { api, server } of servers) {
      const { spec } = await api.must.get('/api/v1/namespaces/default/services/kubernetes');
      expect(server.url).toBe(`https://127.0.0.1:${spec.ports[0].targetPort}`);
      const [event] = await (await api.watch('/api/v1/namespaces?resourceVersion=1')).take(1);
      expect(event.type).toBe('ADDED');
    }
  });

  test('takes a release, flags, a log, and can leave out housekeeping', async () => {
    const lines = [];
    const { api } = await kit({
      release: '1.28',
      flags: ['--service-cluster-ip-range', '127.7.0.0/24'],
      housekeeping: false,
      log: (line) => lines.push(line),
    });
    expect((await api.must.get('/version')).minor).toBe('28');
    expect((await api.must.get('/api/v1/namespaces/default/services/kubernetes')).spec.clusterIP).toBe('127.7.0.1');
    expect((await api.must.get('/api/v1/serviceaccounts')).items).toEqual([]);
    expect(lines.at(-1)).toMatch(/Serving securely.*"$/);
  });

  test("a client CA of the user's is trusted beside the kit's", async () => {
    const path = join(scratchFolder(), 'ca.crt');
    writeFileSync(path, pki.files['ca.crt']);
    const { api, server } = await kit({ flags: [`--client-ca-file=${path}`] });
    expect((await whoAmI(api)).username).toBe('admin');
    expect((await whoAmI(clientOf(server.kubeconfig, await pki.ca.client('outsider')))).username).toBe('outsider');
  });

  test('its kubeconfig trusts a certificate that a flag asks for', async () => {
    const { api } = await kit({ flags: [`--cert-dir=${scratchFolder()}`] });
    expect((await api.get('/readyz')).status).toBe(200);
  });

  test.each([
    [{ flags: ['--nonsense'] }, 'unknown flag: --nonsense'],
    [{ release: '1.2' }, 'it must be one of'],
    [{ manifest: ['a'] }, 'cannot have "manifest"'],
    [{ manifests: 'config' }, 'manifests must be an array'],
  ])('refuses %j', (options, message) => expect(start(options)).rejects.toThrow(message));

  test('the built package prints nothing, changes nothing in its process, and lets it end', () => {
    const script = `
      import { start } from ${JSON.stringify(new URL('../../dist/index.js', import.meta.url).href)};
      import { createHook } from 'node:async_hooks';
      const timers = new Set();
      createHook({ init: (id, type) => type === 'Timeout' && timers.add(id), destroy: (id) => timers.delete(id) }).enable();
      const state = () => JSON.stringify([process.umask(), process.eventNames().map(String)]);
      const before = state();
      const server = await start();
      const during = state();
      await server[Symbol.asyncDispose]();
      await server.stop();
      setImmediate(() => setImmediate(() => console.log(before === during, timers.size)));`;
    const ran = spawnSync(process.execPath, ['--input-type=module', '-e', script], {
      encoding: 'utf8',
      timeout: 20_000,
    });
    expect(ran).toMatchObject({ status: 0, stdout: 'true 0\n', stderr: '' });
  });
});

test('kubeconfigFor gives users and service accounts, to whom RBAC applies', async () => {
  const { server } = await kit();
  const as = async (identity) => clientOf(await server.kubeconfigFor(identity));
  const ana = await as({ user: 'ana', groups: ['sales'] });
  expect(await whoAmI(ana)).toMatchObject({ username: 'ana', groups: ['sales', 'system:authenticated'] });
  expect((await ana.get(MAPS)).status).toBe(403);
  expect((await whoAmI(await as({ serviceAccount: 'default/default' }))).uid).toMatch(/-/);
  const absent = await whoAmI(await as({ serviceAccount: 'shop/operator' }));
  expect(absent.username).toBe('system:serviceaccount:shop:operator');
  expect(absent.groups).toContain('system:serviceaccounts:shop');
  await expect(as({ serviceAccount: 'operator' })).rejects.toThrow('namespace/name');
});

describe('restore', () => {
  const withoutVersions = ({ items }) =>
    items.map((each) => ({ ...each, metadata: { ...each.metadata, resourceVersion: '' } }));

  test('a watch sees ordinary changes at new revisions, and a second restore makes none', async () => {
    const { api, server } = await kit();
    for (const name of ['changed', 'deleted', 'remade', 'same']) await api.must.post(MAPS, map(name));
    const before = await api.must.get(MAPS);
    const snapshot = await server.snapshot();
    await api.must.patch(`${MAPS}/changed`, { data: { colour: 'green' } });
    for (const name of ['deleted', 'remade']) await api.must.delete(`${MAPS}/${name}`);
    for (const name of ['remade', 'new']) await api.must.post(MAPS, map(name, { finalizers: ['example.com/held'] }));
    const from = Number((await api.must.get(MAPS)).metadata.resourceVersion);
    const watch = await api.watch(`${MAPS}?resourceVersion=${from}`);

    await server.restore(snapshot);
    const events = await watch.take(5);
    expect(
      events.map(({ type, object: { metadata } }) => `${type} ${metadata.name} ${metadata.resourceVersion - from}`),
    ).toEqual(['DELETED new 1', 'DELETED remade 2', 'MODIFIED changed 3', 'ADDED deleted 4', 'ADDED remade 5']);
    expect(withoutVersions(await api.must.get(MAPS))).toEqual(withoutVersions(before));
    await server.restore(snapshot);
    expect((await server.snapshot()).resourceVersion).toBe(String(from + 5));
  });

  test('brings back a namespace, a definition, owners and a Service, and housekeeping leaves them', async () => {
    const { api, server } = await kit();
    const empty = await server.snapshot();
    const [services, widgets] = ['/api/v1/namespaces/shop/services', WIDGETS.replace('default', 'shop')];
    const service = (name, spec = {}) => ({
      metadata: { name },
      spec: { type: 'NodePort', clusterIP: '127.96.3.3', ports: [{ port: 80, nodePort: 30080 }], ...spec },
    });
    await api.must.post('/api/v1/namespaces', { metadata: { name: 'shop' } });
    await api.must.post('/apis/apiextensions.k8s.io/v1/customresourcedefinitions', widgetDefinition());
    await expect.poll(async () => (await api.get(widgets)).status).toBe(200);
    const { apiVersion, kind, metadata } = await api.must.post(widgets, {
      apiVersion: 'example.com/v1',
      kind: 'Widget',
      metadata: { name: 'owner' },
    });
    const ownerReferences = [{ apiVersion, kind, name: 'owner', uid: metadata.uid }];
    await api.must.post(services, { ...service(''), metadata: { name: 'owned', ownerReferences } });
    const full = await server.snapshot();

    await server.restore(empty);
    expect((await api.get(widgets)).status).toBe(404);
    await api.must.post('/api/v1/namespaces/default/services', service('other'));
    await server.restore(full);
    await server.snapshot();
    expect((await api.must.get(`${widgets}/owner`)).metadata.uid).toBe(metadata.uid);
    expect((await api.post(services, service('ip', { ports: [{ port: 80 }] }))).text).toContain('already allocated');
    expect((await api.post(services, service('port', { clusterIP: '' }))).text).toContain('already allocated');
    expect((await api.get(`${services}/owned`)).status).toBe(200);
    await api.must.delete(`${widgets}/owner`);
    await expect.poll(async () => (await api.get(`${services}/owned`)).status).toBe(404);
  });

  test('tells two schemas of one generation apart, and keeps a field that looks like the version', async () => {
    const { api, server } = await kit();
    const definitions = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
    const setDefault = (value) =>
      api.must.patch(`${definitions}/widgets.example.com`, {
        spec: widgetDefinition({ size: { type: 'string', default: value } }).spec,
      });
    await api.must.post(definitions, widgetDefinition());
    const first = await server.snapshot();
    await setDefault('small');
    const next = String(Number((await server.snapshot()).resourceVersion) + 1);
    const widget = { apiVersion: 'example.com/v1', kind: 'Widget', about: { resourceVersion: next } };
    expect((await api.must.post(WIDGETS, { ...widget, metadata: { name: 'a' } })).metadata.resourceVersion).toBe(next);
    const small = await server.snapshot();
    await server.restore(first);
    await setDefault('large');
    expect((await api.must.post(WIDGETS, { ...widget, metadata: { name: 'b' } })).size).toBe('large');

    await server.restore(small);
    expect((await api.must.post(WIDGETS, { ...widget, metadata: { name: 'b' } })).size).toBe('small');
    const restored = await api.must.get(`${WIDGETS}/a`);
    expect(restored.about.resourceVersion).toBe(next);
    expect(Number(restored.metadata.resourceVersion)).toBeGreaterThan(Number(next));
  });

  test('lasts in a data folder', async () => {
    const flags = [`--data-dir=${scratchFolder()}`];
    const { api, server } = await kit({ flags });
    const { uid } = (await api.must.post(MAPS, map('remade'))).metadata;
    const snapshot = await server.snapshot();
    await api.must.delete(`${MAPS}/remade`);
    await api.must.post(MAPS, map('remade'));
    await server.restore(snapshot);
    await server.stop();
    expect((await (await kit({ flags })).api.must.get(`${MAPS}/remade`)).metadata.uid).toBe(uid);
  });

  test("refuses another server's snapshot", async () => {
    const [one, other] = [await kit(), await kit()];
    await expect(other.server.restore(await one.server.snapshot())).rejects.toThrow('of the same server');
  });
});

describe('faults', () => {
  test('a status strikes what matches, so many times', async () => {
    const { api, server } = await kit();
    const fault = server.faults.add({
      verb: 'create',
      resource: 'configmaps',
      namespace: 'default',
      times: 2,
      status: 409,
    });
    server.faults.add({ user: 'someone else', status: 500 });
    server.faults.add({ resource: 'configmaps', name: 'busy', status: 429, retryAfterSeconds: 3 });
    expect((await api.get(MAPS)).status).toBe(200);
    const answers = [];
    for (let tries = 0; tries < 3; tries++) answers.push((await api.post(MAPS, map('a'))).body);
    expect(answers.map(({ reason, kind }) => reason ?? kind)).toEqual(['AlreadyExists', 'AlreadyExists', 'ConfigMap']);
    expect(fault.hits).toBe(2);
    expect(await api.get(`${MAPS}/busy`)).toMatchObject({ status: 429, headers: { 'retry-after': '3' } });
    server.faults.clear();
    expect((await api.get(`${MAPS}/busy`)).status).toBe(404);
  });

  test('a stored write answers with an error, and a refused one does not use up the fault', async () => {
    const { api, server } = await kit();
    server.faults.add({ resource: 'configmaps', stored: true, status: 504, times: 1 });
    expect((await api.post(MAPS, map('Invalid!'))).status).toBe(422);
    expect((await api.post(MAPS, map('a'))).body.reason).toBe('Timeout');
    expect((await api.get(`${MAPS}/a`)).status).toBe(200);
  });

  test('a create is chosen by the name in its body', async () => {
    const { api, server } = await kit();
    server.faults.add({ verb: 'create', name: 'taken', status: 409 });
    server.faults.add({ name: 'unheard', stored: true, status: 500 });
    for (const name of ['free', 'taken', 'unheard']) await api.post(MAPS, map(name));
    expect(server.requests.list().map(({ name, status }) => `${name} ${status}`)).toEqual([
      'free 201',
      'taken 409',
      'unheard 500',
    ]);
    expect([(await api.get(`${MAPS}/taken`)).status, (await api.get(`${MAPS}/unheard`)).status]).toEqual([404, 200]);
  });

  test('a drop breaks the connection, and stores nothing', async () => {
    const { api, server } = await kit();
    server.faults.add({ verb: 'create', drop: true });
    const closed = new Promise((resolve) => api.session.on('close', resolve));
    api.post(MAPS, map('a')).catch(() => {});
    await closed;
    expect((await clientOf(server.kubeconfig).get(`${MAPS}/a`)).status).toBe(404);
    expect(server.requests.list({ verb: 'create' })).toMatchObject([{ status: 0 }]);
  });

  test('a delay holds a request back, and does not hold up a stop', async () => {
    const { api, server } = await kit();
    server.faults.add({ verb: 'create', delayMs: 20 });
    expect((await api.post(MAPS, map('a'))).status).toBe(201);
    const fault = server.faults.add({ verb: 'get', delayMs: 600_000 });
    const held = api.get(`${MAPS}/a`);
    await expect.poll(() => fault.hits).toBe(1);
    await server.stop();
    expect((await held).status).toBe(503);
  });

  test('watches are closed and expired, open ones first', async () => {
    const { api, server } = await kit();
    const secrets = '/api/v1/secrets';
    const [open, other] = [await api.watch(secrets), await api.watch(`${MAPS}?fieldSelector=metadata.name=a`)];
    server.faults.add({ resource: 'secrets', watch: 'expire', times: 2 });
    const expired = [{ type: 'ERROR', object: { code: 410, reason: 'Expired' } }];
    expect(await open.take()).toMatchObject(expired);
    expect(await (await api.watch(secrets)).take()).toMatchObject(expired);
    const third = await api.watch(secrets);
    await api.must.post(MAPS, map('a'));
    expect(server.faults.add({ watch: 'close' }).hits).toBe(2);
    expect(await third.take()).toEqual([]);
    expect(await other.take()).toMatchObject([{ type: 'ADDED' }]);
  });

  test.each([
    [{ resource: 'pods' }, 'needs one of'],
    [{ resources: 'pods', status: 500 }, 'cannot have "resources"'],
    [{ status: 200 }, 'from 400 to 599'],
    [{ status: 500, drop: true }, 'only one of'],
    [{ verb: 'post', resource: 'pods', status: 500 }, 'needs verbs among'],
    [{ verb: 'get', stored: true, status: 500 }, 'only writes'],
    [{ status: 500, times: 0 }, 'times'],
  ])('%j is refused', async (fault, message) => {
    const { server } = await kit();
    expect(() => server.faults.add(fault)).toThrow(message);
  });
});

test('the record has what clients asked, and gives the rules that allow just that', async () => {
  const { api, server } = await kit();
  expect(server.requests.list()).toEqual([]);
  const ana = clientOf(await server.kubeconfigFor({ user: 'ana', groups: ['system:masters'] }));
  const work = async (client) => [
    await client.get('/apis'),
    await client.get('/metrics'),
    await client.get('/api/v1/configmaps'),
    await client.get(MAPS),
    await client.patch(`${MAPS}/a?fieldManager=test`, { apiVersion: 'v1', kind: 'ConfigMap', ...map('a') }, 'apply'),
    await client.delete(`${MAPS}/a`),
    await client.get('/api/v1/namespaces/default/status'),
  ];
  await work(ana);
  expect(server.requests.list({ user: 'ana', verb: 'patch' })).toEqual([
    {
      verb: 'patch',
      group: '',
      resource: 'configmaps',
      namespace: 'default',
      name: 'a',
      user: 'ana',
      path: `${MAPS}/a`,
      status: 201,
      time: expect.stringMatching(/^\d{4}-.*\.\d{3}Z$/),
      patchType: 'apply',
      fieldManager: 'test',
      dryRun: false,
      error: '',
    },
  ]);
  const rule = (resource, ...verbs) => ({ apiGroups: [''], resources: [resource], verbs });
  const { cluster, namespaces } = server.requests.rulesFor({ user: 'ana' });
  expect(cluster).toEqual([
    rule('configmaps', 'list'),
    rule('namespaces/status', 'get'),
    { nonResourceURLs: ['/metrics'], verbs: ['get'] },
  ]);
  expect(namespaces).toEqual({ default: [rule('configmaps', 'create', 'delete', 'patch')] });

  const metadata = { name: 'least' };
  for (const [path, kind, rules] of [
    ['cluster', 'ClusterRole', cluster],
    ['namespaces/default/', 'Role', namespaces.default],
  ]) {
    const base = `/apis/rbac.authorization.k8s.io/v1/${path}`;
    await api.must.post(`${base}roles`, { metadata, rules });
    await api.must.post(`${base}rolebindings`, {
      metadata,
      roleRef: { kind, ...metadata },
      subjects: [{ kind: 'User', name: 'bo' }],
    });
  }
  const bo = clientOf(await server.kubeconfigFor({ user: 'bo' }));
  expect((await work(bo)).filter(({ status }) => status >= 300)).toEqual([]);
  server.requests.clear();
  await bo.get('/api/v1/secrets');
  expect(server.requests.list()).toMatchObject([{ user: 'bo', status: 403 }]);
});
