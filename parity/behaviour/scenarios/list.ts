const LABELS = {
  a: { tier: 'web', rank: '1' },
  b: { tier: 'db', rank: '5' },
  c: { tier: 'web' },
  d: {},
  e: { tier: '', rank: '9' },
};

/** Creates the ConfigMaps a to e, and returns a function that records the names a query lists. */
async function fill(t) {
  for (const [name, labels] of Object.entries(LABELS)) await t.create(t.configMap(name, { v: '1' }, { labels }));
  return (query, pick = t.names) => t.list(t.configMap(), { at: `?${query}`, pick });
}

export default {
  async 'an empty list and a full one'(t) {
    await t.list(t.configMap());
    for (const name of ['b', 'a.z', 'a-z', 'a', '1']) await t.create(t.configMap(name));
    await t.list(t.configMap());
  },
  async 'equality label selectors'(t) {
    const list = await fill(t);
    for (const selector of ['tier=web', 'tier==db', 'tier!=web', 'tier=', 'tier=web,rank=1'])
      await list(`labelSelector=${selector}`);
  },
  async 'set and existence label selectors'(t) {
    const list = await fill(t);
    for (const selector of ['tier in (web, db)', 'tier notin (web)', 'rank', '!rank', 'tier,!rank'])
      await list(`labelSelector=${selector}`);
  },
  async 'malformed selectors'(t) {
    for (const query of [
      'labelSelector=a in b',
      'labelSelector==x',
      'labelSelector=a=b c',
      'fieldSelector=metadata.name',
      'fieldSelector=data.a=1',
    ])
      await t.list(t.configMap(), `?${query}`);
  },
  async 'field selectors on metadata'(t) {
    const list = await fill(t);
    for (const selector of [
      'metadata.name=b',
      'metadata.name!=b',
      'metadata.name=z',
      `metadata.namespace=${t.ns},metadata.name==c`,
    ])
      await list(`fieldSelector=${selector}`);
  },
  async 'field selectors of pods'(t) {
    await t.must.setStatus(await t.create(t.pod('a', { nodeName: t.name('node') })), { phase: 'Running' });
    await t.create(t.pod('b', { restartPolicy: 'Never' }));
    for (const selector of [
      `spec.nodeName=${t.name('node')}`,
      'spec.nodeName=',
      'status.phase!=Running',
      'spec.restartPolicy=Never',
      'spec.serviceAccountName=default',
      'spec.priority=0',
    ]) {
      await t.list(t.pod(), { at: `?fieldSelector=${selector}`, pick: t.names });
    }
  },
  async 'pages and remainingItemCount'(t) {
    const list = await fill(t);
    let { json: page } = await list('limit=2');
    while (page.metadata.continue) ({ json: page } = await list(`limit=2&continue=${page.metadata.continue}`));
    await list('limit=5');
  },
  async 'later pages come from the snapshot of the first'(t) {
    const list = await fill(t);
    const { json: first } = await list('limit=2');
    await t.must.delete(t.configMap('c'));
    await t.must.put(t.configMap('d', { v: '2' }));
    await t.create(t.configMap('f'));
    const { json: rest } = await list(`continue=${first.metadata.continue}`, (body) => body);
    t.observe('the pages share a resourceVersion', rest.metadata.resourceVersion === first.metadata.resourceVersion);
  },
  async 'resourceVersionMatch Exact and NotOlderThan'(t) {
    const list = await fill(t);
    const before = (await t.must.list(t.configMap())).metadata.resourceVersion;
    await t.must.delete(t.configMap('a'));
    const after = (await t.create(t.configMap('f'))).metadata.resourceVersion;
    const { json: exact } = await list(`resourceVersion=${before}&resourceVersionMatch=Exact`);
    t.observe('the exact list has the version asked for', exact.metadata.resourceVersion === before);
    await list(`resourceVersion=${after}&resourceVersionMatch=NotOlderThan`);
    await list('resourceVersion=0&limit=1');
  },
  async 'options that contradict each other'(t) {
    const queries = [
      'resourceVersionMatch=Exact',
      'resourceVersion=0&resourceVersionMatch=Exact',
      'resourceVersion=1&resourceVersionMatch=Near',
      'resourceVersion=abc',
      'limit=many',
      'sendInitialEvents=true',
    ];
    for (const query of queries) await t.list(t.configMap(), `?${query}`);
  },
  async 'a list across namespaces'(t) {
    await t.namespace(t.name('other'));
    for (const namespace of [t.ns, t.name('other')])
      for (const name of ['b', 'a']) await t.create(t.configMap(name, {}, { namespace, labels: { run: t.ns } }));
    await t.get(`/api/v1/configmaps?labelSelector=run=${t.ns}`);
    await t.list(t.configMap('a', {}, { namespace: t.name('absent') }));
  },
};
