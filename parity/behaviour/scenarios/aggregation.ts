const AGGREGATED = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList';
const identity = (headers) =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => /^(x-remote-|authorization|impersonate-)/.test(name)));
const statusOnly = { pick: (body) => body.status };

export default {
  async 'the APIServices of built-in groups'(t) {
    await t.get('/apis/apiregistration.k8s.io/v1/apiservices', {
      pick: ({ items }) =>
        Object.fromEntries(
          items
            .filter(({ metadata }) => t.isBuiltIn(metadata.name))
            .map(({ metadata, spec, status }) => [metadata.name, { labels: metadata.labels, spec, status }]),
        ),
    });
  },
  async 'an APIService without a Service is unavailable'(t) {
    const apiService = await t.create(t.apiService({ insecureSkipTLSVerify: true }));
    await t.until(async () => t.condition(await t.must.get(apiService), 'Available'));
    await t.get(apiService, statusOnly);
    await t.untilStatus(503, () => t.quiet.get(`/apis/${t.group}/v1`));
    await t.get(`/apis/${t.group}/v1/gadgets`);
  },
  async 'requests and replies pass through'(t) {
    const { apiService, gadgets } = await t.aggregate(({ method, url, body }) => ({
      status: method === 'POST' ? 202 : 200,
      headers: { 'x-gadget': 'yes' },
      body: { method, url, body },
    }));
    await t.get(apiService, statusOnly);
    await t.get(gadgets, { at: '?labelSelector=a', keep: ['x-gadget'] });
    await t.send('POST', gadgets, { any: 'thing' });
  },
  async 'the caller is authorised first, then named in headers'(t) {
    const { gadgets } = await t.aggregate(({ client, headers }) => ({ body: { client, headers: identity(headers) } }));
    const account = t.bearer(await t.token());
    await account.get(gadgets);
    await t.grant(`system:serviceaccount:${t.ns}:default`, [['list', t.group, 'gadgets']]);
    await account.get(gadgets);
    await t.get(gadgets, { headers: { 'x-remote-user': 'someone-else', 'x-remote-extra-scope': 'all' } });
  },
  async 'an aggregated group joins discovery'(t) {
    await t.aggregate(() => ({ status: 404 }));
    await t.get('/apis', { pick: ({ groups }) => groups.find((group) => group.name === t.group) });
    const own = ({ items }) => items.find((group) => group.metadata.name === t.group);
    await t.until(
      async () => own(await t.must.get('/apis', { accept: AGGREGATED }))?.versions[0].freshness === 'Current',
    );
    await t.get('/apis', { accept: AGGREGATED, pick: own });
  },
  async 'pod logs come from the kubelet'(t) {
    const { pod } = await t.podOnMockNode(({ url }) => ({ body: `asked for ${url}\n` }), {
      containers: [t.container('a'), t.container('b')],
    });
    for (const query of [
      'container=a',
      'container=b&tailLines=5&timestamps=true&previous=true',
      '',
      'container=c',
      'container=a&tailLines=-1',
    ]) {
      await t.get(pod, { at: `/log?${query}`, accept: '*/*' });
    }
  },
  // Endpoints may not be on loopback, so only the proxy's refusals can be compared.
  async 'a Service without endpoints cannot be proxied to'(t) {
    const service = await t.create(t.service('web', { ports: [{ name: 'http', port: 80 }] }));
    await t.create(t.object('v1', 'Endpoints', 'web'));
    for (const name of ['web:http', 'https:web:80', 'web:81', 'ftp:web:80', 'absent'])
      await t.get(`${t.collection(service)}/${name}/proxy/`);
  },
};
