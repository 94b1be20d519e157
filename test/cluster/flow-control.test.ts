import { describe, expect, test } from 'vitest';
import { grant } from '../support/grants.ts';
import { scratchFolder } from '../support/server.ts';
import { CONFIG_MAPS, createConfigMap, holdWrites, metric, trafficServer } from '../support/traffic.ts';

const SCHEMAS = '/apis/flowcontrol.apiserver.k8s.io/v1/flowschemas';
const LEVELS = '/apis/flowcontrol.apiserver.k8s.io/v1/prioritylevelconfigurations';
const AUTO_UPDATE = 'apf.kubernetes.io/autoupdate-spec';
const QUEUED = 'apiserver_flowcontrol_current_inqueue_requests';
const REJECTED = 'apiserver_flowcontrol_rejected_requests_total';

async function member(api, name) {
  await grant(api, name, { apiGroups: [''], resources: ['configmaps'], verbs: ['*'] });
  return api.asUser(name, ['team']);
}

const schemaFor = (level) => ({
  metadata: { name: 'team' },
  spec: {
    priorityLevelConfiguration: { name: level },
    distinguisherMethod: { type: 'ByUser' },
    rules: [
      {
        subjects: [{ kind: 'Group', group: { name: 'team' } }],
        resourceRules: [{ verbs: ['*'], apiGroups: ['*'], resources: ['*'], namespaces: ['*'] }],
      },
    ],
  },
});

/** The group `team` has one seat, and Ann has taken it. */
async function withSeatTaken(limitResponse) {
  const api = await trafficServer();
  const limited = { nominalConcurrencyShares: 0, limitResponse };
  await api.must.post(LEVELS, { metadata: { name: 'narrow' }, spec: { type: 'Limited', limited } });
  await api.must.post(SCHEMAS, schemaFor('narrow'));
  const ann = await member(api, 'ann');
  const { calls, open } = await holdWrites(api);
  const held = createConfigMap(ann);
  await expect.poll(() => calls.length).toBe(1);
  return { api, ann, held, open };
}

const QUEUE = { type: 'Queue', queuing: { queues: 64, handSize: 1, queueLengthLimit: 2 } };

test('an answer names its schema and level, and a schema whose level is missing is passed over', async () => {
  const api = await trafficServer();
  const ann = await member(api, 'ann');
  const uids = async () => {
    const { headers } = await ann.get(CONFIG_MAPS);
    return [headers['x-kubernetes-pf-flowschema-uid'], headers['x-kubernetes-pf-prioritylevel-uid']];
  };
  const uidOf = async (path) => (await api.must.get(path)).metadata.uid;

  await api.must.post(SCHEMAS, schemaFor('later'));
  expect(await uids()).toEqual([await uidOf(`${SCHEMAS}/global-default`), await uidOf(`${LEVELS}/global-default`)]);
  const limited = { limitResponse: { type: 'Reject' } };
  await api.must.post(LEVELS, { metadata: { name: 'later' }, spec: { type: 'Limited', limited } });
  expect(await uids()).toEqual([await uidOf(`${SCHEMAS}/team`), await uidOf(`${LEVELS}/later`)]);
});

test('requests are still served when every schema and level has been deleted', async () => {
  const api = await trafficServer();
  const ann = await member(api, 'ann');
  for (const path of [SCHEMAS, LEVELS]) await api.must.delete(path);
  expect([(await ann.get(CONFIG_MAPS)).status, (await api.get(CONFIG_MAPS)).status]).toEqual([200, 200]);
});

test('a level that rejects answers 429 while it is full, and other levels go on', async () => {
  const { api, ann, held, open } = await withSeatTaken({ type: 'Reject' });
  expect(await ann.get(CONFIG_MAPS)).toMatchObject({
    status: 429,
    headers: { 'retry-after': '1', 'x-kubernetes-pf-flowschema-uid': expect.any(String) },
    text: 'Too many requests, please try again later.\n',
  });
  expect(await metric(api, REJECTED, { reason: 'concurrency-limit' })).toBe(1);
  expect(await metric(api, 'apiserver_request_terminations_total', { code: 429 })).toBe(1);
  open();
  expect((await held).status).toBe(201);

  // A watch has its seat only while it starts.
  expect([(await ann.watch(CONFIG_MAPS)).status, (await ann.get(CONFIG_MAPS)).status]).toEqual([200, 200]);
});

