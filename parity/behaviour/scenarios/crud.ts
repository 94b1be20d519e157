const HOLD = { finalizers: ['parity.test/hold'] };
const WRONG_UID = '00000000-0000-0000-0000-000000000001';

export default {
  async 'create, read, update, delete'(t) {
    const { json: map } = await t.post(t.configMap('a', { a: '1' }, { labels: { x: 'y' } }));
    await t.get(map);
    await t.put({ ...map, data: { b: '2' } });
    await t.delete(map);
    await t.get(map);
    await t.delete(map);
  },
  async generateName(t) {
    for (const generateName of ['gen-', 'gen-', 'x'.repeat(70)])
      await t.post(t.configMap(undefined, {}, { generateName }));
    await t.post(t.configMap('named', {}, { generateName: 'gen-' }));
    await t.post(t.configMap(undefined));
  },
  async 'a name can be created once'(t) {
    await t.post(t.configMap('a'));
    await t.post(t.configMap('a'));
    await t.must.delete(t.configMap('a'));
    await t.post(t.configMap('a'));
  },
  async 'a stale update conflicts, an unconditional one does not'(t) {
    const map = await t.create(t.configMap('a'));
    await t.put({ ...map, data: { a: '2' } });
    await t.put({ ...map, data: { a: '3' } });
    await t.put(t.configMap('a', { a: '4' }));
    await t.put(t.configMap('a', { a: '5' }, { uid: WRONG_UID }));
  },
  async 'delete preconditions'(t) {
    const map = await t.create(t.configMap('a'));
    await t.delete(map, { body: { preconditions: { uid: WRONG_UID } } });
    await t.delete(map, { body: { preconditions: { resourceVersion: '1' } } });
    await t.delete(map, {
      body: { preconditions: { uid: map.metadata.uid, resourceVersion: map.metadata.resourceVersion } },
    });
  },
  async 'an update that changes nothing keeps the resourceVersion'(t) {
    const { json: deployment } = await t.post(t.deployment('web'));
    await t.put(deployment);
    await t.put(t.deployment('web'));
    await t.patch(deployment, 'merge', { spec: { replicas: 2 } });
  },
  async 'the generation follows the spec'(t) {
    const deployment = await t.create(t.deployment('web'));
    for (const patch of [
      { metadata: { labels: { a: 'b' } } },
      { spec: { replicas: 3 } },
      { metadata: { annotations: { a: 'b' } } },
      { metadata: { generation: 40 } },
    ]) {
      await t.patch(deployment, 'merge', patch, { pick: (body) => body.metadata });
    }
  },
  async 'the server owns the system fields of a new object'(t) {
    await t.post(
      t.configMap(
        'a',
        {},
        {
          uid: WRONG_UID,
          creationTimestamp: '2020-01-01T00:00:00Z',
          deletionTimestamp: '2020-01-01T00:00:00Z',
          selfLink: '/x',
        },
      ),
    );
    await t.post(t.configMap('b', {}, { resourceVersion: '5' }));
  },
  async 'the body must agree with the URL'(t) {
    const map = await t.create(t.configMap('a'));
    await t.send('PUT', t.path(map), t.configMap('b'));
    await t.send('POST', t.collection(map), t.configMap('b', {}, { namespace: 'default' }));
    await t.send('POST', t.collection(map), { ...t.configMap('b'), apiVersion: 'apps/v1' });
    await t.send('POST', t.collection(map), { metadata: { name: 'untyped' } });
  },
  async 'dryRun stores nothing'(t) {
    await t.dryRun(t.configMap('a'));
    await t.get(t.configMap('a'));
    const { json: map } = await t.post(t.configMap('a'));
    await t.put({ ...map, data: { a: '2' } }, '?dryRun=All');
    await t.patch(map, 'merge', { data: { a: '3' } }, '?dryRun=All');
    await t.delete(map, '?dryRun=All');
    await t.get(map);
    await t.post(t.configMap('b'), '?dryRun=Some');
  },
  async 'fieldValidation of unknown fields'(t) {
    for (const mode of ['Strict', 'Warn', 'Ignore', '', 'Loud']) {
      await t.post(
        { ...t.lease(`a${mode.toLowerCase()}`, { colour: 'red', HolderIdentity: 'x' }), extra: 1 },
        `?fieldValidation=${mode}`,
      );
    }
  },
  async 'duplicate keys'(t) {
    for (const mode of ['Strict', 'Warn', 'Ignore']) {
      await t.send(
        'POST',
        t.collection(t.configMap()),
        `{"metadata":{"name":"${mode.toLowerCase()}"},"data":{"a":"1","a":"2"},"data":{"b":"3"}}`,
        `?fieldValidation=${mode}`,
      );
    }
  },
  async 'YAML bodies'(t) {
    const post = (yaml) =>
      t.send('POST', t.collection(t.configMap()), `apiVersion: v1\nkind: ConfigMap\n${yaml}`, {
        type: 'application/yaml',
      });
    await post(
      'metadata:\n  name: a\n  labels: &shared {x: "y"}\n  annotations: *shared\ndata:\n  kept: |\n    one\n    two\n  folded: >-\n    one\n    two\n',
    );
    await post('metadata: {name: b}\nimmutable: yes\n');
    await post('metadata: {name: c}\ndata: {count: 1}\n');
  },
  async 'integers beyond 2^53 are exact'(t) {
    const pod = JSON.stringify(t.pod('p', { terminationGracePeriodSeconds: 'BIG' }));
    await t.send('POST', t.collection(t.pod()), pod.replace('"BIG"', '9007199254740993'));
    await t.patch(t.pod('p'), 'merge', { metadata: { labels: { a: 'b' } } });
    await t.send('POST', t.collection(t.pod()), pod.replace('"BIG"', '9223372036854775808'));
  },
  async 'malformed bodies'(t) {
    for (const body of ['{"metadata":', '[]', '{"metadata":{"name":7}}'])
      await t.send('POST', t.collection(t.configMap()), body);
  },
  async 'a finalizer holds a deleted object'(t) {
    const map = await t.create(t.configMap('a', {}, HOLD));
    await t.delete(map);
    await t.delete(map);
    await t.patch(map, 'merge', { metadata: { finalizers: ['parity.test/hold', 'parity.test/late'] } });
    await t.patch(map, 'merge', { metadata: { finalizers: null } });
    await t.get(map);
  },
  async 'propagation policies'(t) {
    for (const propagationPolicy of ['Foreground', 'Orphan', 'Background', 'Sideways']) {
      await t.delete(await t.create(t.replicaSet(propagationPolicy.toLowerCase())), { body: { propagationPolicy } });
    }
  },
  async 'a scheduled pod is deleted gracefully'(t) {
    const pod = await t.create(t.pod('p', { nodeName: t.name('node') }));
    for (const at of ['', '?gracePeriodSeconds=60', '?gracePeriodSeconds=10', '?gracePeriodSeconds=0'])
      await t.delete(pod, { at, pick: (body) => body.metadata });
    await t.get(pod);
  },
  async 'an unscheduled pod is deleted at once'(t) {
    const pod = await t.create(t.pod('p'));
    await t.delete(pod);
    await t.get(pod);
  },
  async 'deletecollection with a selector'(t) {
    for (const name of ['a', 'b', 'c'])
      await t.create(t.configMap(name, {}, { labels: { doomed: String(name !== 'b') }, ...(name === 'c' && HOLD) }));
    await t.delete(t.collection(t.configMap()), '?labelSelector=doomed=true');
    await t.list(t.configMap());
  },
  async 'a namespace terminates until it is finalized'(t) {
    const { json: namespace } = await t.post(t.object('v1', 'Namespace', t.name('doomed')));
    const { json: terminating } = await t.delete(namespace);
    await t.delete(namespace);
    await t.put({ ...terminating, spec: {} });
    await t.put({ ...(await t.must.get(namespace)), spec: {} }, '/finalize');
    await t.get(namespace);
  },
  async 'only some kinds are created by an update'(t) {
    await t.put(t.configMap('a'));
    await t.put(t.lease('a', { holderIdentity: 'one' }));
    await t.put(t.lease('a', { holderIdentity: 'two' }));
  },
};
