import { describe, expect, test } from 'vitest';
import { testServer } from '../support/server.ts';

const api = testServer();
const names = ({ items }) => items.map(({ metadata }) => metadata.name);
const summary = (events) => events.map(({ type, object }) => `${type} ${object.metadata.name}`);

async function filled(...initial) {
  const { metadata } = await api.must.post('/api/v1/namespaces', { metadata: { generateName: 'reads-' } });
  const path = `/api/v1/namespaces/${metadata.name}/configmaps`;
  const create = (name, labels?, data?) => api.must.post(path, { metadata: { name, labels }, data });
  for (const name of initial) await create(name, { name });
  return { path, create, revision: (await api.must.get(path)).metadata.resourceVersion };
}

describe('list', () => {
  test('is in order of name, and is narrowed by selectors', async () => {
    const { path } = await filled('b', 'a.z', 'a-z', 'a');
    expect(names(await api.must.get(path))).toEqual(['a', 'a-z', 'a.z', 'b']);
    expect(names(await api.must.get(`${path}?labelSelector=name+in+(a,b)&fieldSelector=metadata.name!=a`))).toEqual([
      'b',
    ]);
    expect((await api.get(`${path}?fieldSelector=data.a=1`)).status).toBe(400);
  });

  test('later pages and exact lists come from their revision', async () => {
    const { path, create, revision } = await filled('a', 'b', 'c');
    const first = await api.must.get(`${path}?limit=1`);
    await api.must.delete(`${path}/b`);
    await create('bb');
    const second = await api.must.get(`${path}?limit=1&continue=${first.metadata.continue}`);
    expect([names(second), second.metadata.resourceVersion, second.metadata.remainingItemCount]).toEqual([
      ['b'],
      revision,
      1,
    ]);
    expect(names(await api.must.get(`${path}?resourceVersion=${revision}&resourceVersionMatch=Exact`))).toEqual([
      'a',
      'b',
      'c',
    ]);
    expect(names(await api.must.get(`${path}?resourceVersion=${revision}&resourceVersionMatch=NotOlderThan`))).toEqual([
      'a',
      'bb',
      'c',
    ]);
  });

  test('a continue token cannot leave its namespace', async () => {
    const { path } = await filled('a');
    const token = Buffer.from(JSON.stringify({ v: 'meta.k8s.io/v1', rv: 1, start: '../../secrets/' })).toString(
      'base64url',
    );
    expect((await api.get(`${path}?continue=${token}`)).status).toBe(400);
  });
});

