// What those who write tests expect of the kit: rest, clean restores, a record that explains, and their own clocks.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test, vi } from 'vitest';
import { kit, MAPS, map } from '../support/kit.ts';

const LEASES = '/apis/coordination.k8s.io/v1/namespaces/default/leases';
const renewed = (agoMs = 0) => ({
  holderIdentity: 'me',
  leaseDurationSeconds: 60,
  renewTime: new Date(Date.now() - agoMs).toISOString().replace('Z', '000Z'),
});

test('idle waits for writes to end, ignores Leases, and names what never rests', async () => {
  const { api, server } = await kit();
  await api.must.post(MAPS, map('busy'));
  await api.must.post(LEASES, { metadata: { name: 'leader' } });
  async function whileWriting(path, work) {
    let isOver = false;
    const writing = (async () => {
      for (let count = 0; !isOver; count++) await api.must.patch(path, { metadata: { labels: { count: `${count}` } } });
    })();
    await work().finally(() => {
      isOver = true;
      return writing;
    });
  }
  await whileWriting(`${LEASES}/leader`, () => server.idle({ quietMs: 20 }));
  await whileWriting(`${MAPS}/busy`, () =>
    expect(server.idle({ quietMs: 200, timeoutMs: 200 })).rejects.toThrow(
      'The last write was to configmaps default/busy',
    ),
  );
});

test('a restore leaves the Leases that are held, and cancels the writes that are delayed', async () => {
  const { api, server } = await kit();
  await api.must.post(LEASES, { metadata: { name: 'old' }, spec: renewed() });
  const clean = await server.snapshot();
  const old = await api.must.patch(`${LEASES}/old`, { spec: { leaseTransitions: 1 } });
  const fresh = await api.must.post(LEASES, { metadata: { name: 'new' }, spec: renewed() });
  await api.must.post(LEASES, { metadata: { name: 'lapsed' }, spec: renewed(61_000) });
  const fault = server.faults.add({ verb: 'create', delayMs: 600_000 });
  const late = api.post(MAPS, map('late'));
  await vi.waitFor(() => expect(fault.hits).toBe(1));
  await server.restore(clean);
  expect([(await late).status, (await api.get(`${MAPS}/late`)).status]).toEqual([503, 404]);
  expect((await api.must.get(LEASES)).items.map(({ metadata }) => metadata)).toEqual([fresh.metadata, old.metadata]);
});

test('the timeline has a line for each request, with why it failed', async () => {
  const { api, server } = await kit();
  await api.post(`${MAPS}?dryRun=All`, map('a'));
  await api.patch('/apis/apps/v1/namespaces/default/deployments/a%0Ab/scale', {}, 'strategic');
  await api.get('/readyz');
  expect(server.requests.list()).toMatchObject([
    { dryRun: true, fieldManager: 'test' },
    { patchType: 'strategic' },
    { fieldManager: '', error: '' },
  ]);
  expect(
    server.requests
      .timeline()
      .split('\n')
      .map((line) => line.split(/ {2,}/)),
  ).toEqual([
    ['+0.000s', 'admin', 'create (dry run)', 'configmaps default/a', '201'],
    [
      expect.stringMatching(/^\+\d+\.\d{3}s$/),
      'admin',
      'patch (strategic)',
      'deployments.apps/scale default/a\\nb',
      '404 deployments.apps "a\\nb" not found',
    ],
    [expect.any(String), 'admin', 'get', '/readyz', '200'],
    [''],
  ]);
});

