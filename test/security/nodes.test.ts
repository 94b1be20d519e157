// What a kubelet can reach, with the Node authorizer and NodeRestriction together.
import { beforeAll, expect, test } from 'vitest';
import { NAMESPACE, PODS, pod } from '../../src/resources/core/pods/fixtures.ts';
import { testServer } from '../support/server.ts';

const api = testServer({
  change: (options) => ({
    ...options,
    authorization: { ...options.authorization, modes: ['Node', 'RBAC'] },
    admission: { enable: ['NodeRestriction'], disable: [] },
  }),
});
const mounting = (nodeName, secretName) => ({ nodeName, volumes: [{ name: 'v', secret: { secretName } }] });
let kubelet: typeof api;
const statusOf = async (path) => (await kubelet.get(path)).status;

beforeAll(async () => {
  for (const name of ['one', 'two']) {
    await api.must.post('/api/v1/nodes', { metadata: { name } });
    await api.must.post(`${NAMESPACE}/secrets`, { metadata: { name } });
    await api.must.post(PODS, pod(name, { ...mounting(name, name), automountServiceAccountToken: true }));
  }
  kubelet = await api.asUser('system:node:one', ['system:nodes']);
});

test("a node reads its own pod's Secret, and not another node's", async () => {
  expect(await statusOf(`${NAMESPACE}/secrets/one`)).toBe(200);
  expect(await statusOf(`${NAMESPACE}/secrets?fieldSelector=metadata.name=one`)).toBe(200);
  expect((await kubelet.get(`${NAMESPACE}/secrets/two`)).body.message).toContain(
    "no relationship found between node 'one'",
  );
  for (const query of [
    '',
    '?fieldSelector=metadata.name!=one',
    '?fieldSelector=metadata.name=two&fieldSelector=metadata.name=one',
  ])
    expect(await statusOf(`${NAMESPACE}/secrets${query}`)).toBe(403);
});

test('the name of a node without its group gives nothing', async () => {
  expect((await (await api.asUser('system:node:one')).get(`${NAMESPACE}/secrets/one`)).status).toBe(403);
});

test('access lasts while any pod of the node needs the Secret', async () => {
  await api.must.post(`${NAMESPACE}/secrets`, { metadata: { name: 'shared' } });
  for (const name of ['a', 'b']) await api.must.post(PODS, pod(name, mounting('one', 'shared')));
  await api.must.delete(`${PODS}/a?gracePeriodSeconds=0`);
  expect(await statusOf(`${NAMESPACE}/secrets/shared`)).toBe(200);
  await api.must.delete(`${PODS}/b?gracePeriodSeconds=0`);
  expect(await statusOf(`${NAMESPACE}/secrets/shared`)).toBe(403);
});

test("a claim leads to its volume and the Secret for mounting it, but not to the controller's", async () => {
  const secret = (name) => ({ name, namespace: 'default' });
  await api.must.post(
    PODS,
    pod('claiming', { nodeName: 'one', volumes: [{ name: 'v', persistentVolumeClaim: { claimName: 'c' } }] }),
  );
  await api.must.post(`${NAMESPACE}/secrets`, { metadata: { name: 'stage' } });
  await api.must.post('/api/v1/persistentvolumes', {
    metadata: { name: 'v' },
    spec: {
      capacity: { storage: '1Gi' },
      accessModes: ['ReadWriteOnce'],
      claimRef: { namespace: 'default', name: 'c' },
      csi: {
        driver: 'd',
        volumeHandle: 'h',
        nodeStageSecretRef: secret('stage'),
        controllerPublishSecretRef: secret('two'),
      },
    },
  });
  expect(await statusOf('/api/v1/persistentvolumes/v')).toBe(200);
  expect(await statusOf(`${NAMESPACE}/secrets/stage`)).toBe(200);
  expect(await statusOf(`${NAMESPACE}/secrets/two`)).toBe(403);
});

test.each([
  ['/api/v1/pods?fieldSelector=spec.nodeName=one', 200],
  ['/api/v1/pods?fieldSelector=spec.nodeName=two', 403],
  ['/api/v1/pods?fieldSelector=spec.nodeName!=one', 403],
  ['/api/v1/pods', 403],
  ['/api/v1/watch/pods?fieldSelector=spec.nodeName=one', 403],
  [`${PODS}/one`, 200],
  [`${PODS}/two`, 403],
  ['/api/v1/nodes?fieldSelector=metadata.name=one', 200],
  ['/api/v1/nodes/two', 403],
  ['/api/v1/nodes', 403],
  ['/api/v1/services', 200],
])('GET %s is %i', async (path, status) => expect(await statusOf(path)).toBe(status));

test.each([
  ['/api/v1/nodes/one', { metadata: { labels: { 'kubernetes.io/os': 'linux', own: 'a' } } }, undefined],
  ['/api/v1/nodes/two', { metadata: { labels: { own: 'a' } } }, 'is not allowed to modify node "two"'],
  ['/api/v1/nodes/one/status', { metadata: { labels: { 'node-role.kubernetes.io/x': '' } } }, 'modify labels'],
  ['/api/v1/nodes/one', { spec: { taints: null } }, 'modify taints'],
  [`${PODS}/one/status`, { status: { phase: 'Running' } }, undefined],
  [`${PODS}/two/status`, { status: { phase: 'Running' } }, 'spec.nodeName set to itself'],
  [`${PODS}/one/status`, { metadata: { labels: { a: 'b' } } }, 'cannot update labels'],
])('a patch of %s with %j', async (path, patch, refusal) => {
  const { status, text } = await kubelet.patch(path, patch);
  expect(status).toBe(refusal ? 403 : 200);
  if (refusal) expect(JSON.parse(text).message).toContain(refusal);
});

test("a node cannot delete or evict another's pod", async () => {
  expect((await kubelet.delete(`${PODS}/two`)).status).toBe(403);
  expect((await kubelet.post(`${PODS}/two/eviction`, { metadata: { name: 'two' } })).status).toBe(403);
  expect((await kubelet.delete(`${PODS}/one?dryRun=All`)).status).toBe(200);
});

test('a mirror pod may refer to nothing', async () => {
  const { uid } = (await api.must.get('/api/v1/nodes/one')).metadata;
  const metadata = {
    annotations: { 'kubernetes.io/config.mirror': 'x' },
    ownerReferences: [{ apiVersion: 'v1', kind: 'Node', name: 'one', uid, controller: true }],
  };
  expect((await kubelet.post(PODS, pod('m', mounting('one', 'two'), metadata))).status).toBe(403);
  expect((await kubelet.post(PODS, pod('m', { nodeName: 'one' }))).status).toBe(403);
  expect((await kubelet.post(PODS, pod('m', { nodeName: 'one' }, metadata))).status).toBe(201);
});

test('a node gets tokens only for its own pods and their audiences', async () => {
  const ask = async (name, audiences = []) => {
    const { uid } = (await api.must.get(`${PODS}/${name}`)).metadata;
    const spec = { audiences, boundObjectRef: { apiVersion: 'v1', kind: 'Pod', name, uid } };
    return (await kubelet.post(`${NAMESPACE}/serviceaccounts/default/token`, { spec })).status;
  };
  expect([await ask('one'), await ask('two'), await ask('one', ['vault'])]).toEqual([201, 403, 403]);
  expect((await kubelet.post(`${NAMESPACE}/serviceaccounts/default/token`, { spec: {} })).status).toBe(403);
});
