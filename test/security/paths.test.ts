// What is served is what was authorized, however a path or a query is spelt.
import fc from 'fast-check';
import { beforeAll, expect, test, vi } from 'vitest';
import { DEFINITIONS, definitionOf } from '../support/definition.ts';
import { grant } from '../support/grants.ts';
import { seeded } from '../support/property.ts';
import { testServer } from '../support/server.ts';

const api = testServer();
const NAMES = ['a', 'b'];
const MARK = 'test/is';

// Custom resources may have the plural `namespaces`, which paths treat apart.
const RESOURCES = [
  { root: '/api/v1', group: '', plural: 'namespaces' },
  { root: '/api/v1', group: '', plural: 'nodes' },
  { root: '/api/v1', group: '', plural: 'configmaps', namespaced: true },
  {
    root: '/api/v1',
    group: '',
    plural: 'services',
    namespaced: true,
    spec: { type: 'ExternalName', externalName: 'x' },
  },
  { root: '/apis/whole.example/v1', group: 'whole.example', plural: 'namespaces', kind: 'Namespace' },
  { root: '/apis/part.example/v1', group: 'part.example', plural: 'namespaces', kind: 'Namespace', namespaced: true },
];

beforeAll(async () => {
  for (const { root, group, plural, kind, namespaced, spec } of RESOURCES) {
    if (kind) {
      const versions = [{ subresources: { status: {} } }];
      await api.must.post(
        DEFINITIONS,
        definitionOf(kind, { group, scope: namespaced ? 'Namespaced' : 'Cluster', versions }),
      );
      await vi.waitFor(() => api.must.get(`${root}/${plural}`));
    }
    for (const namespace of namespaced ? NAMES : [''])
      for (const name of NAMES) {
        const metadata = {
          name,
          annotations: { [MARK]: JSON.stringify({ group, resource: plural, namespace, name }) },
        };
        const type = kind && { kind, apiVersion: `${group}/v1` };
        await api.must.post(`${root}${namespace && `/namespaces/${namespace}`}/${plural}`, { ...type, metadata, spec });
      }
  }
});

const words = fc.constantFrom(...NAMES, '', '..', 'namespaces', 'watch', 'proxy', 'status', 'finalize', 'a%2Fb', '%61');
const optional = (...choices) => fc.constantFrom([], ...choices.map((each) => each.split('/')));
const paths = fc
  .record({
    resource: fc.constantFrom(...RESOURCES),
    prefix: optional('watch'),
    scope: optional('namespaces/a', 'namespaces/b', 'namespaces/'),
    name: optional(...NAMES),
    rest: fc.oneof(fc.constant([]), optional('status', 'proxy', 'proxy/x')),
    stray: fc.oneof(
      { weight: 3, arbitrary: fc.constant(undefined) },
      { weight: 1, arbitrary: fc.tuple(fc.nat(6), words) },
    ),
  })
  .map(({ resource, prefix, scope, name, rest, stray }) => {
    const segments = [...prefix, ...scope, resource.plural, ...name, ...rest];
    if (stray) segments.splice(stray[0], 0, stray[1]);
    return `${resource.root}/${segments.join('/')}`;
  });
const pairs = fc.constantFrom(
  'fieldSelector=metadata.name=a',
  'fieldSelector=metadata.name=b,metadata.name=a',
  'fieldSelector=metadata.name!=a',
  'fieldSelector=metadata.name=a,metadata.name!=;',
  'fieldSelector=metadata.namespace=b',
  '?fieldSelector=metadata.name=a',
  'fieldSelector=',
  'watch=1',
  'watch=0',
  'limit=x',
  'a=%zz',
);
const methods = fc.constantFrom('GET', 'GET', 'GET', 'PATCH', 'DELETE', 'POST', 'OPTIONS');
const VERBS = {
  GET: ['get', 'list', 'watch'],
  PATCH: ['patch'],
  DELETE: ['delete', 'deletecollection'],
  POST: ['create'],
};

