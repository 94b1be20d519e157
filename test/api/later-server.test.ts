// What changed from 1.34 on, in all that is not one built-in kind's own.
import { once } from 'node:events';
import { createGunzip } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { rule as admissionRule, serveWebhooks } from '../support/admission.ts';
import { DEFINITIONS, definitionOf } from '../support/definition.ts';
import { testServer } from '../support/server.ts';

const MAPS = '/api/v1/namespaces/default/configmaps';
const LONG = 'a'.repeat(64);
const like = (text) => expect.stringContaining(text);
const object = (properties, rest = {}) => ({ type: 'object', properties, ...rest });
const rules = (...texts) => ({ 'x-kubernetes-validations': texts.map((rule) => ({ rule })) });
const setOf = (items) => ({ type: 'array', items, maxItems: 9, 'x-kubernetes-list-type': 'set' });

let serial = 0;
async function define(api, spec, versions = [{}]) {
  const schema = { properties: { spec, status: object({ size: { type: 'integer' } }) } };
  const definition = await api.must.post(DEFINITIONS, definitionOf(`Hat${++serial}`, { schema, versions }));
  const { names, group } = definition.spec;
  const at = (version = 'v1') => `/apis/${group}/${version}/${names.plural}`;
  await expect.poll(async () => (await api.get(at())).status).toBe(200);
  const hat = (rest, version = 'v1') => ({
    apiVersion: `${group}/${version}`,
    kind: names.kind,
    metadata: { name: 'a' },
    ...rest,
  });
  return { at, hat, path: `${DEFINITIONS}/${definition.metadata.name}`, definition };
}

const causesOf = (spec, value) => async (api) => {
  const { at, hat } = await define(api, spec);
  return (await api.post(at(), hat({ spec: value }))).causes;
};
const tryDefinition = (api, schema) => api.post(`${DEFINITIONS}?dryRun=All`, definitionOf('Hat', { schema }));
const takes = (schema) => async (api) => (await tryDefinition(api, schema)).status === 201;
const compiles = (rule) => takes(object({ text: { type: 'string' } }, rules(rule)));
const warningsOf = (spec) => async (api) => (await tryDefinition(api, object({ spec }))).warnings;
const metadataCauses = (metadata) => async (api) =>
  (await api.post(`${MAPS}?dryRun=All`, { metadata: { name: 'a', ...metadata } })).causes;
const managers = ({ metadata }) => metadata.managedFields?.map(({ manager }) => manager).sort();

