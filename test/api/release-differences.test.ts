// What came between two releases.

import { expect, onTestFinished, test } from 'vitest';
import { fileWith } from '../support/configured.ts';
import { DEFINITIONS, definitionOf } from '../support/definition.ts';
import { startTestServer } from '../support/server.ts';

const IN = '/namespaces/default';
const container = (rest = {}) => ({ name: 'app', image: 'app', ...rest });
const tryPod = (api, spec) =>
  api.post(`/api/v1${IN}/pods?dryRun=All`, { metadata: { name: 'a' }, spec: { containers: [container()], ...spec } });
const tryJob = (api, rest) =>
  api.post(`/apis/batch/v1${IN}/jobs?dryRun=All`, {
    metadata: { name: 'a' },
    spec: { template: { spec: { restartPolicy: 'Never', containers: [container()] } }, ...rest },
  });
const columnsOf = (path) => async (api) => {
  const { body } = await api.get(path, { accept: 'application/json;as=Table;g=meta.k8s.io;v=v1' });
  return body.columnDefinitions.map(({ name }) => name).join(' ');
};
const compiles = (rule) => async (api) => {
  const schema = { type: 'object', 'x-kubernetes-validations': [{ rule }] };
  return (await api.post(`${DEFINITIONS}?dryRun=All`, definitionOf('Hat', { schema }))).status === 201;
};

