// Like objects share their field sets and labels, and in a large collection a write also makes the protobuf form.
import { once } from 'node:events';
import { beforeAll, expect, test } from 'vitest';
import { fromProtobuf, PROTOBUF } from '../support/protobuf.ts';
import { testServer } from '../support/server.ts';

const api = testServer();
const DEPLOYMENTS = '/apis/apps/v1/namespaces/default/deployments';
const COUNT = 200;

const deployment = (name) => ({
  metadata: { name, labels: { app: 'a' } },
  spec: {
    selector: { matchLabels: { app: 'a' } },
    template: { metadata: { labels: { app: 'a' } }, spec: { containers: [{ name: 'a', image: `é:${name}` }] } },
  },
});

async function expectSameInBoth(path, headers = (accept) => ({ accept })) {
  const [json, protobuf] = await Promise.all(
    ['application/json', PROTOBUF].map((type) => api.get(path, headers(type))),
  );
  expect(fromProtobuf(protobuf.bytes)).toEqual(json.body);
}

beforeAll(() =>
  Promise.all(Array.from({ length: COUNT }, (_, index) => api.must.post(DEPLOYMENTS, deployment(`d${index}`)))),
);

test('protobuf shows what JSON does, after every kind of write', async () => {
  await expectSameInBoth(DEPLOYMENTS);
  await api.must.patch(`${DEPLOYMENTS}/d1`, { spec: { paused: true } });
  await api.must.patch(`${DEPLOYMENTS}/d2`, {});
  await api.must.patch(`${DEPLOYMENTS}/d3?dryRun=All`, { spec: { replicas: 3 } });
  await api.must.patch(`${DEPLOYMENTS}/d4/status`, { status: { replicas: 4 } });
  await api.must.patch(`${DEPLOYMENTS}/d5/scale`, { spec: { replicas: 5 } });
  await api.must.delete(`${DEPLOYMENTS}/d6?propagationPolicy=Orphan`);
  for (const path of ['', '/d1', '/d2', '/d3', '/d4/status', '/d5', '/d5/scale', '/d6'])
    await expectSameInBoth(DEPLOYMENTS + path);
  await expectSameInBoth(`${DEPLOYMENTS}/d1`, (type) => ({
    accept: `${type};as=PartialObjectMetadata;g=meta.k8s.io;v=v1`,
  }));
});

test('so do its events, and that of a deletion has the version of the deletion', async () => {
  const { resourceVersion } = (await api.must.get(`${DEPLOYMENTS}?limit=1`)).metadata;
  const { stream, close } = await api.watch(`${DEPLOYMENTS}?resourceVersion=${resourceVersion}`, { accept: PROTOBUF });
  async function eventAfter(write) {
    const [[frame], written] = await Promise.all([once(stream, 'data'), write()]);
    return [fromProtobuf(frame.subarray(frame.indexOf('k8s\0'))), written];
  }
  const [modified, written] = await eventAfter(() => api.must.patch(`${DEPLOYMENTS}/d7`, { spec: { replicas: 7 } }));
  const [deleted] = await eventAfter(() => api.must.delete(`${DEPLOYMENTS}/d7`));
  close();
  expect(modified).toEqual(written);
  expect(Number(deleted.metadata.resourceVersion)).toBeGreaterThan(Number(written.metadata.resourceVersion));
});

test("a change to one object's field set or labels is no other's", async () => {
  const fieldsOf = ({ metadata }) => metadata.managedFields[0].fieldsV1;
  const usual = fieldsOf(await api.must.get(`${DEPLOYMENTS}/d10`));
  const edits = [
    { op: 'remove', path: '/metadata/managedFields/0/fieldsV1/f:spec/f:replicas' },
    { op: 'replace', path: '/metadata/labels/app', value: 'b' },
  ];
  expect(fieldsOf(await api.must.patch(`${DEPLOYMENTS}/d11`, edits, 'json'))['f:spec']['f:replicas']).toBeUndefined();
  for (const name of ['e1', 'e2', 'e3'])
    expect(fieldsOf(await api.must.post(DEPLOYMENTS, deployment(name)))).toEqual(usual);
  const paused = deployment('e4');
  paused.spec.paused = true;
  expect(fieldsOf(await api.must.post(DEPLOYMENTS, paused))['f:spec']).toEqual({ ...usual['f:spec'], 'f:paused': {} });
  expect((await api.must.get(`${DEPLOYMENTS}?labelSelector=app=b`)).items).toHaveLength(1);
});

test("one version's metadata is not served for another's", async () => {
  const scalers = (version) => `/apis/autoscaling/${version}/namespaces/default/horizontalpodautoscalers`;
  const metrics = [
    { type: 'Resource', resource: { name: 'memory', target: { type: 'Utilization', averageUtilization: 5 } } },
  ];
  const spec = { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'd1' }, maxReplicas: 2, metrics };
  await api.must.post(scalers('v2'), { metadata: { name: 'a' }, spec });
  const as = (kind) => (type) => ({ accept: `${type};as=${kind};g=meta.k8s.io;v=v1` });
  await api.get(scalers('v2'), as('PartialObjectMetadataList')(PROTOBUF));
  await expectSameInBoth(`${scalers('v1')}/a`, as('PartialObjectMetadata'));
});

test('watchers of one label get the same only where the rest of their selections is the same', async () => {
  const maps = (namespace) => `/api/v1/${namespace && `namespaces/${namespace}/`}configmaps`;
  const { resourceVersion } = (await api.must.get(maps(''))).metadata;
  const cases = [
    ['', '', ['one', 'two', 'three']],
    ['', '', ['one', 'two', 'three']],
    ['default', '', ['one', 'two']],
    ['kube-public', '', ['three']],
    ['', ',size in (1,3)', ['one', 'three']],
    ['', ',size in (2,3)', ['two', 'three']],
    ['', ',size notin (2,3)', ['one']],
    ['', '&fieldSelector=metadata.name!=one', ['two', 'three']],
    ['', '&fieldSelector=metadata.name!=two', ['one', 'three']],
  ];
  const watches = [];
  for (const [namespace, rest] of cases)
    watches.push(
      await api.watch(
        encodeURI(
          `${maps(namespace)}?timeoutSeconds=2&resourceVersion=${resourceVersion}&labelSelector=fan=out${rest}`,
        ),
      ),
    );
  for (const [namespace, name, size] of [
    ['default', 'one', '1'],
    ['default', 'two', '2'],
    ['kube-public', 'three', '3'],
  ])
    await api.must.post(maps(namespace), { metadata: { name, labels: { fan: 'out', size } } });
  const namesIn = async (watch) => (await watch.take()).map(({ object }) => object.metadata.name);
  expect(await Promise.all(watches.map(namesIn))).toEqual(cases.map(([, , names]) => names));
});
