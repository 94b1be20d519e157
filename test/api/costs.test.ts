// Work is counted, not timed: it must go by the size of the job, and not by what else is there.
import { expect, onTestFinished, test, vi } from 'vitest';
import { Repository } from '../../src/registry/repository.ts';
import { Selection } from '../../src/registry/selection.ts';
import { Collection } from '../../src/storage/collection.ts';
import { rule, serveWebhooks } from '../support/admission.ts';
import { DEFINITIONS, definitionOf } from '../support/definition.ts';
import { startTestServer } from '../support/server.ts';

const DEFAULT = '/api/v1/namespaces/default';
const pod = (name) => ({ metadata: { name }, spec: { containers: [{ name: 'a', image: 'i' }] } });
const times = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));

async function server({ housekeeping = false } = {}) {
  const api = await startTestServer({ change: (options) => ({ ...options, housekeeping }) });
  onTestFinished(() => api.stop());
  await api.post(`${DEFAULT}/serviceaccounts`, { metadata: { name: 'default' } });
  return api;
}

function spyOn(prototype, method) {
  const spy = vi.spyOn(prototype, method);
  onTestFinished(() => spy.mockRestore());
  return spy;
}

/** How many entries are gone through from now on. */
function countVisits() {
  const { scan } = Collection.prototype;
  const visits = { count: 0 };
  spyOn(Collection.prototype, 'scan').mockImplementation(function (range, revision, visit) {
    const counts = this.name === 'pods' || this.name === 'configmaps';
    scan.call(this, range, revision, (entry) => {
      if (counts) visits.count++;
      return visit(entry);
    });
  });
  return visits;
}

test('pods that are created together under a quota call a webhook once each, and get no more than it allows', async () => {
  const api = await server();
  const hard = { pods: '30' };
  const quota = await api.must.post(`${DEFAULT}/resourcequotas`, { metadata: { name: 'q' }, spec: { hard } });
  await api.must.put(`${DEFAULT}/resourcequotas/q/status`, { ...quota, status: { hard, used: { pods: '0' } } });
  const calls = await serveWebhooks(api, 'mutating', [{ rules: [rule('pods')] }]);
  const answers = await times(40, (index) => api.post(`${DEFAULT}/pods`, pod(`p${index}`)));
  expect([201, 403].map((code) => answers.filter(({ status }) => status === code).length)).toEqual([30, 10]);
  expect([calls.length, (await api.must.get(`${DEFAULT}/resourcequotas/q`)).status.used]).toEqual([40, hard]);
});

test('so do Services that take node ports, and a port still goes to only one', async () => {
  const api = await server();
  const service = (name, nodePort) => ({
    metadata: { name },
    spec: { type: 'NodePort', ports: [{ port: 80, nodePort }] },
  });
  await api.must.post(`${DEFAULT}/services`, service('first', 30_000));
  const calls = await serveWebhooks(api, 'validating', [{ rules: [rule('services')] }]);
  await times(20, (index) => api.must.post(`${DEFAULT}/services`, service(`s${index}`, 30_001 + index)));
  // Two may draw the same cluster IP, which is rare.
  expect(calls.length).toBeLessThan(23);
  const rivals = await times(5, (index) => api.post(`${DEFAULT}/services`, service(`r${index}`, 31_000)));
  expect(rivals.map(({ status }) => status).sort()).toEqual([201, 422, 422, 422, 422]);
  expect((await api.post(`${DEFAULT}/services`, service('late', 30_020))).status).toBe(422);
});

test('housekeeping keeps a quota true without going through its namespace again', async () => {
  const api = await server({ housekeeping: true });
  await times(50, (index) => api.must.post(`${DEFAULT}/pods`, pod(`p${index}`)));
  await api.must.post(`${DEFAULT}/resourcequotas`, { metadata: { name: 'q' }, spec: { hard: { pods: '100' } } });
  const used = async () => (await api.must.get(`${DEFAULT}/resourcequotas/q`)).status.used?.pods;
  await expect.poll(used).toBe('50');
  const visits = countVisits();
  await api.must.delete(`${DEFAULT}/pods/p0`);
  await api.must.patch(`${DEFAULT}/pods/p1/status`, { status: { phase: 'Succeeded' } });
  await expect.poll(used).toBe('48');
  expect(visits.count).toBe(0);
});

