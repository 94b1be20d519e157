import { expect, onTestFinished, test } from 'vitest';
import { testServer } from '../support/server.ts';

const api = testServer({
  change: (options) => ({
    ...options,
    apis: new Map([['admissionregistration.k8s.io/v1beta1', true]]),
    gates: new Map([['MutatingAdmissionPolicy', true]]),
  }),
});
const POLICIES = '/apis/admissionregistration.k8s.io/v1beta1/mutatingadmissionpolicies';
const BINDINGS = '/apis/admissionregistration.k8s.io/v1beta1/mutatingadmissionpolicybindings';

const apply = (expression) => ({ patchType: 'ApplyConfiguration', applyConfiguration: { expression } });
const patch = (operations) => ({ patchType: 'JSONPatch', jsonPatch: { expression: `[${operations}]` } });
const spec = (fields) => apply(`Object{spec: Object.spec{${fields}}}`);
const append = (text) => spec(`hostname: object.spec.hostname + ${text}`);
const rules = (resource, operation = 'CREATE') => ({
  resourceRules: [{ apiGroups: ['*'], apiVersions: ['*'], resources: [resource], operations: [operation] }],
});
const policy = (name, mutations, rest = {}) => ({
  metadata: { name },
  spec: { matchConstraints: rules('pods'), reinvocationPolicy: 'Never', mutations, ...rest },
});

async function install(name, mutations, rest = {}, binding = {}) {
  await api.must.post(POLICIES, policy(name, mutations, rest));
  await api.must.post(BINDINGS, { metadata: { name }, spec: { policyName: name, ...binding } });
  onTestFinished(async () => {
    for (const path of [BINDINGS, POLICIES]) await api.must.delete(`${path}/${name}`);
  });
}

async function admit() {
  const pod = { metadata: { name: 'p' }, spec: { hostname: 'h', containers: [{ name: 'app', image: 'app:1' }] } };
  return JSON.parse((await api.post('/api/v1/namespaces/default/pods?dryRun=All', pod)).text);
}

test('an apply configuration merges by key, and the result gets defaults and the built-in plugins', async () => {
  await install('a', [
    spec('containers: [Object.spec.containers{name: "side", image: "side"}], ?subdomain: object.spec.?subdomain'),
  ]);
  const { containers, subdomain } = (await admit()).spec;
  expect(
    containers.map(({ name, imagePullPolicy, volumeMounts }) => [name, imagePullPolicy, volumeMounts.length]),
  ).toEqual([
    ['app', 'IfNotPresent', 1],
    ['side', 'Always', 1],
  ]);
  expect(subdomain).toBeUndefined();
});

test('a JSON patch applies whole, or not at all if its test fails', async () => {
  await install('a', [
    patch(
      'JSONPatch{op: "add", path: "/metadata/labels", value: {}}, JSONPatch{op: "add", path: "/metadata/labels/" + jsonpatch.escapeKey("a.test/b"), value: "c"}',
    ),
    patch(
      'JSONPatch{op: "remove", path: "/metadata/labels"}, JSONPatch{op: "test", path: "/spec/hostname", value: "other"}',
    ),
  ]);
  expect((await admit()).metadata.labels).toEqual({ 'a.test/b': 'c' });
});

test.each([
  [spec('absent: 1'), '.spec.absent: field not declared in schema'],
  [spec('tolerations: []'), 'may not mutate atomic arrays, maps or structs: .spec.tolerations'],
  [
    spec('containers: [{"name": "app"}]'),
    '.spec.containers: element 0: associative list with keys may not have non-map',
  ],
  [spec('dnsPolicy: null'), '.spec.dnsPolicy: an apply configuration cannot hold a value of type null_type'],
  [spec('overhead: {"cpu": "x"}'), 'unable to convert unstructured object to /v1, Kind=Pod: quantities must match'],
  [apply('Object{spec: Object.status{}}'), 'unexpected type name "Object.status", expected "Object.spec"'],
  [append('object.absent'), 'no such key: absent'],
  [
    patch('JSONPatch{op: "test", path: "/a/b", value: 1}'),
    'JSON Patch: test operation does not apply: is missing path',
  ],
  [patch('JSONPatch{op: "add", path: "/a", value: optional.none()}'), 'optional.none() dereference'],
])('a failure refuses the request, unless the policy ignores it: %#', async (mutation, why) => {
  await install('a', [mutation, append('"x"')], { failurePolicy: 'Ignore' });
  expect((await admit()).spec.hostname).toBe('hx');
  await install('b', [mutation]);
  const { code, reason, message } = await admit();
  expect([code, reason]).toEqual([403, 'Invalid']);
  expect(message).toMatch(/^policy 'b' with binding 'b' denied request: /);
  expect(message).toContain(why);
});

