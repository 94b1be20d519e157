const partial = (t, spec) => t.object('apps/v1', 'Deployment', 'web', { spec });
const podSpec = (t, spec) => partial(t, { template: { spec } });

export default {
  async 'apply creates, and applying again changes nothing'(t) {
    await t.apply(t.deployment('web'), 'alice');
    await t.apply(t.deployment('web'), 'alice');
  },
  async 'what an apply request must have'(t) {
    const map = t.configMap('a');
    await t.patch(map, 'apply', map);
    await t.patch(map, 'apply', { metadata: { name: 'a' } }, '?fieldManager=alice');
    await t.apply(t.configMap('a', {}, { managedFields: [{ manager: 'x' }] }), 'alice');
    await t.apply({ ...map, colour: 'red' }, 'alice');
  },
  async 'a conflict, then force'(t) {
    await t.must.apply(t.configMap('a', { a: '1', b: '2' }), 'alice');
    await t.apply(t.configMap('a', { a: '9' }), 'bob');
    await t.apply(t.configMap('a', { a: '9', b: '9' }), 'bob');
    await t.apply(t.configMap('a', { a: '9' }), 'bob&force=true');
  },
  async 'a shared field stays until its last owner lets go'(t) {
    await t.must.apply(t.configMap('a', { shared: '1' }), 'alice');
    await t.apply(t.configMap('a', { shared: '1' }), 'bob');
    await t.apply(t.configMap('a', { own: 'a' }), 'alice');
    await t.apply(t.configMap('a', { other: 'b' }), 'bob');
  },
  async 'a field left out is removed or defaulted again'(t) {
    await t.must.apply(t.deployment('web', { replicas: 5, minReadySeconds: 7 }, { labels: { a: '1' } }), 'alice');
    await t.apply(t.deployment('web', { replicas: undefined }), 'alice');
  },
  async 'an update takes fields without a conflict'(t) {
    await t.must.apply(t.configMap('a', { a: '1', b: '2' }), 'alice');
    await t.patch(t.configMap('a'), 'merge', { data: { a: '9' } }, '?fieldManager=editor');
    await t.apply(t.configMap('a', { a: '1', b: '2' }), 'alice');
  },
  async 'an atomic list has one owner'(t) {
    await t.must.apply(
      t.deployment('web', { template: { spec: { tolerations: [{ key: 'a', operator: 'Exists' }] } } }),
      'alice',
    );
    for (const manager of ['bob', 'bob&force=true'])
      await t.apply(podSpec(t, { tolerations: [{ key: 'b', operator: 'Exists' }] }), manager);
  },
  async 'a set is owned by element'(t) {
    const holding = (...names) => t.configMap('a', { a: '1' }, { finalizers: names.map((name) => `x.test/${name}`) });
    await t.apply(holding('a', 'b'), 'alice');
    await t.apply(holding('c', 'b'), 'bob');
    await t.apply(holding(), 'alice');
    await t.apply(holding('d', 'd'), 'alice');
  },
  async 'a map list is owned by key'(t) {
    await t.must.apply(t.deployment('web'), 'alice');
    await t.apply(
      podSpec(t, { containers: [t.container('sidecar'), { name: 'app', env: [{ name: 'A', value: '1' }] }] }),
      'bob',
    );
    await t.apply(podSpec(t, { containers: [{ name: 'app', image: 'app:2' }] }), 'bob');
    await t.apply(partial(t, {}), 'bob');
  },
  async 'a list key can come from a default'(t) {
    await t.apply(t.service('s', { ports: [{ name: 'tcp', port: 53 }] }), 'alice');
    await t.apply(t.service('s', { ports: [{ name: 'udp', port: 53, protocol: 'UDP' }] }), 'bob');
    await t.apply(t.service('s', { ports: [{ name: 'other', port: 53, protocol: 'TCP' }] }), 'carol');
  },
  async 'the status subresource has its own owners'(t) {
    await t.apply({ ...t.deployment('web'), status: { replicas: 9 } }, 'alice');
    await t.apply(
      { ...partial(t, { replicas: 7 }), status: { replicas: 1, conditions: [{ type: 'Available', status: 'True' }] } },
      'controller',
      '/status',
    );
    await t.apply({ ...partial(t), status: { replicas: 2 } }, 'rival', '/status');
  },
  async 'the scale subresource shares spec.replicas'(t) {
    const deployment = await t.must.apply(t.deployment('web'), 'alice');
    const scale = t.object('autoscaling/v1', 'Scale', 'web', { spec: { replicas: 4 } });
    await t.patch(deployment, 'apply', scale, '/scale?fieldManager=scaler');
    await t.patch(deployment, 'apply', scale, '/scale?fieldManager=scaler&force=true');
    await t.get(deployment);
  },
  async 'kubectl takes over from client-side apply'(t) {
    const annotations = {
      'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(t.configMap('a', { a: '1' })),
    };
    await t.create(t.configMap('a', { a: '1', b: '2' }, { annotations }), '?fieldManager=kubectl-client-side-apply');
    await t.apply(t.configMap('a', { a: '9' }), 'other');
    await t.apply(t.configMap('a', { a: '9', b: '9' }), 'kubectl');
    await t.apply(t.configMap('a', { a: '9' }), 'kubectl');
  },
  async 'a custom resource merges as its schema says'(t) {
    const { array, integer, keyedBy, map, object, string } = t.schema;
    await t.define(
      object({
        ports: array(object({ name: string(), port: integer() }, { required: ['name'] }), keyedBy('name')),
        tags: array(string(), { 'x-kubernetes-list-type': 'set' }),
        whole: map(string(), { 'x-kubernetes-map-type': 'atomic' }),
      }),
    );
    await t.apply(t.widget('w', { ports: [{ name: 'a', port: 1 }], tags: ['a'], whole: { a: '1' } }), 'alice');
    await t.apply(t.widget('w', { ports: [{ name: 'b', port: 2 }], tags: ['b'] }), 'bob');
    await t.apply(t.widget('w', { whole: { b: '2' } }), 'bob');
  },
};