test("a full queue refuses its own flow and not another's", async () => {
  const { api, ann, held, open } = await withSeatTaken(QUEUE);
  const waiting = [ann.get(CONFIG_MAPS), ann.get(CONFIG_MAPS)];
  expect((await ann.get(CONFIG_MAPS)).status).toBe(429);
  waiting.push((await member(api, 'bob')).get(CONFIG_MAPS));
  await expect.poll(() => metric(api, QUEUED)).toBe(3);
  expect((await api.get('/debug/api_priority_and_fairness/dump_requests')).text).toMatch(
    /^narrow, team, \d+, 0, bob, 1$/m,
  );
  open();
  expect((await Promise.all([held, ...waiting])).map(({ status }) => status)).toEqual([201, 200, 200, 200]);
  expect(await metric(api, 'apiserver_flowcontrol_current_executing_seats', { priority_level: 'narrow' })).toBe(0);
});

test('a request leaves the queue after a quarter of its time, or with its client', async () => {
  const { api, ann, held, open } = await withSeatTaken(QUEUE);
  expect((await ann.get(`${CONFIG_MAPS}?timeout=2s`)).status).toBe(429);
  const stream = ann.session.request({ ':path': CONFIG_MAPS });
  await expect.poll(() => metric(api, QUEUED)).toBe(1);
  stream.destroy();
  await expect.poll(() => metric(api, QUEUED)).toBe(0);
  for (const reason of ['time-out', 'cancelled']) expect(await metric(api, REJECTED, { reason })).toBe(1);
  open();
  await held;
});

test('without priority and fairness, writes have a limit of their own, which does not bind an administrator', async () => {
  const api = await trafficServer(['--enable-priority-and-fairness=false', '--max-mutating-requests-inflight=1']);
  const ann = await member(api, 'ann');
  const { calls, open } = await holdWrites(api);
  const held = [createConfigMap(ann)];
  await expect.poll(() => calls.length).toBe(1);
  expect((await createConfigMap(ann)).status).toBe(429);
  const read = await ann.get(CONFIG_MAPS);
  expect([read.status, read.headers['x-kubernetes-pf-flowschema-uid']]).toEqual([200, undefined]);
  held.push(createConfigMap(api));
  await expect.poll(() => calls.length).toBe(2);
  open();
  await Promise.all(held);
  expect((await createConfigMap(ann)).status).toBe(201);
});

describe('the default objects', () => {
  test('are restored unless their annotation, or a change without one, makes them the operator’s', async () => {
    const dataDir = scratchFolder();
    const before = await trafficServer([], { dataDir });
    const edit = (name, annotation, spec) =>
      before.must.patch(`${SCHEMAS}/${name}`, { metadata: { annotations: { [AUTO_UPDATE]: annotation } }, spec });
    await edit('probes', 'true', { matchingPrecedence: 7 });
    await edit('kube-scheduler', 'false', { matchingPrecedence: 7 });
    await edit('system-nodes', null, { matchingPrecedence: 7 });
    await edit('catch-all', 'false', {});
    await before.must.patch(`${LEVELS}/exempt`, { spec: { exempt: { nominalConcurrencyShares: 9 } } });
    await before.must.delete(`${SCHEMAS}/exempt`);
    await before.must.post(SCHEMAS, {
      ...schemaFor('x'),
      metadata: { name: 'old', annotations: { [AUTO_UPDATE]: 'true' } },
    });
    const untouched = await before.must.get(`${LEVELS}/system`);
    await before.stop();

    const api = await trafficServer([], { dataDir });
    const states = (await api.must.get(SCHEMAS)).items.map(({ metadata, spec }) => [
      metadata.name,
      `${metadata.annotations[AUTO_UPDATE]} ${spec.matchingPrecedence}`,
    ]);
    expect(Object.fromEntries(states)).toMatchObject({
      probes: 'true 2',
      'kube-scheduler': 'false 7',
      'system-nodes': 'false 7',
      'catch-all': 'true 10000',
      exempt: 'true 1',
    });
    expect((await api.get(`${SCHEMAS}/old`)).status).toBe(404);
    expect((await api.must.get(`${LEVELS}/exempt`)).spec.exempt.nominalConcurrencyShares).toBe(9);
    expect(await api.must.get(`${LEVELS}/system`)).toEqual(untouched);
  });
});