test('a patch that adds an unknown field cannot be ignored', async () => {
  await install('a', [patch('JSONPatch{op: "add", path: "/spec/absent", value: 1}')], { failurePolicy: 'Ignore' });
  expect(await admit()).toMatchObject({ code: 500, message: expect.stringContaining('unknown field "spec.absent"') });
});

test('a value that holds another many times is bounded', async () => {
  const variables = Array.from({ length: 12 }, (_, index) => ({
    name: `v${index}`,
    expression: index === 0 ? `dyn("${'x'.repeat(2000)}")` : `dyn([${`variables.v${index - 1},`.repeat(8)}])`,
  }));
  await install('a', [patch('JSONPatch{op: "add", path: "/a", value: variables.v11}')], { variables });
  expect((await admit()).message).toContain('the patch is larger than 3145728 bytes');
});

test('policies run by name, and those that ask for it once more', async () => {
  await install('b', [append('"b"')]);
  await install('a', [append('"a"')], { reinvocationPolicy: 'IfNeeded' });
  await install('c', [append('"c"')], { matchConditions: [{ name: 'no', expression: 'object.spec.hostname == "h"' }] });
  expect((await admit()).spec.hostname).toBe('haba');
});

test('a policy runs with each parameter, and its variables see the object as it is', async () => {
  for (const name of ['x', 'y'])
    await api.must.post('/api/v1/namespaces/default/secrets', { metadata: { name, labels: { set: 'one' } } });
  const rest = {
    paramKind: { apiVersion: 'v1', kind: 'Secret' },
    variables: [{ name: 'next', expression: 'object.spec.hostname + params.metadata.name' }],
  };
  const [mutation, parameterNotFoundAction] = [spec('hostname: variables.next'), 'Deny'];
  await install('a', [mutation, mutation], rest, {
    paramRef: { selector: { matchLabels: { set: 'one' } }, parameterNotFoundAction },
  });
  expect((await admit()).spec.hostname).toBe('hxxyy');
  await install('b', [mutation], rest, { paramRef: { name: 'absent', parameterNotFoundAction } });
  expect(await admit()).toMatchObject({ reason: 'Forbidden', message: expect.stringContaining('no params found') });
});

test('no policy applies to policies', async () => {
  await install('a', [spec('absent: 1')], { matchConstraints: rules('*') });
  expect((await api.post(`${POLICIES}?dryRun=All`, policy('b', [apply('Object{}')]))).status).toBe(201);
});

test.each([
  [[apply('Object.spec{}')], {}, 'must evaluate to Object but got Object.spec'],
  [[patch('JSONPatch{op: 1}')], {}, "expected type of field 'op' is 'string' but provided type is 'int'"],
  [[apply('Object{}')], { variables: [{ name: 'a', expression: 'Object{}' }] }, "undeclared reference to 'Object'"],
  [[apply('Object{}')], { matchConstraints: rules('pods', 'DELETE') }, 'Unsupported value: "DELETE"'],
  [[{ patchType: 'JSONPatch' }], {}, 'must be specified when patchType is JSONPatch'],
])('a bad policy is refused: %#', async (mutations, rest, why) => {
  expect(JSON.parse((await api.post(POLICIES, policy('bad', mutations, rest))).text).message).toContain(why);
});