test('and the conditions of a namespace that is being deleted', async () => {
  const api = await server({ housekeeping: true });
  const path = '/api/v1/namespaces/doomed';
  await api.must.post('/api/v1/namespaces', { metadata: { name: 'doomed' } });
  await times(20, (index) =>
    api.must.post(`${path}/configmaps`, { metadata: { name: `c${index}`, finalizers: ['a.test/b'] } }),
  );
  await api.must.delete(path);
  const held = async () => (await api.must.get(path)).status.conditions?.at(-1).message;
  await expect.poll(held).toContain('a.test/b in 20 resource');
  const visits = countVisits();
  await api.must.patch(`${path}/configmaps/c0`, { metadata: { finalizers: null } });
  await expect.poll(held).toContain('a.test/b in 19 resource');
  expect(visits.count).toBe(0);
});

test('lists by more labels than there are indexes build none of them twice', async () => {
  const api = await server();
  const labels = (index) => Object.fromEntries([...'abcdefghi'].map((key) => [key, `v${index % 100}`]));
  for (let first = 0; first < 1100; first += 100)
    await times(100, (index) =>
      api.must.post(`${DEFAULT}/configmaps`, { metadata: { name: `c${first + index}`, labels: labels(index) } }),
    );
  const round = async () => {
    for (const key of 'abcdefghi')
      expect((await api.must.get(`${DEFAULT}/configmaps?labelSelector=${key}=v1`)).items).toHaveLength(11);
  };
  await round();
  const visits = countVisits();
  await round();
  expect(visits.count).toBe(1100);
});

test('an event is tried only on the watchers of its own namespace, name and labels', async () => {
  const api = await server();
  const elsewhere = await times(20, (index) =>
    api.watch(`/api/v1/namespaces/n${index}/configmaps?fieldSelector=metadata.name=a`),
  );
  const byLabel = await times(20, (index) => api.watch(`${DEFAULT}/configmaps?labelSelector=k${index}=v`));
  const own = await api.watch(`${DEFAULT}/configmaps?fieldSelector=metadata.name=a`);
  await api.get('/version');
  const [tried, read] = [spyOn(Selection.prototype, 'matches'), spyOn(Repository.prototype, 'labelsOf')];
  await api.must.post(`${DEFAULT}/configmaps`, { metadata: { name: 'a', labels: { k7: 'v' } } });
  expect([await own.take(1), await byLabel[7].take(1)]).toMatchObject([[{ type: 'ADDED' }], [{ type: 'ADDED' }]]);
  expect([tried.mock.calls.length, read.mock.calls.length < 5]).toEqual([2, true]);
  for (const watch of [own, ...elsewhere, ...byLabel]) watch.close();
});

test('watchers of a Table share its rows', async () => {
  const api = await server();
  const table = { accept: 'application/json;as=Table;g=meta.k8s.io;v=v1' };
  const watches = await times(10, () => api.watch(`${DEFAULT}/configmaps`, table));
  await api.get('/version');
  const decoded = spyOn(Repository.prototype, 'decode');
  await api.must.post(`${DEFAULT}/configmaps`, { metadata: { name: 'a' } });
  for (const watch of watches) expect((await watch.take(1))[0].object.columnDefinitions).toHaveLength(3);
  expect(decoded.mock.calls.filter(([{ key }]) => key === 'default/a')).toHaveLength(1);
});

test('the metrics of a definition go with it', async () => {
  const api = await server();
  await api.must.post(DEFINITIONS, definitionOf('Widget'));
  await vi.waitFor(() => api.must.get('/apis/example.com/v1/widgets'));
  const hasSeries = async () => (await api.get('/metrics')).text.includes('resource="widgets"');
  expect(await hasSeries()).toBe(true);
  await api.must.delete(`${DEFINITIONS}/widgets.example.com`);
  await expect.poll(hasSeries).toBe(false);
});