async function securityWarnings(api, level, spec, version = 'latest') {
  const labels = { 'pod-security.kubernetes.io/warn': level, 'pod-security.kubernetes.io/warn-version': version };
  const { metadata } = await api.must.post('/api/v1/namespaces', { metadata: { generateName: 'a-', labels } });
  const template = { spec: { containers: [{ name: 'app', image: 'app' }], ...spec } };
  const path = `/api/v1/namespaces/${metadata.name}/podtemplates`;
  return (await api.post(path, { metadata: { name: 'a' }, template })).warnings.join();
}
const UNMASKED = {
  hostUsers: false,
  containers: [{ name: 'app', image: 'app', securityContext: { procMount: 'Unmasked', runAsUser: 0 } }],
};
const minded = (level, version?) => async (api) =>
  (await securityWarnings(api, level, UNMASKED, version)).match(
    /procMount(?= \()|runAsUser=0(?= \()|runAsNonRoot(?= !=)/g,
  ) ?? [];

/** The release in which it changed, what is asked, and the answers before and from then on. */
const CHANGES = {
  'an unknown format of a string': [
    '1.34',
    warningsOf({ type: 'string', format: 'hat' }),
    [],
    ['unrecognized format "hat"'],
  ],
  'an owner without a kind': [
    '1.34',
    metadataCauses({ ownerReferences: [{ apiVersion: 'v1', kind: '', name: 'a', uid: '1' }] }),
    [like('"": kind must not be empty')],
    [like('"": must not be empty')],
  ],

  'a failed rule about a scalar': [
    '1.35',
    causesOf({ type: 'integer', ...rules('self < 3') }, 4),
    ['spec: Invalid value: "integer": failed rule: self < 3'],
    ['spec: Invalid value: 4: failed rule: self < 3'],
  ],
  'a failed rule about an object': [
    '1.35',
    causesOf(object({}, rules('false')), {}),
    ['spec: Invalid value: "object": failed rule: false'],
    ['spec: Invalid value: failed rule: false'],
  ],
  'sorting in a new rule': ['1.35', compiles('[2, 1].sort() == [1, 2]'), false, true],
  'the format of a short name': [
    '1.35',
    causesOf({ type: 'string', format: 'k8s-short-name' }, 'a.b'),
    [],
    [like('k8s-short-name')],
  ],
  'the key of a label': [
    '1.35',
    metadataCauses({ labels: { 'a/b/c': '' } }),
    [like('a qualified name')],
    [like('a valid label key')],
  ],
  'a long label': [
    '1.35',
    metadataCauses({ labels: { [LONG]: LONG } }),
    [like('63 characters'), like('63 characters')],
    [like('63 bytes'), like('63 bytes')],
  ],
  'a selector whose values end in two commas': [
    '1.35',
    async (api) => (await api.get(`${MAPS}?labelSelector=a+in+(b,,)`)).status,
    400,
    200,
  ],
  'a write to the status that differs in the spec of another version': [
    '1.35',
    async (api) => {
      const subresources = { status: {} };
      const { at, hat } = await define(api, { type: 'integer' }, [{ subresources }, { name: 'v2', subresources }]);
      await api.must.patch(`${at()}/a?fieldManager=one`, hat({ spec: 1 }), 'apply');
      return (await api.patch(`${at('v2')}/a/status?fieldManager=two`, hat({ spec: 2 }, 'v2'), 'apply')).status;
    },
    409,
    200,
  ],
  'baseline in a user namespace': ['1.35', minded('baseline'), ['procMount'], []],
  'restricted in a user namespace': [
    '1.35',
    minded('restricted'),
    ['procMount', 'runAsNonRoot', 'runAsUser=0'],
    ['procMount'],
  ],
  'the standard of 1.34 in a user namespace': ['1.35', minded('baseline', 'v1.34'), ['procMount'], ['procMount']],

  'an integer that is too large for its format': [
    '1.36',
    causesOf({ type: 'integer', format: 'int32' }, 2 ** 31),
    [],
    ['<nil>: Invalid value: "": Checked value must be of type integer with format int32 in spec'],
  ],
  'a number that is too large for a float': [
    '1.36',
    causesOf({ type: 'number', format: 'float' }, 1e39),
    [],
    [like('format float')],
  ],
  'a bound with a fraction for an integer': [
    '1.36',
    causesOf({ type: 'integer', minimum: 1.5 }, 2),
    [],
    [like('Minimum boundary')],
  ],
  'an unknown format of an integer': [
    '1.36',
    warningsOf({ type: 'integer', format: 'uint8' }),
    [],
    ['unrecognized format "uint8"'],
  ],
  'a label that is sent to the status': [
    '1.36',
    async (api) => {
      const { at, hat } = await define(api, { type: 'integer' }, [{ subresources: { status: {} } }]);
      await api.must.post(`${at()}?fieldManager=one`, hat({ spec: 1 }));
      return managers(await api.must.patch(`${at()}/a/status?fieldManager=two`, { metadata: { labels: { a: 'b' } } }));
    },
    ['one', 'two'],
    ['one'],
  ],
  "a label that is sent to a definition's status": [
    '1.36',
    async (api) => {
      const { path } = await define(api, { type: 'string' });
      return managers(
        await api.must.patch(`${path}/status?fieldManager=two`, { metadata: { labels: { a: 'b' } } }),
      ).includes('two');
    },
    false,
    true,
  ],
  'the warning about an address with zeros': [
    '1.36',
    async (api) => {
      const spec = { podSelector: {}, ingress: [{ from: [{ ipBlock: { cidr: '127.0.0.00/8' } }] }] };
      const path = '/apis/networking.k8s.io/v1/namespaces/default/networkpolicies';
      return (await api.post(path, { metadata: { name: 'a' }, spec })).warnings.join();
    },
    like('will be considered invalid'),
    like('is invalid: use'),
  ],
  'an example in OpenAPI': [
    '1.36',
    async (api) => {
      const { definition } = await define(api, {
        type: 'string',
        example: 'a bowler',
        externalDocs: { url: 'https://hats.test' },
      });
      const { components } = await api.must.get('/openapi/v3/apis/example.com/v1');
      const { text } = await api.get('/openapi/v2', {
        accept: 'application/com.github.proto-openapi.spec.v2.v1.0+protobuf',
      });
      const { spec } = components.schemas[`com.example.v1.${definition.spec.names.kind}`].properties;
      return [spec.example, text.includes('a bowler'), text.includes('https://hats.test')];
    },
    [undefined, false, false],
    ['a bowler', true, true],
  ],

  'the columns of definitions': [
    '1.37',
    async (api) => {
      const { path } = await define(api, { type: 'string' }, [{ name: 'v2' }, {}, { name: 'v3', served: false }]);
      return (await api.must.get(path, { accept: 'application/json;as=Table;g=meta.k8s.io;v=v1' })).rows[0].cells.slice(
        1,
      );
    },
    [like('Z')],
    ['Cluster', 'v1,v2(storage)', like('Z'), 'example.com', like('Hat'), '', true],
  ],
  'the precondition of a definition': [
    '1.37',
    async (api) =>
      (await api.delete((await define(api, { type: 'string' })).path, { preconditions: { uid: '1' } })).body.message,
    like('Precondition failed'),
    like('precondition failed'),
  ],
  'a set of objects': [
    '1.37',
    warningsOf(setOf(object({}, { 'x-kubernetes-map-type': 'atomic' }))),
    [],
    [like('is not supported')],
  ],
  'a set and a list with repeats': [
    '1.37',
    causesOf({ ...setOf({ type: 'integer' }), ...rules('self == [1, 1]') }, [1, 2]),
    [],
    [like('failed rule')],
  ],
  'a field in backquotes': ['1.37', compiles('has(self.`text`)'), false, true],
  'a duration of an integer': ['1.37', compiles('duration(size(self.text)) > duration("0s")'), true, false],
  'a range of less than nothing': [
    '1.37',
    causesOf({ type: 'integer', ...rules('lists.range(-1) == []') }, 1),
    [],
    [like('non-negative')],
  ],
  'empty text beyond the end': [
    '1.37',
    causesOf({ type: 'integer', ...rules('"a".indexOf("", self) == self') }, 5),
    [],
    [like('failed rule')],
  ],
  'the cost of a name': ['1.37', takes(rules('self.metadata.name.contains(self.metadata.generateName)')), false, true],
  'the cost of matches as a function': [
    '1.37',
    takes(
      object({ list: { type: 'array', maxItems: 1000, items: { type: 'string', ...rules('matches(self, "^a+$")') } } }),
    ),
    true,
    false,
  ],
  'an owner without a name': [
    '1.37',
    metadataCauses({ ownerReferences: [{ apiVersion: 'v1', kind: 'Pod', name: '', uid: '1' }] }),
    ['metadata.ownerReferences.name: Invalid value: "": must not be empty'],
    ['metadata.ownerReferences[0].name: Required value: must not be empty'],
  ],
  'an apply that creates with a time of deletion': [
    '1.37',
    async (api) => {
      const map = {
        apiVersion: 'v1',
        kind: 'ConfigMap',
        metadata: { name: 'a', deletionTimestamp: '2020-01-01T00:00:00Z' },
      };
      return (
        'deletionTimestamp' in (await api.must.patch(`${MAPS}/a?fieldManager=a&dryRun=All`, map, 'apply')).metadata
      );
    },
    true,
    false,
  ],
  'a broken patch for a missing object': [
    '1.37',
    async (api) => (await api.patch(`${MAPS}/absent`, '{')).body.message,
    like('not found'),
    'invalid JSON patch',
  ],
  'a broken apply': [
    '1.37',
    (api) =>
      Promise.all(
        ['a: [', '- a'].map(async (text) => (await api.patch(`${MAPS}/a?fieldManager=a`, text, 'apply')).body.message),
      ),
    [like('error decoding YAML: '), like('error decoding YAML: ')],
    [like('error encoding patch: yaml'), like('error decoding patch: ')],
  ],
  'a write to an object that no longer fits its schema': [
    '1.37',
    async (api) => {
      const { at, hat, path } = await define(api, { type: 'integer' });
      await api.must.post(`${at()}?fieldManager=one`, hat({ spec: 1 }));
      const type = '/spec/versions/0/schema/openAPIV3Schema/properties/spec/type';
      await api.must.patch(path, [{ op: 'replace', path: type, value: 'string' }], 'json');
      await expect.poll(async () => (await api.patch(`${at()}/a?dryRun=All`, { spec: 'a' })).status).toBe(200);
      return managers(await api.must.patch(`${at()}/a`, { metadata: { labels: { a: 'b' } } }));
    },
    undefined,
    ['one'],
  ],
  'two more sysctls': [
    '1.37',
    (api) =>
      securityWarnings(api, 'baseline', {
        securityContext: { sysctls: [{ name: 'net.ipv4.tcp_notsent_lowat', value: '1' }] },
      }),
    like('forbidden sysctls'),
    '',
  ],
  'a webhook for reviews': [
    '1.37',
    async (api) => {
      const calls = await serveWebhooks(api, 'validating', [
        { rules: [admissionRule('*', ['*'], 'authentication.k8s.io')] },
      ]);
      await api.must.post('/apis/authentication.k8s.io/v1/selfsubjectreviews', {});
      return calls.length;
    },
    1,
    0,
  ],
  'the encoding of a streamed list': [
    '1.37',
    async (api) =>
      (await api.get(`${MAPS}?watch=true&allowWatchBookmarks=true&timeoutSeconds=1`, { 'accept-encoding': 'gzip' }))
        .headers['content-encoding'],
    undefined,
    'gzip',
  ],
};

/** So that an address can still be warned of. */
const gates = new Map([['StrictIPCIDRValidation', false]]);

describe.each(['1.33', '1.34', '1.35', '1.36', '1.37'])('%s', (release) => {
  const api = testServer({ change: (options) => ({ ...options, release, gates }) });
  const next = `1.${Number(release.slice(2)) + 1}`;
  const cases = Object.entries(CHANGES).filter(([, [first]]) => first === release || first === next);

  test.each(cases)('%s', async (_, [first, ask, before, after]) => {
    expect(await ask(api)).toEqual(first === release ? after : before);
  });
});

describe.each([
  ['1.34', 'v1beta1', 403],
  ['1.35', 'v1beta1', 201],
  ['1.36', 'v1', 201],
])('in %s, a mutating policy of %s', (release, version, status) => {
  const group = `admissionregistration.k8s.io/${version}`;
  const opened = { apis: new Map([[group, true]]), gates: new Map([['MutatingAdmissionPolicy', true]]) };
  const api = testServer({ change: (options) => ({ ...options, release, ...(version !== 'v1' && opened) }) });

  test(`answers a pod that repeats a variable with ${status}`, async () => {
    const expression = 'Object{spec: Object.spec{hostname: "a"}}';
    const create = (resource, spec) => api.must.post(`/apis/${group}/${resource}`, { metadata: { name: 'a' }, spec });
    await create('mutatingadmissionpolicies', {
      matchConstraints: { resourceRules: [admissionRule('pods', ['CREATE'])] },
      reinvocationPolicy: 'Never',
      mutations: [{ patchType: 'ApplyConfiguration', applyConfiguration: { expression } }],
    });
    await create('mutatingadmissionpolicybindings', { policyName: 'a' });
    const spec = { containers: [{ name: 'app', image: 'app', env: [{ name: 'A' }, { name: 'A' }] }] };
    const answer = await api.post('/api/v1/namespaces/default/pods', { metadata: { name: 'a' }, spec });
    expect([answer.status, answer.body.spec?.hostname]).toEqual([status, status === 201 ? 'a' : undefined]);
  });
});

describe('a streamed list that is compressed', () => {
  const api = testServer({ change: (options) => ({ ...options, release: '1.37' }) });

  test('gives each event as it happens, and ends as a whole file', async () => {
    const query = 'sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true&timeoutSeconds=2';
    for (let index = 0; index < 20; index++)
      await api.must.post(MAPS, { metadata: { name: `early-${index}` }, data: { a: 'a'.repeat(50_000) } });
    const { stream } = await api.watch(`${MAPS}?${query}`, { 'accept-encoding': 'gzip' });
    let text = '';
    const unpacked = stream.pipe(createGunzip()).on('data', (chunk) => (text += chunk));
    const ended = once(unpacked, 'end');
    await expect.poll(() => text).toContain('k8s.io/initial-events-end');
    await api.must.post(MAPS, { metadata: { name: 'late' } });
    await ended;
    expect(text.match(/"type":"ADDED"/g)).toHaveLength(21);
  });
});