test('a filter that can match nothing is an error, and one for a definition that may come is not', async () => {
  const { server } = await kit();
  for (const [filter, message] of [
    [{ resource: 'deployment' }, 'Did you mean "deployments" in the group "apps"'],
    [{ resource: 'deployments.apps' }, 'Did you mean'],
    [{ resource: 'secrts' }, 'Did you mean "secrets"'],
    [{ resource: 'deployments', group: '' }, 'in the group "apps"'],
    [{ resource: 'pods/scale' }, 'no such subresource'],
    [{ resource: 'nodes', namespace: 'default' }, 'nodes are in none'],
    [{ resource: 'pods/status', verb: 'create' }, 'which pods/status does not have'],
    [{ group: 'core' }, 'The core group is ""'],
    [{ group: 'apps/v1' }, 'without a version'],
    [{ verb: 'POST' }, 'needs verbs among'],
    [{ verb: [] }, 'needs verbs among'],
    [{ name: /a/ }, 'needs a string for its name'],
    [{ name: 'web-*' }, 'needs a whole name'],
    [{ namespace: '*' }, 'no namespace can be called'],
    [{ resource: 'faults' }, 'the test API'],
    [{ group: 'keelson.test' }, 'the test API'],
    [{ resource: 'pods', path: '/healthz' }, "no resource's"],
    [{ path: 'readyz' }, 'begins with /'],
    [{ user: 'ana', serviceAccount: 'a/b' }, 'both'],
  ]) {
    expect(() => server.faults.add({ ...filter, status: 500 })).toThrow(message);
    expect(() => server.requests.list(filter)).toThrow(message);
  }
  for (const filter of [
    { resource: 'databases/status' },
    { resource: 'rules', group: 'example.com' },
    { resource: 'pods/log', verb: 'get' },
  ])
    expect(server.requests.list(filter)).toEqual([]);
});

test('a pod script that could not do what it says is an error', async () => {
  const { server } = await kit({ nodes: 1 });
  for (const [script, message] of [
    [{ name: 'Web', exitCode: 1 }, 'would match nothing'],
    [{ labels: { a: 'w*' }, exitCode: 1 }, 'whole values'],
    [{ image: 'a' }, 'needs one of outcome'],
    [{ outcome: 'Crash' }, 'needs an outcome among'],
    [{ outcome: 'OOMKilled', exitCode: 1 }, 'has no exitCode'],
    [{ image: /a/, exitCode: 1 }, 'needs a string for its image'],
    [{ lables: {}, exitCode: 1 }, 'cannot have "lables"'],
  ])
    expect(() => server.podScripts.add(script)).toThrow(message);
});

// The built package, in a process of its own, with timers that never fire and a date long ago.
test.each(['before', 'after'])('require loads it, and it works with timers faked %s that', async (when) => {
  const program = `
    const timers = require('node:timers');
    function fake() {
      for (const name of ['setTimeout', 'setInterval', 'setImmediate']) {
        const clock = { ['_' + name]: timers[name] };
        globalThis[name] = timers[name] = require('node:timers/promises')[name] = Object.assign(() => ({ unref() {} }), { clock });
      }
      globalThis.Date = class extends Date { static now = () => 0; };
    }
    ${when === 'before' ? 'fake();' : ''}
    const { start } = require('keelson');
    ${when === 'after' ? 'fake();' : ''}
    start({ nodes: 1 }).then(async (server) => {
      const script = server.podScripts.add({ afterMs: 1 });
      await server.apply({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'a' }, spec: { containers: [{ name: 'a', image: 'a' }] } });
      await server.idle({ quietMs: 20 });
      await server.stop();
      console.log(script.hits);
    });`;
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=commonjs', '--eval', program], {
    cwd: new URL('../..', import.meta.url),
  });
  expect(stdout).toBe('1\n');
});

test('a create that a fault strikes keeps its name, in the error and in the record', async () => {
  const { server, api } = await kit();
  server.faults.add({ verb: 'create', resource: 'secrets', times: 1, status: 409 });
  const create = () => api.post('/api/v1/namespaces/default/secrets', { metadata: { name: 'orders' } });
  expect((await create()).body.message).toBe('secrets "orders" already exists');
  await create();
  expect(server.requests.list({ resource: 'secrets', name: 'orders' }).map(({ status }) => status)).toEqual([409, 201]);
});
