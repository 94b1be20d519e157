const now = async (t, kind = t.configMap()) => `resourceVersion=${(await t.must.list(kind)).metadata.resourceVersion}`;
const relabel = (t, name, labels) => t.must.patch(t.configMap(name), 'merge', { metadata: { labels } });

export default {
  async 'added, modified, deleted'(t) {
    const watch = await t.watch(t.configMap(), await now(t));
    await t.post(t.configMap('a'));
    await t.put(t.configMap('a', { a: '2' }));
    await t.must.delete(t.configMap('a'));
    await watch.take(3);
  },
  async 'without a resourceVersion, the present state comes first'(t) {
    await t.create(t.configMap('a'));
    await relabel(t, 'a', { x: '1' });
    const watch = await t.watch(t.configMap());
    await watch.take(1);
    await t.create(t.configMap('b'));
    await watch.take(1);
  },
  async 'resuming replays what was missed'(t) {
    const { metadata } = await t.create(t.configMap('a'));
    await t.create(t.configMap('b'));
    await relabel(t, 'a', { x: '1' });
    await t.must.delete(t.configMap('b'));
    const [first] = await (await t.watch(t.configMap(), `resourceVersion=${metadata.resourceVersion}`)).take(3);
    await (await t.watch(t.configMap(), `resourceVersion=${first.object.metadata.resourceVersion}`)).take(2);
  },
  async 'entering and leaving a label selector'(t) {
    const watch = await t.watch(t.configMap(), `labelSelector=on=yes&${await now(t)}`);
    await t.create(t.configMap('a'));
    for (const labels of [{ on: 'yes' }, { more: '1' }, { on: 'no' }, { more: '2' }, { on: 'yes' }])
      await relabel(t, 'a', labels);
    await watch.take(4);
  },
  async 'one object by name'(t) {
    const watch = await t.watch(t.configMap(), `fieldSelector=metadata.name=b&${await now(t)}`);
    for (const name of ['a', 'b', 'c']) await t.create(t.configMap(name));
    for (const name of ['a', 'b']) await t.must.delete(t.configMap(name));
    await watch.take(2);
  },
  async 'sendInitialEvents ends with a bookmark'(t) {
    await t.create(t.configMap('a'));
    const watch = await t.watch(
      t.configMap(),
      'sendInitialEvents=true&allowWatchBookmarks=true&resourceVersionMatch=NotOlderThan',
    );
    await watch.take(2);
    await t.quiet.post(t.configMap('b'));
    await watch.take(1);
  },
  async 'sendInitialEvents needs its companions'(t) {
    for (const query of [
      'sendInitialEvents=true',
      'sendInitialEvents=true&resourceVersionMatch=Exact&resourceVersion=1',
      'resourceVersionMatch=NotOlderThan&resourceVersion=1',
    ]) {
      await t.list(t.configMap(), `?watch=true&timeoutSeconds=1&${query}`);
    }
  },
  async 'timeoutSeconds ends the stream'(t) {
    const from = await now(t);
    await t.create(t.configMap('a'));
    await (await t.watch(t.configMap(), `timeoutSeconds=2&${from}`)).drain();
  },
  async 'as a Table, with columns in the first event only'(t) {
    const watch = await t.watch(t.configMap(), await now(t), {
      accept: 'application/json;as=Table;g=meta.k8s.io;v=v1',
    });
    for (const name of ['a', 'b']) await t.create(t.configMap(name));
    await watch.take(2);
  },
  async 'as metadata only'(t) {
    const watch = await t.watch(t.configMap(), await now(t), {
      accept: 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1',
    });
    await t.must.delete(await t.create(t.configMap('a')));
    await watch.take(2);
  },
  async 'a resourceVersion from the future'(t) {
    const future = 'resourceVersion=999999999999';
    await Promise.all([
      t.list(t.configMap(), { at: `?${future}`, keep: ['retry-after'] }),
      t.list(t.configMap(), `?watch=true&timeoutSeconds=1&${future}`),
      t.list(
        t.configMap(),
        `?watch=true&sendInitialEvents=true&allowWatchBookmarks=true&resourceVersionMatch=NotOlderThan&${future}`,
      ),
    ]);
  },
};