describe('watch', () => {
  test('replays what was missed, and a deletion has a version of its own', async () => {
    const { path, create, revision } = await filled('a');
    await create('b');
    const watch = await api.watch(`${path}?resourceVersion=${revision}`);
    await api.must.delete(`${path}/a`);
    const events = await watch.take(2);
    expect(summary(events)).toEqual(['ADDED b', 'DELETED a']);
    expect(Number(events[1].object.metadata.resourceVersion)).toBeGreaterThan(
      Number(events[0].object.metadata.resourceVersion),
    );
  });

  test('objects enter and leave a selection', async () => {
    const { path, revision } = await filled('a');
    const watch = await api.watch(`${path}?labelSelector=on=yes&resourceVersion=${revision}`);
    for (const labels of [{ on: 'yes' }, { more: '1' }, { on: 'no' }, { more: '2' }, { on: 'yes' }])
      await api.must.patch(`${path}/a`, { metadata: { labels } });
    expect(summary(await watch.take(4))).toEqual(['ADDED a', 'MODIFIED a', 'DELETED a', 'ADDED a']);
  });

  test('the initial events end with a bookmark, and the timeout ends the stream', async () => {
    const { path, revision } = await filled('a', 'b');
    const watch = await api.watch(
      `${path}?sendInitialEvents=true&allowWatchBookmarks=true&resourceVersionMatch=NotOlderThan&timeoutSeconds=1`,
    );
    const events = await watch.take();
    expect(events.map(({ type }) => type)).toEqual(['ADDED', 'ADDED', 'BOOKMARK']);
    expect(events[2].object.metadata).toEqual({
      resourceVersion: revision,
      annotations: { 'k8s.io/initial-events-end': 'true' },
    });
  });

  test('history that is gone gives 410, also to a watcher that was behind, while one that keeps up goes on', async () => {
    const { path, create, revision } = await filled('a', 'b');
    const { metadata } = await api.must.get(`${path}?limit=1`);
    const stalled = await (await api.asUser('slow', ['system:masters'])).watch(`${path}?resourceVersion=${revision}`);
    const reading = (await api.watch(`${path}?resourceVersion=${revision}`)).take(41);
    await create('large');
    for (let i = 0; i < 40; i++)
      await api.must.put(`${path}/large`, { metadata: { name: 'large' }, data: { a: String(i).padEnd(1_000_000) } });
    expect(await reading).toHaveLength(41);
    const { store } = api.server.core.registry;
    store.compact(store.revision);
    const late = await stalled.take();
    expect([late.length < 10, late.at(-1).object.code]).toEqual([true, 410]);

    const [event] = await (await api.watch(`${path}?resourceVersion=${revision}`)).take();
    expect(event).toMatchObject({ type: 'ERROR', object: { code: 410, reason: 'Expired' } });
    const { body } = await api.get(`${path}?limit=1&continue=${metadata.continue}`);
    expect(body.code).toBe(410);
    expect(names(await api.must.get(`${path}?limit=1&continue=${body.metadata.continue}`))).toEqual(['b']);
  });
});

describe('edges of lists and Tables', () => {
  const TABLE = { accept: 'application/json;as=Table;g=meta.k8s.io;v=v1' };
  const api = testServer();

  test('names are in the order of their UTF-8, across pages too', async () => {
    const path = '/apis/rbac.authorization.k8s.io/v1/namespaces/default/roles';
    const names = ['a', 'é', '\uff5e', '\uff5e\uff5e', '\uff5e😀', '😀'];
    for (const name of names.toReversed()) await api.must.post(path, { metadata: { name } });
    const found = [];
    for (let token = ''; token !== undefined; ) {
      const { items, metadata } = await api.must.get(`${path}?limit=1&continue=${token}`);
      found.push(items[0].metadata.name);
      await api.must.delete(`${path}/${encodeURIComponent(names.at(-found.length))}`);
      token = metadata.continue;
    }
    expect(found).toEqual(names);
  });

  test.each(['', 'None'])('a Table marks the end of the initial events, with includeObject=%s', async (include) => {
    const watch = await api.watch(`/apis/apps/v1/deployments?allowWatchBookmarks=true&includeObject=${include}`, TABLE);
    const [{ type, object }] = await watch.take(1);
    watch.close();
    expect(type).toBe('BOOKMARK');
    expect(object.rows[0].object.metadata.annotations).toEqual({ 'k8s.io/initial-events-end': 'true' });
  });

  test('a review has no Table', async () => {
    expect((await api.post('/apis/authentication.k8s.io/v1/selfsubjectreviews', {}, TABLE)).status).toBe(406);
  });

  test("a DaemonSet's row lacks the annotation of its template's generation", async () => {
    const path = '/apis/apps/v1/namespaces/default/daemonsets';
    const template = { metadata: { labels: { a: 'b' } }, spec: { containers: [{ name: 'a', image: 'i' }] } };
    const metadata = { name: 'd', annotations: { own: 'yes' } };
    await api.must.post(path, { metadata, spec: { selector: { matchLabels: { a: 'b' } }, template } });
    expect((await api.must.get(path, TABLE)).rows[0].object.metadata.annotations).toEqual({ own: 'yes' });
  });

  test.each([
    ['a in (1,,2)', 200],
    ['a in (,,,)', 200],
    ['a in (1,,)', 400],
  ])('the selector %s gets %i', async (selector, status) => {
    expect((await api.get(`/api/v1/pods?labelSelector=${encodeURIComponent(selector)}`)).status).toBe(status);
  });
});
