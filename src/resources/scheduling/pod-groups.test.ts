import { expect, onTestFinished, test, vi } from 'vitest';
import { asRelease, cellsOf, condition, containing, releaseServer } from '../../../test/support/release-server.ts';
import { startTestServer } from '../../../test/support/server.ts';

const api = releaseServer('1.37', { GenericWorkload: true, DRAWorkloadResourceClaims: true });
const withoutClaims = releaseServer('1.37', { GenericWorkload: true });
const API = '/apis/scheduling.k8s.io';
const [GROUPS, WORKLOADS] = ['podgroups', 'workloads'].map((each) => `${API}/v1beta1/namespaces/default/${each}`);

const metadata = { generateName: 'a-' };
const gang = (minCount) => ({ schedulingPolicy: { gang: { minCount } } });
const group = (spec = {}) => ({ metadata, spec: { ...gang(2), ...spec } });
const template = (name, rest = {}) => ({ name, ...gang(2), ...rest });
const workload = (podGroupTemplates, rest = {}) => ({ metadata, spec: { podGroupTemplates, ...rest } });
const claim = { name: 'gpu', resourceClaimName: 'gpu' };
const stored = async (path, object) => `${path}/${(await api.must.post(path, object)).metadata.name}`;

test('a new group gets its priority and its finalizer, and loses gated fields', async () => {
  await withoutClaims.must.post(`${API}/v1/priorityclasses`, {
    metadata: { name: 'usual' },
    value: 5,
    globalDefault: true,
  });
  const gated = {
    resourceClaims: [claim],
    preemptionPolicy: 'Never',
    parentCompositePodGroupName: 'a',
    schedulingConstraints: {},
  };
  const made = await withoutClaims.must.post(GROUPS, group(gated));
  expect(made.spec).toEqual({ ...gang(2), disruptionMode: { single: {} }, priorityClassName: 'usual', priority: 5 });
  expect(made.metadata.finalizers).toEqual(['scheduling.k8s.io/podgroup-protection']);
  expect((await withoutClaims.post(GROUPS, group({ priority: 6 }))).body.message).toContain(
    '(6) must match the priority computed (5)',
  );
  expect((await withoutClaims.post(GROUPS, group({ priorityClassName: 'none' }))).status).toBe(403);
});

test.each([
  [{ schedulingPolicy: {} }, 'spec.schedulingPolicy: Invalid value: "": must specify one of: `basic`, `gang`'],
  [gang(0), 'spec.schedulingPolicy.gang.minCount: Required value'],
  [gang(-1), 'must be greater than or equal to 1'],
  [{ disruptionMode: { single: {}, all: {} } }, '"{single, all}": must specify exactly one of'],
  [{ workloadRef: { workloadName: 'a' } }, 'spec.workloadRef.templateName: Required value'],
  [
    { resourceClaims: [claim, claim] },
    'spec.resourceClaims[1]: Duplicate value: {"name":"gpu","resourceClaimName":"gpu"}',
  ],
  [{ resourceClaims: Array(5).fill(claim) }, 'spec.resourceClaims: Too many: 5'],
  [{ resourceClaims: [{ name: 'a' }] }, 'must specify one of: `resourceClaimName`'],
])('refuses the group %j', async (spec, cause) =>
  expect((await api.post(GROUPS, group(spec))).causes).toEqual(containing(cause)),
);

test.each([
  [gang(3), []],
  [
    { schedulingPolicy: { gang: null, basic: {} } },
    ['basic: Invalid value: null: field is immutable', 'cannot be cleared'],
  ],
  [{ priority: 1 }, ['spec.priority: Invalid value: null: field is immutable']],
  [{ workloadRef: { workloadName: 'a', templateName: 'a' } }, ['spec.workloadRef: Invalid value: null']],
])('judges the change %j to a group', async (spec, causes) => {
  const answer = await api.patch(await stored(GROUPS, group()), { spec });
  expect([answer.status, answer.causes]).toEqual([causes.length > 0 ? 422 : 200, containing(...causes)]);
});

test("a group's status names only its claims, and shows in its row", async () => {
  const path = await stored(GROUPS, group({ resourceClaims: [claim] }));
  const report = (status) => api.patch(`${path}/status`, { status });
  expect((await report({ resourceClaimStatuses: [{ name: 'x' }] })).causes).toEqual(containing('must match the name'));
  expect((await cellsOf(api, path)).slice(1, 4)).toEqual(['Gang', '<none>', 'Pending']);
  await report({ resourceClaimStatuses: [claim], conditions: [condition('PodGroupInitiallyScheduled')] });
  expect((await cellsOf(api, path))[3]).toBe('Scheduled');
});

test.each([
  [workload([], { compositePodGroupTemplates: [{ name: 'a' }] }), 'must specify one of: `podGroupTemplates`'],
  [workload([template('a'), template('a')]), 'spec.podGroupTemplates[1]: Duplicate value'],
  [workload([...'abcdefghi'].map((name) => template(name))), 'Too many: 9'],
  [workload([template('a'), template('b', { priority: 1 })]), 'detected multiple priority configurations'],
  [workload([template('a', { priority: 1_000_000_001 })]), 'must be less than or equal to 1000000000'],
  [workload([template('a')], { controllerRef: { kind: 'a/b', name: 'a' } }), "may not contain '/'"],
])('refuses workload %#', async (object, cause) =>
  expect((await api.post(WORKLOADS, object)).causes).toEqual(containing(cause)),
);

test.each([
  [[template('b'), template('a', gang(5))], []],
  [
    [template('a'), template('c')],
    ['[1]: Forbidden: item may not be added', 'item may not be removed'],
  ],
  [[template('a', { disruptionMode: { all: {} } }), template('b')], ['[0].disruptionMode: Invalid value: null']],
])('judges change %# to a workload', async (podGroupTemplates, causes) => {
  const path = await stored(WORKLOADS, workload([template('a'), template('b')]));
  const answer = await api.patch(path, { spec: { podGroupTemplates } });
  expect([answer.status, answer.causes]).toEqual([causes.length > 0 ? 422 : 200, containing(...causes)]);
});

test('with housekeeping, a deleted group goes once its pods have ended', async () => {
  const server = await startTestServer(asRelease('1.37', { GenericWorkload: true }, { housekeeping: true }));
  onTestFinished(() => server.stop());
  const PODS = '/api/v1/namespaces/default/pods';
  const left = (...names) =>
    vi.waitFor(
      async () => expect((await server.must.get(GROUPS)).items.map((each) => each.metadata.name)).toEqual(names),
      10_000,
    );
  const spec = { schedulingGroup: { podGroupName: 'used' }, containers: [{ name: 'a', image: 'a' }] };
  await server.must.post(PODS, { metadata: { name: 'p' }, spec });
  for (const name of ['used', 'idle']) {
    await server.must.post(GROUPS, { ...group(), metadata: { name } });
    await server.must.delete(`${GROUPS}/${name}`);
  }
  await left('used');
  await server.must.patch(`${PODS}/p/status`, { status: { phase: 'Succeeded' } });
  await left();
});