const REFUSAL =
  /cannot (\w*) resource "([^"/]*)\/?([^"]*)" in API group "(.*)" (?:in the namespace "(.*)"|at the cluster scope)/;

test('for any method, path and query, the objects that are served are those that were authorized', async () => {
  const seen = { objects: 0, proxies: 0 };
  const ask = ([method, path, query], headers?) =>
    api.request(
      method,
      `${path}?${[...query, 'timeoutSeconds=1&dryRun=All'].join('&')}`,
      method === 'PATCH' ? {} : undefined,
      {
        'content-type': 'application/merge-patch+json',
        ...headers,
      },
    );
  const check = async (request, refusal) => {
    const [method] = request;
    const [isResource, verb, resource, subresource, group, namespace = ''] = REFUSAL.exec(refusal.body?.message) ?? [];
    const name = refusal.body?.details?.name ?? '';
    const { status, text } = await ask(request);

    if (text.includes('dryRun is not supported')) {
      seen.proxies++;
      expect({ verb, subresource }).toEqual({ verb: VERBS[method]?.[0] ?? '', subresource: 'proxy' });
    }
    if (status >= 300) return;
    for (const [, quoted] of text.matchAll(/"test\/is":("(?:[^"\\]|\\.)*")/g)) {
      const served = JSON.parse(JSON.parse(quoted));
      seen.objects++;
      expect(isResource).toBeDefined();
      if (verb !== 'watch') expect(VERBS[method]).toContain(verb);
      expect(served).toMatchObject({ group, resource, ...(name && { name }) });
      const isNamespace = group === '' && resource === 'namespaces';
      if (namespace) expect(isNamespace ? served.name : served.namespace).toBe(namespace);
    }
  };
  const failures = [];
  const checks = [];
  for (const request of fc.sample(fc.tuple(methods, paths, fc.array(pairs, { maxLength: 2 })), seeded(3000))) {
    // A refusal says what the authorizer was asked.
    const refusal = await ask(request, { 'impersonate-user': 'nobody' });
    // Not awaited here, since a watch lasts a second.
    checks.push(check(request, refusal).catch(({ message }) => failures.push([...request, message])));
  }
  await Promise.all(checks);
  expect(failures).toEqual([]);
  expect(seen.objects).toBeGreaterThan(500);
  expect(seen.proxies).toBeGreaterThan(5);
}, 60_000);

test.each([
  ['GET', '/api/v1/namespaces/a/namespaces/b', 404],
  ['GET', '/api/v1/namespaces/a/namespaces', 404],
  ['GET', '/apis/whole.example/v1/namespaces/a', 404],
  ['GET', '/apis/part.example/v1/namespaces/a/namespaces/b', 200],
  ['POST', '/apis/part.example/v1/namespaces/a/namespaces/b', 405],
  ['POST', '/apis/part.example/v1/namespaces', 404],
  ['POST', '/api/v1/watch/namespaces/a/services/a/proxy/x', 404],
  ['GET', '/api/v1/proxy/namespaces/a/services/a', 404],
  ['TRACE', '/api/v1/namespaces/a/services/a/proxy/x', 405],
  ['GET', '/api/v1/namespaces//configmaps', 200],
  ['GET', '/api/v1/namespaces//configmaps/a', 400],
  ['DELETE', '/api/v1/namespaces//configmaps', 400],
  ['GET', '/api/v1/namespaces/a/services//status?fieldSelector=metadata.name=a', 400],
  ['GET', '/api/v1/watch/namespaces/a/configmaps/a?fieldSelector=metadata.name=b', 400],
  ['GET', '/api/v1/bindings', 404],
  ['GET', '//api/v1/namespaces', 404],
  ['GET', '/apis//v1/namespaces', 404],
  ['GET', '/metrics/', 404],
  ['GET', '/version/', 200],
])('%s %s gets %i', async (method, path, status) => {
  expect((await api.request(method, path)).status).toBe(status);
});

test.each([
  ['fieldSelector=metadata.name=a', 200],
  ['fieldSelector=metadata.name=a,metadata.name!=;', 403],
  ['fieldSelector=metadata.name=a,metadata.name!=%zz', 403],
  ['?fieldSelector=metadata.name=a', 403],
  ['fieldSelector=metadata.name=a&limit=many', 403],
])('with the right to list one name, ?%s gets %i', async (query, status) => {
  await grant(api, 'named', { verbs: ['list'], apiGroups: [''], resources: ['configmaps'], resourceNames: ['a'] });
  const answer = await api.get(`/api/v1/namespaces/a/configmaps?${query}`, { 'impersonate-user': 'named' });
  expect(answer.status).toBe(status);
});

test('a role for `pods/` needs more than rights to `pods`', async () => {
  const rule = (resource) => ({ verbs: ['get'], apiGroups: [''], resources: [resource] });
  const roles = { verbs: ['create'], apiGroups: ['rbac.authorization.k8s.io'], resources: ['roles'] };
  await grant(api, 'granter', roles, rule('pods'), rule('*/log'));
  const statusFor = async (resource) => {
    const role = { metadata: { name: 'r' }, rules: [rule(resource)] };
    const path = '/apis/rbac.authorization.k8s.io/v1/namespaces/a/roles?dryRun=All';
    return (await api.post(path, role, { 'impersonate-user': 'granter' })).status;
  };
  expect(await Promise.all(['pods', 'pods/', 'nodes/log', 'log'].map(statusFor))).toEqual([201, 403, 201, 403]);
});
