const AGGREGATED = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList';

const withoutDescriptions = (value) =>
  JSON.parse(
    JSON.stringify(value, (key, item) => (key === 'description' && typeof item === 'string' ? undefined : item)),
  );
const sortedResources = (list) => ({ ...list, resources: list.resources.sort((a, b) => (a.name < b.name ? -1 : 1)) });

export default {
  async 'the core group and its resources'(t) {
    await t.get('/api', {
      pick: (body) => ({
        ...body,
        serverAddressByClientCIDRs: body.serverAddressByClientCIDRs.map((entry) => entry.clientCIDR),
      }),
    });
    await t.get('/api/v1', { pick: sortedResources });
  },
  async 'the list of groups, in order of priority'(t) {
    await t.get('/apis', {
      pick: (body) => ({ ...body, groups: body.groups.filter((group) => t.isBuiltIn(group.name)) }),
    });
    for (const group of ['apps', 'autoscaling', 'apiextensions.k8s.io']) await t.get(`/apis/${group}`);
  },
  async 'the resources of every group version'(t) {
    const { groups } = await t.must.get('/apis');
    for (const { name, versions } of groups) {
      if (t.isBuiltIn(name))
        for (const { groupVersion } of versions) await t.get(`/apis/${groupVersion}`, { pick: sortedResources });
    }
  },
  async 'aggregated discovery of the core group'(t) {
    await t.get('/api', { accept: AGGREGATED, keep: ['vary', 'cache-control'] });
  },
  async 'aggregated discovery of the named groups'(t) {
    await t.get('/apis', {
      accept: AGGREGATED,
      pick: (body) => ({ ...body, items: body.items.filter((group) => t.isBuiltIn(group.metadata.name)) }),
    });
  },
  async 'the version'(t) {
    await t.get('/version', {
      pick: (body) => ({
        major: body.major,
        minor: body.minor,
        release: body.gitVersion.match(/^v\d+\.\d+\./)?.[0],
        fields: Object.keys(body).sort(),
      }),
    });
  },
  async 'health endpoints'(t) {
    for (const path of ['/healthz', '/livez', '/readyz', '/livez/ping', '/readyz/shutdown', '/healthz/nothing'])
      await t.get(path);
    await t.get('/readyz?verbose', {
      pick: (_, { bytes }) =>
        bytes
          .toString()
          .split('\n')
          .filter((line) => /\]ping|check passed/.test(line)),
    });
  },
  async 'OpenAPI v2 as JSON'(t) {
    await t.get('/openapi/v2', {
      pick: ({ swagger, definitions, paths }) =>
        withoutDescriptions({
          swagger,
          definitions: Object.keys(definitions)
            .filter((name) => name.startsWith('io.k8s.'))
            .sort(),
          podSpec: definitions['io.k8s.api.core.v1.PodSpec'],
          configMap: paths['/api/v1/namespaces/{namespace}/configmaps/{name}'].patch['x-kubernetes-group-version-kind'],
        }),
    });
  },
  async 'OpenAPI v2 as protobuf'(t) {
    await t.get('/openapi/v2', {
      accept: 'application/com.github.proto-openapi.spec.v2@v1.0+protobuf',
      pick(_, { bytes }) {
        const document = t.decodeMessage(bytes, 1);
        return { swagger: document[1], fields: Object.keys(document) };
      },
    });
  },
  async 'the OpenAPI v3 index'(t) {
    await t.get('/openapi/v3', {
      pick(_, { bytes }) {
        const { paths } = JSON.parse(bytes); // the reference calls it text/plain
        return Object.keys(paths)
          .filter(t.isBuiltIn)
          .sort()
          .map((path) => [path, paths[path].serverRelativeURL.replace(/hash=\w+$/, 'hash=')]);
      },
    });
  },
  async 'the OpenAPI v3 document of a group'(t) {
    await t.get('/openapi/v3/apis/coordination.k8s.io/v1', {
      pick: ({ openapi, paths, components }) => withoutDescriptions({ openapi, paths, schemas: components.schemas }),
    });
  },
  async 'unknown paths are 404'(t) {
    await t.create(t.configMap('a'));
    for (const path of [
      '/apis/nothing.parity.test',
      '/apis/apps/v9',
      '/api/v2',
      '/api/v1/nothings',
      `${t.path(t.configMap('a'))}/status`,
    ])
      await t.get(path);
  },
  async 'unsupported methods are 405'(t) {
    await t.send('POST', t.path(t.configMap('a')), t.configMap('a'));
    await t.send('PUT', t.collection(t.configMap('a')), t.configMap('a'));
    await t.get('/apis/authentication.k8s.io/v1/tokenreviews');
    await t.send('POST', '/apis/apps/v1', {});
  },
  async 'unsupported media types are 406 and 415'(t) {
    const map = await t.create(t.configMap('a'));
    await t.get(map, { accept: 'text/html' });
    await t.get(map, { accept: 'application/json;as=Nothing;g=meta.k8s.io;v=v1' });
    await t.post(t.configMap('b'), { type: 'text/plain' });
    await t.patch(map, 'merge', {}, { type: 'application/json' });
  },
};
