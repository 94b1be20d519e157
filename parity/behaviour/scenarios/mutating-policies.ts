export const needs = '/apis/admissionregistration.k8s.io/v1beta1/mutatingadmissionpolicies';

const API = 'admissionregistration.k8s.io/v1beta1';

const apply = (expression) => ({ patchType: 'ApplyConfiguration', applyConfiguration: { expression } });
const patch = (...operations) => ({ patchType: 'JSONPatch', jsonPatch: { expression: `[${operations.join(', ')}]` } });
const op = (name, path, rest = '') => `JSONPatch{op: "${name}", path: "${path}", ${rest}}`;
const data = (entries) => apply(`Object{data: {${entries}}}`);
const append = (text) => data(`"a": object.data.a + ${text}`);
const podSpec = (fields) => apply(`Object{spec: Object.spec{${fields}}}`);
const rule = (t, resource = 'configmaps', group = '', version = 'v1') =>
  t.admissionRule(resource, ['CREATE', 'UPDATE'], group, version);

function policy(t, name, { rules = [rule(t)], only = undefined, ...spec }) {
  const matchConstraints = {
    resourceRules: rules,
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': t.ns } },
    objectSelector: only && { matchLabels: { only } },
  };
  return t.object(API, 'MutatingAdmissionPolicy', t.name(name), {
    spec: { matchConstraints, reinvocationPolicy: 'Never', ...spec },
  });
}

/** Each spec is a policy and its `binding`. They are in force once this resolves. */
async function install(t, ...specs) {
  const sentinel = {
    rules: [rule(t, 'leases', 'coordination.k8s.io')],
    mutations: [apply('Object{spec: Object.spec{holderIdentity: "sentinel"}}')],
  };
  for (const [index, { binding, ...spec }] of [...specs, sentinel].entries()) {
    const { metadata } = await t.create(policy(t, `p${100 + index}`, spec));
    await t.create(
      t.object(API, 'MutatingAdmissionPolicyBinding', metadata.name, {
        spec: { policyName: metadata.name, ...binding },
      }),
    );
  }
  await t.until(async () => (await t.quiet.dryRun(t.lease('probe'))).json?.spec?.holderIdentity, 'the policies');
}

/** Gives each mutation a policy of its own, and tries `object` on each. */
async function each(t, object, rules, mutations, spec = {}) {
  await install(t, ...mutations.map((one, index) => ({ rules, only: `m${index}`, mutations: [one].flat(), ...spec })));
  const labelled = (index) => t.merge(object, { metadata: { labels: { only: `m${index}` } } });
  // kube-apiserver learns a new kind's schema within five seconds.
  await t.until(async () => (await t.quiet.dryRun(labelled(0))).status !== 503, 'the schema');
  for (const index of mutations.keys()) await t.dryRun(labelled(index));
}

const pod = (t) =>
  t.pod('p', {
    automountServiceAccountToken: false,
    containers: [t.container('app', { args: ['a', 'b'], env: [{ name: 'A', value: '1' }] })],
  });