/** The release in which it changed, what is asked, and the answers before and from then on. */
const CHANGES = {
  "a StatefulSet's service that cannot be": [
    '1.33',
    async (api) => {
      const template = { metadata: { labels: { a: 'b' } }, spec: { containers: [container()] } };
      const spec = { serviceName: 'a.b', selector: { matchLabels: { a: 'b' } }, template };
      return (await api.post(`/apis/apps/v1${IN}/statefulsets`, { metadata: { name: 'a' }, spec })).status;
    },
    201,
    422,
  ],
  'a status that keeps what the schema has come to refuse': [
    '1.33',
    async (api) => {
      const [hats, versions] = ['/apis/example.com/v1/hats', [{ subresources: { status: {} } }]];
      const withSize = (size) => {
        const status = { type: 'object', properties: { size, colour: { type: 'string' } } };
        return definitionOf('Hat', { schema: { properties: { status } }, versions });
      };
      const { metadata } = await api.must.post(DEFINITIONS, withSize({ type: 'integer' }));
      const hat = { apiVersion: 'example.com/v1', kind: 'Hat', metadata: { name: 'a' } };
      await expect.poll(async () => (await api.post(hats, hat)).status, { timeout: 10_000 }).toBe(201);
      const write = async (status, query = '') =>
        (await api.put(`${hats}/a/status${query}`, { ...(await api.must.get(`${hats}/a`)), status })).status;
      await write({ size: 9 });
      const path = `${DEFINITIONS}/${metadata.name}`;
      await api.must.put(path, { ...(await api.must.get(path)), spec: withSize({ type: 'integer', maximum: 5 }).spec });
      await expect.poll(() => write({ size: 8 }, '?dryRun=All'), { timeout: 10_000 }).toBe(422);
      return write({ size: 9, colour: 'red' });
    },
    422,
    200,
  ],
  "a quota's columns": [
    '1.33',
    columnsOf(`/api/v1${IN}/resourcequotas`),
    'Name Age Request Limit',
    'Name Request Limit Age',
  ],
  "a priority class's columns": [
    '1.32',
    columnsOf('/apis/scheduling.k8s.io/v1/priorityclasses'),
    'Name Value Global-Default Age',
    'Name Value Global-Default Age PreemptionPolicy',
  ],
  'a writable GCE disk in several pods': [
    '1.29',
    async (api) => {
      const volumes = [{ name: 'a', gcePersistentDisk: { pdName: 'a' } }];
      const template = { metadata: { labels: { a: 'b' } }, spec: { containers: [container()], volumes } };
      const spec = { replicas: 2, selector: { matchLabels: { a: 'b' } }, template };
      const { body } = await api.post(`/apis/apps/v1${IN}/deployments`, { metadata: { name: 'a' }, spec });
      return body.details?.causes.map(({ field }) => field);
    },
    ['spec.template.spec.volumes[0].gcePersistentDisk.readOnly'],
    undefined,
  ],
  'a name that is kept for files': [
    '1.37',
    async (api) => {
      const path = '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations';
      const { status, warnings } = await api.post(path, { metadata: { name: 'a.static.k8s.io' } });
      return [status, warnings.length];
    },
    [201, 1],
    [422, 0],
  ],
  'an update in a missing namespace': [
    '1.37',
    async (api) => {
      const path = '/api/v1/namespaces/gone';
      await api.must.post('/api/v1/namespaces', { metadata: { name: 'gone' } });
      const { body: map } = await api.post(`${path}/configmaps`, { metadata: { name: 'a' } });
      const { body: marked } = await api.delete(path);
      await api.put(`${path}/finalize`, { ...marked, spec: {} });
      return (await api.put(`${path}/configmaps/a`, { ...map, data: { a: 'b' } })).status;
    },
    404,
    200,
  ],
  'a sleep hook': [
    '1.30',
    async (api) =>
      (await tryPod(api, { containers: [container({ lifecycle: { preStop: { sleep: { seconds: 1 } } } })] })).status,
    422,
    201,
  ],
  'a failure policy without conditions': [
    '1.31',
    async (api) => {
      const rules = [{ action: 'Ignore', onExitCodes: { operator: 'In', values: [1] } }];
      return (await tryJob(api, { podFailurePolicy: { rules } })).body.spec.podFailurePolicy.rules[0].onPodConditions;
    },
    null,
    undefined,
  ],
  "a Job's manager": [
    '1.32',
    async (api) => (await tryJob(api, { managedBy: 'a.test/b' })).body.spec.managedBy,
    undefined,
    'a.test/b',
  ],
  "the path of a refused value in a custom resource's status": [
    '1.31',
    async (api) => {
      const schema = { properties: { status: { type: 'object', properties: { size: { type: 'string' } } } } };
      await api.post(DEFINITIONS, definitionOf('Hat', { schema, versions: [{ subresources: { status: {} } }] }));
      await expect.poll(async () => (await api.get('/apis/example.com/v1/hats')).status, { timeout: 10_000 }).toBe(200);
      const hat = { apiVersion: 'example.com/v1', kind: 'Hat', metadata: { name: 'a' } };
      const { body } = await api.post('/apis/example.com/v1/hats', hat);
      const refusal = await api.put('/apis/example.com/v1/hats/a/status', { ...body, status: { size: 1 } });
      return refusal.body.details.causes[0].field;
    },
    'size',
    'status.size',
  ],
  'the beta of aggregated discovery': [
    '1.33',
    async (api) => {
      const accept = 'application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json';
      return (await api.must.get('/apis', { accept })).kind;
    },
    'APIGroupDiscoveryList',
    'APIGroupList',
  ],
  'annotations for AppArmor': [
    '1.34',
    async (api) =>
      (await tryPod(api, { securityContext: { appArmorProfile: { type: 'Unconfined' } } })).body.metadata.annotations,
    { 'container.apparmor.security.beta.kubernetes.io/app': 'unconfined' },
    undefined,
  ],
  "a container's restart policy": [
    '1.34',
    async (api) => (await tryPod(api, { containers: [container({ restartPolicy: 'Always' })] })).causes,
    ['spec.containers[0].restartPolicy: Forbidden: may not be set for non-init containers'],
    [],
  ],
  'the wording of a refusal': [
    '1.34',
    async (api) => (await tryPod(api, { os: { name: '' } })).body.message,
    'Pod "a" is invalid: spec.os.name: Required value: cannot be empty',
    'Pod "a" is invalid: spec.os.name: Required value',
  ],
  'sets in new rules': ['1.30', compiles('sets.contains([1], [1])'), false, true],
  'addresses in new rules': ['1.31', compiles('isIP("::1")'), false, true],
  'versions in new rules': ['1.34', compiles('isSemver("1.0.0")'), false, true],
};

async function serverAs(release) {
  const admission = { enable: [], disable: ['ServiceAccount'] };
  const api = await startTestServer({ change: (options) => ({ ...options, release, admission }) });
  onTestFinished(() => api.stop());
  return api;
}

test.each(Object.entries(CHANGES))('%s', async (_, [release, ask, ...expected]) => {
  const before = `1.${release.slice(2) - 1}`;
  expect([await ask(await serverAs(before)), await ask(await serverAs(release))]).toEqual(expected);
});

test('an unknown field in the encryption configuration stops the start from 1.31', async () => {
  const resources = [{ resources: ['secrets'], providers: [{ identity: {} }], comment: 'a' }];
  const file = fileWith({ apiVersion: 'apiserver.config.k8s.io/v1', kind: 'EncryptionConfiguration', resources });
  const encrypting = (release) => (options) => ({
    ...options,
    release,
    storage: { ...options.storage, encryption: { configuration: { path: file } } },
  });
  await (await startTestServer({ change: encrypting('1.30') })).stop();
  await expect(startTestServer({ change: encrypting('1.31') })).rejects.toThrow('resources[0].comment: unknown field');
});
