const BASE = '/apis/flowcontrol.apiserver.k8s.io/v1';

const builtIn =
  (t) =>
  ({ items }) =>
    Object.fromEntries(
      items
        .filter(({ metadata }) => t.isBuiltIn(metadata.name))
        .map(({ metadata, spec, status }) => [metadata.name, { annotations: metadata.annotations, spec, status }]),
    );

export default {
  'the bootstrap flow schemas': (t) => t.get(`${BASE}/flowschemas`, { pick: builtIn(t) }),
  'the bootstrap priority levels': (t) => t.get(`${BASE}/prioritylevelconfigurations`, { pick: builtIn(t) }),
  async 'response headers name the flow schema and the level'(t) {
    const [schemas, levels] = [
      await t.must.get(`${BASE}/flowschemas`),
      await t.must.get(`${BASE}/prioritylevelconfigurations`),
    ];
    const nameOf = ({ items }, uid) => items.find(({ metadata }) => metadata.uid === uid)?.metadata.name;
    const callers = {
      admin: t,
      user: await t.user(t.name('u')),
      node: await t.kubelet(t.name('node')),
      account: t.bearer(await t.token()),
      anonymous: t.anonymous(),
    };
    for (const [who, caller] of Object.entries(callers)) {
      const { headers } = await caller.quiet.list(t.configMap());
      t.observe(who, [
        nameOf(schemas, headers['x-kubernetes-pf-flowschema-uid']),
        nameOf(levels, headers['x-kubernetes-pf-prioritylevel-uid']),
      ]);
    }
  },
  async 'every response has an audit id and forbids caching'(t) {
    const keep = ['audit-id', 'cache-control'];
    await t.list(t.configMap(), { keep });
    await t.get(t.configMap('absent'), { keep, headers: { 'audit-id': 'chosen-by-the-client' } });
  },
};
