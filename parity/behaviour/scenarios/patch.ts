const env = (...names) => names.map((name) => ({ name, value: name.toLowerCase() }));

/** Creates a Deployment, and returns a function that patches its pod spec strategically. */
async function podSpecPatcher(t, spec = {}) {
  const containers = [
    t.container('a', { env: env('X', 'Y', 'Z'), args: ['one', 'two'], ports: [{ containerPort: 80 }] }),
    t.container('b'),
  ];
  const deployment = await t.create(t.deployment('web', { template: { spec: { containers, ...spec } } }));
  return (patch) =>
    t.patch(
      deployment,
      'strategic',
      { spec: { template: { spec: patch } } },
      { pick: (body) => body.spec.template.spec },
    );
}

export default {
  async 'JSON patch operations'(t) {
    const map = await t.create(t.configMap('a', { a: '1', b: '2', c: '3' }));
    await t.patch(map, 'json', [
      { op: 'test', path: '/data/a', value: '1' },
      { op: 'add', path: '/data/d', value: '4' },
      { op: 'replace', path: '/data/a', value: '5' },
      { op: 'remove', path: '/data/b' },
      { op: 'copy', from: '/data/a', path: '/data/e' },
      { op: 'move', from: '/data/c', path: '/data/f' },
    ]);
  },
  async 'JSON patch of lists and escaped keys'(t) {
    const map = await t.create(
      t.configMap('a', {}, { finalizers: ['x.test/a', 'x.test/b'], labels: { 'x.test/key': '1' } }),
    );
    await t.patch(map, 'json', [
      { op: 'add', path: '/metadata/finalizers/-', value: 'x.test/z' },
      { op: 'add', path: '/metadata/finalizers/1', value: 'x.test/m' },
    ]);
    await t.patch(map, 'json', [
      { op: 'replace', path: '/metadata/labels/x.test~1key', value: '2' },
      { op: 'remove', path: '/metadata/finalizers/0' },
    ]);
  },
  async 'a failing JSON patch changes nothing'(t) {
    const { json: map } = await t.post(t.configMap('a'));
    for (const operation of [
      { op: 'test', path: '/data/a', value: '0' },
      { op: 'remove', path: '/data/z' },
      { op: 'add', path: '/no/parent', value: 1 },
      { op: 'jump', path: '/data' },
    ]) {
      await t.patch(map, 'json', [{ op: 'add', path: '/data/b', value: '2' }, operation]);
    }
    await t.get(map);
  },
  async 'a merge patch merges maps, removes nulls and replaces lists'(t) {
    const deployment = await t.create(t.deployment('web', {}, { labels: { a: '1', b: '2' } }));
    await t.patch(deployment, 'merge', {
      metadata: { labels: { a: null, c: '3' } },
      spec: { replicas: null, template: { spec: { containers: [t.container('other')] } } },
    });
  },
  async 'a patch and the identity of its object'(t) {
    const map = await t.create(t.configMap('a'));
    await t.patch(map, 'merge', { metadata: { resourceVersion: '1' }, data: { a: '2' } });
    await t.patch(map, 'merge', { metadata: { name: 'b' } });
    await t.patch(map, 'merge', { metadata: { uid: '00000000-0000-0000-0000-000000000001' } });
    await t.patch(t.configMap('absent'), 'merge', {});
  },
  async 'strategic: lists merge by key'(t) {
    const patch = await podSpecPatcher(t);
    await patch({
      containers: [
        { name: 'a', env: [{ name: 'Y', value: 'new' }, ...env('W')], args: ['three'], ports: [{ containerPort: 81 }] },
        t.container('c'),
      ],
    });
    await patch({ containers: [{ image: 'keyless:1' }] });
  },
  async 'strategic: $patch delete'(t) {
    const patch = await podSpecPatcher(t, { securityContext: { runAsUser: 1 } });
    await patch({
      containers: [
        { name: 'b', $patch: 'delete' },
        { name: 'a', env: [{ name: 'X', $patch: 'delete' }] },
      ],
    });
    await patch({ securityContext: { $patch: 'delete' } });
  },
  async 'strategic: $patch replace'(t) {
    const patch = await podSpecPatcher(t, { nodeSelector: { a: '1', b: '2' } });
    await patch({ nodeSelector: { $patch: 'replace', c: '3' } });
    await patch({ containers: [{ $patch: 'replace' }, t.container('only')] });
    await patch({ nodeSelector: { $patch: 'shuffle' } });
  },
  async 'strategic: $retainKeys'(t) {
    const deployment = await t.create(t.deployment('web'));
    for (const strategy of [
      { type: 'Recreate' },
      { $retainKeys: ['rollingUpdate'], type: 'Recreate' },
      { $retainKeys: ['type'], type: 'Recreate' },
    ]) {
      await t.patch(deployment, 'strategic', { spec: { strategy } }, { pick: (body) => body.spec.strategy });
    }
  },
  async 'strategic: $setElementOrder'(t) {
    const patch = await podSpecPatcher(t);
    const order = (names) => [...names].map((name) => ({ name }));
    await patch({ '$setElementOrder/containers': order('ba') });
    await patch({ containers: [{ name: 'a', '$setElementOrder/env': order('ZWX'), env: env('W') }] });
  },
  async 'strategic: $deleteFromPrimitiveList'(t) {
    const map = await t.create(t.configMap('a', {}, { finalizers: ['x.test/a', 'x.test/b'] }));
    await t.patch(map, 'strategic', { metadata: { finalizers: ['x.test/c', 'x.test/a'] } });
    await t.patch(map, 'strategic', {
      metadata: { '$deleteFromPrimitiveList/finalizers': ['x.test/b', 'x.test/absent'] },
    });
  },
  async 'fieldValidation of patches'(t) {
    const lease = await t.create(t.lease('a'));
    await t.patch(lease, 'merge', { spec: { colour: 'red' } });
    await t.patch(lease, 'strategic', { spec: { colour: 'red' } }, '?fieldValidation=Warn');
    await t.patch(lease, 'json', [{ op: 'add', path: '/spec/colour', value: 'red' }], '?fieldValidation=Ignore');
    await t.patch(lease, 'merge', { spec: { holderIdentity: 'me' } }, '?force=true');
  },
};