export default {
  'apply configurations merge, and get defaults': (t) =>
    each(
      t,
      pod(t),
      [rule(t, 'pods')],
      [
        apply('Object{}'),
        apply('Object{metadata: Object.metadata{labels: {"a/b": "c"}, finalizers: ["a.test/b"]}}'),
        podSpec('containers: [Object.spec.containers{name: "side", image: "side:1"}]'),
        podSpec('initContainers: [Object.spec.initContainers{name: "side", image: "side", restartPolicy: "Always"}]'),
        podSpec(
          'containers: object.spec.containers.map(c, Object.spec.containers{name: c.name, env: [Object.spec.containers.env{name: "B", value: c.image}]})',
        ),
        podSpec('?hostname: optional.of("h"), ?subdomain: object.spec.?subdomain, activeDeadlineSeconds: 5'),
        podSpec('containers: []'),
        podSpec(
          'initContainers: [object.spec.containers[0]].map(c, Object.spec.initContainers{name: "i", image: c.image})',
        ),
        podSpec(
          'containers: [Object.spec.containers{name: "app", resources: Object.spec.containers.resources{limits: {"cpu": "1000m"}}}]',
        ),
        podSpec('securityContext: {"runAsUser": 5}'),
        podSpec('activeDeadlineSeconds: 5.0'),
        apply('Object{metadata: Object.metadata{annotations: object.metadata.labels}}'),
        podSpec('dnsPolicy: ""'),
        podSpec('hostname: Object.spec{hostname: "inner"}.hostname'),
        podSpec('hostname: has(Object{a: 1}.b) || Object{a: 1} != Object{a: 1} ? "x" : "y"'),
        apply('Object{kind: "Other", apiVersion: "v9"}'),
        apply('Object{metadata: Object.metadata{name: "renamed"}}'),
        podSpec('hostname: "Not Valid"'),
      ],
    ),
  'apply configurations that fail': (t) =>
    each(
      t,
      pod(t),
      [rule(t, 'pods')],
      [
        podSpec('absent: 1'),
        podSpec('hostname: 1'),
        podSpec('hostname: object.spec.absent'),
        podSpec('containers: [{"name": "app", "workingDir": "/tmp"}]'),
        podSpec('overhead: {"cpu": "x"}'),
        podSpec('tolerations: []'),
        podSpec('nodeSelector: {"a": "b"}'),
        podSpec('containers: [Object.spec.containers{name: "app", args: ["c"]}]'),
        podSpec('containers: [Object.spec.containers{image: "nameless"}]'),
        podSpec('containers: [Object.spec.containers{name: "a"}, Object.spec.containers{name: "a"}]'),
        podSpec('containers: [Object.spec.other{name: "a"}]'),
        apply('Object{spec: Object.status{}}'),
        [podSpec('absent: 1'), podSpec('hostname: "h"'), podSpec('hostname: 1')],
      ],
    ),
  'JSON patches': (t) =>
    each(
      t,
      pod(t),
      [rule(t, 'pods')],
      [
        patch(op('add', '/spec/containers/-', 'value: Object.spec.containers{name: "side", image: "side"}')),
        patch(op('add', '/spec/containers/0/args/0', 'value: "first"'), op('remove', '/spec/containers/0/env')),
        patch('JSONPatch{op: "add", path: "/metadata/labels/" + jsonpatch.escapeKey("a.test/b"), value: "c"}'),
        patch(op('add', '/metadata/annotations', 'value: {"k": jsonpatch.escapeKey("~/~1")}')),
        patch(op('copy', '/spec/hostname', 'from: "/metadata/name"')),
        patch(op('move', '/spec/containers/0/command', 'from: "/spec/containers/0/args"')),
        patch(op('test', '/metadata/name', 'value: "p"'), op('add', '/spec/hostname', 'value: "yes"')),
        patch(op('add', '/spec/hostname', 'value: "no"'), op('test', '/metadata/name', 'value: "other"')),
        patch(op('test', '/spec/hostname', 'value: "other"'), op('add', '/spec/hostname', 'value: "no"')),
        patch(op('replace', '/spec/dnsPolicy', 'value: null')),
        patch(op('add', '/spec/activeDeadlineSeconds', 'value: 7u')),
        patch(op('add', '/spec/activeDeadlineSeconds', 'value: 7.0')),
        patch(op('add', '/spec/initContainers', 'value: [{"name": "i", "image": "i"}]')),
        patch(op('add', '/spec/containers/0/args', 'value: [dyn(b"a"), dyn(duration("90s")), dyn(timestamp(0))]')),
        patch(op('add', '/spec/nodeSelector', 'value: object.metadata.labels')),
        patch(op('add', '/spec/hostname')),
      ],
    ),
  'JSON patches that fail': (t) =>
    each(
      t,
      pod(t),
      [rule(t, 'pods')],
      [
        patch(op('add', '/spec/absent/a', 'value: 1')),
        patch(op('add', '/spec/containers/5', 'value: 1')),
        patch(op('remove', '/spec/hostname')),
        patch(op('remove', '/spec/containers/5')),
        patch(op('replace', '/spec/containers/5', 'value: 1')),
        patch(op('test', '/spec/absent/a', 'value: 1')),
        patch(op('test', '/spec/containers/5', 'value: 1')),
        patch(op('move', '/spec/a', 'from: "/spec/absent/a"')),
        patch(op('move', '/spec/a', 'from: "/spec/absent"')),
        patch(op('move', '/spec/absent/a', 'from: "/spec/dnsPolicy"')),
        patch(op('copy', '/spec/a', 'from: "/spec/containers/5"')),
        patch(op('copy', '/spec/a')),
        patch(op('add', '/spec/containers/x', 'value: 1')),
        patch(op('invent', '/spec')),
        patch(op('add', '/spec/absent', 'value: 1')),
        patch(op('add', '/spec/hostname', 'value: 1')),
        patch(op('add', '/spec/securityContext', 'value: Object.a{seLinuxOptions: Object.b{}}')),
        patch('JSONPatch{op: "add", path: dyn(1)}'),
      ],
    ),
  'failures are ignored on request, but not an object that cannot be decoded': (t) =>
    each(
      t,
      t.configMap('c'),
      [rule(t)],
      [
        [data('"b": object.absent'), data('"c": "3"')],
        [patch(op('remove', '/absent')), data('"c": "3"')],
        patch(op('add', '/absent', 'value: 1')),
      ],
      { failurePolicy: 'Ignore' },
    ),
  async 'custom objects'(t) {
    const { array, integer, keyedBy, object, string } = t.schema;
    const part = object({ name: string(), size: integer({ default: 3 }) }, { required: ['name'] });
    await t.define(object({ parts: array(part, keyedBy('name')), tags: array(string()) }));
    await each(
      t,
      t.widget('w', { parts: [{ name: 'a' }] }),
      [rule(t, 'widgets', t.group)],
      [
        podSpec('parts: [Object.spec.parts{name: "b"}]'),
        podSpec('tags: ["a"]'),
        podSpec('absent: 1'),
        patch(op('add', '/spec/tags', 'value: ["a"]')),
        patch(op('add', '/spec/tags', 'value: 1')),
      ],
    );
  },
  async 'expressions that are refused'(t) {
    const refused = [
      { mutations: [apply('{"a": 1}')] },
      { mutations: [apply('Object.spec{}')] },
      { mutations: [apply('Objects{a: 1}')] },
      { mutations: [apply('Object{a: absent, ?b: 1}')] },
      { mutations: [apply('Object{a: params.a, b: variables.b}')] },
      { mutations: [apply('Object{a: [Object.a{}, Object.b{}]}')] },
      { mutations: [apply('Object{a 1}')] },
      { mutations: [patch()] },
      { mutations: [patch('Object{}')] },
      { mutations: [patch('JSONPatch{op: 1}')] },
      { mutations: [patch('JSONPatch{path: jsonpatch.escapeKey(1)}')] },
      { mutations: [{ ...patch(op('remove', '/a')), ...apply('Object{}') }] },
      { mutations: [apply('Object{}')], variables: [{ name: 'a', expression: 'Object{}' }] },
      { mutations: [apply('Object{}')], variables: [{ name: 'a', expression: 'jsonpatch.escapeKey("a")' }] },
      {
        mutations: [apply('Object{}')],
        variables: [{ name: 'a', expression: 'true' }],
        matchConditions: [{ name: 'a', expression: 'variables.a' }],
      },
      { mutations: [apply('Object{}')], rules: [t.admissionRule('configmaps', ['DELETE'])] },
    ];
    for (const spec of refused) await t.dryRun(policy(t, 'refused', spec));
  },
  async 'variables, conditions and what expressions can read'(t) {
    await install(t, {
      matchConditions: [{ name: 'sized', expression: 'int(object.data.a) > 0' }],
      variables: [{ name: 'twice', expression: 'object.data.a + object.data.a' }],
      mutations: [
        data('"a": string(variables.twice)'),
        data('"a": string(variables.twice)'),
        data(
          '"operation": request.operation, "old": oldObject == null ? "none" : string(oldObject.data.a), "phase": namespaceObject.status.phase, "may": string(authorizer.group("").resource("pods").check("get").allowed())',
        ),
      ],
    });
    for (const a of ['0', 'x']) await t.dryRun(t.configMap('c', { a }));
    await t.post(t.configMap('c'));
    await t.patch(t.configMap('c'), 'merge', { data: { a: '2' } });
    await t.apply(t.configMap('d'), 'alice');
    await t.delete(t.configMap('c'));
  },
  async parameters(t) {
    for (const name of ['x', 'y']) await t.create(t.secret(name, { metadata: { labels: { set: 'one' } } }));
    const using = (only, paramRef, kind = 'Secret') => ({
      only,
      paramKind: { apiVersion: 'v1', kind },
      mutations: [data('params == null ? "none" : string(params.metadata.name): "seen"')],
      binding: { paramRef: paramRef && { parameterNotFoundAction: 'Deny', ...paramRef } },
    });
    const specs = [
      using('named', { name: 'x' }),
      using('selected', { selector: { matchLabels: { set: 'one' } } }),
      using('denied', { name: 'absent' }),
      using('allowed', { name: 'absent', parameterNotFoundAction: 'Allow' }),
      using('unreferenced', undefined),
      using('unknown', { name: 'x' }, 'Absent'),
    ];
    await install(t, ...specs);
    for (const { only } of specs) await t.dryRun(t.configMap('c', undefined, { labels: { only } }));
  },
  async reinvocation(t) {
    const again = { reinvocationPolicy: 'IfNeeded' };
    await install(
      t,
      { only: 'alone', mutations: [append('"x"')], ...again },
      // kube-apiserver runs policies in no fixed order, so these add the same.
      { only: 'three', mutations: [append('"x"')], ...again },
      { only: 'three', mutations: [append('"x"')] },
      { only: 'three', mutations: [append('"x"')], ...again },
      { only: 'relabel', mutations: [apply('Object{metadata: Object.metadata{labels: {"only": "late"}}}')] },
      { only: 'late', mutations: [append('"late"')], ...again },
      {
        only: 'once',
        matchConditions: [{ name: 'short', expression: 'object.data.a.size() < 2' }],
        mutations: [append('"x"')],
        ...again,
      },
    );
    for (const only of ['alone', 'three', 'relabel', 'once'])
      await t.dryRun(t.configMap('c', undefined, { labels: { only } }));
  },
  async 'another version, and a subresource'(t) {
    await install(
      t,
      { rules: [rule(t, 'horizontalpodautoscalers', 'autoscaling', 'v2')], mutations: [podSpec('maxReplicas: 9')] },
      { rules: [rule(t, 'deployments/scale', 'apps')], mutations: [podSpec('replicas: object.spec.replicas + 1')] },
      {
        rules: [rule(t, 'replicasets/scale', 'apps')],
        mutations: [patch(op('replace', '/spec/replicas', 'value: 7'))],
      },
    );
    await t.patch(await t.create(t.replicaSet('r')), 'merge', { spec: { replicas: 5 } }, '/scale');
    await t.dryRun({ ...t.autoscaler('a'), apiVersion: 'autoscaling/v1' });
    const deployment = await t.create(t.deployment('d'));
    await t.patch(deployment, 'merge', { spec: { replicas: 5 } }, '/scale');
  },
  async columns(t) {
    const created = await t.create(policy(t, 'p', { mutations: [apply('Object{}')] }));
    await t.get(created, {
      accept: 'application/json;as=Table;v=v1;g=meta.k8s.io',
      pick: ({ rows }) => rows[0].cells.slice(0, -1),
    });
  },
};
