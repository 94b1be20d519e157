const deny = (status) => () => ({ allowed: false, status });
const addData = (key, value) => ({ patch: [{ op: 'add', path: `/data/${key}`, value }] });
const reviews = (mock) =>
  mock.calls.map(({ method, url, headers, body }) => ({ method, url, type: headers['content-type'], body }));

export default {
  async 'the reviews of a create, an update and a delete'(t) {
    const mock = await t.webhooks('Validating', [{ rules: [t.admissionRule('configmaps', ['*'])] }]);
    const map = await t.create(t.configMap('a'));
    await t.must.patch(map, 'merge', { data: { a: '2' } }, '?fieldManager=editor');
    await t.must.delete(map, '?propagationPolicy=Background');
    t.observe('reviews', reviews(mock));
  },
  async 'the review of a subresource'(t) {
    const deployment = await t.create(t.deployment('web'));
    const mock = await t.webhooks('Validating', [
      { rules: [t.admissionRule('deployments/scale', ['UPDATE'], 'apps')] },
    ]);
    await t.must.patch(deployment, 'merge', { spec: { replicas: 3 } });
    await t.must.patch(deployment, 'merge', { spec: { replicas: 4 } }, '/scale');
    t.observe('reviews', reviews(mock));
  },
  async 'patches apply in order, and defaults follow them'(t) {
    const rules = [t.admissionRule('pods')];
    await t.webhooks('Mutating', [
      { rules, answer: () => ({ patch: [{ op: 'add', path: '/spec/containers/-', value: t.container('sidecar') }] }) },
      {
        rules,
        answer: ({ object }) => ({
          patch: [{ op: 'add', path: '/metadata/labels', value: { saw: object.spec.containers[1].imagePullPolicy } }],
        }),
      },
    ]);
    await t.post(t.pod('p'));
  },
  async 'patches that do harm'(t) {
    const patches = {
      invalid: addData('bad key', '1').patch,
      misplaced: [{ op: 'remove', path: '/nothing' }],
      mistyped: addData('a', 1).patch,
    };
    await t.webhooks('Mutating', [{ answer: ({ name }) => ({ patch: patches[name] }) }]);
    for (const name of Object.keys(patches)) await t.post(t.configMap(name));
  },
  async denials(t) {
    const statuses = {
      bare: undefined,
      worded: { message: 'not today' },
      coded: { code: 422, reason: 'Invalid', message: 'no' },
      low: { code: 200, reason: 'Odd' },
    };
    await t.webhooks('Validating', [{ answer: ({ name }) => ({ allowed: false, status: statuses[name] }) }]);
    for (const name of Object.keys(statuses)) await t.post(t.configMap(name));
    await t.list(t.configMap());
  },
  async warnings(t) {
    await t.webhooks('Validating', [
      { answer: ({ name }) => ({ allowed: name === 'a', warnings: ['first', 'a "quoted" one', 'first'] }) },
    ]);
    for (const name of ['a', 'b']) await t.post(t.configMap(name));
  },
  async 'failing open and closed'(t) {
    const hook = (failurePolicy) => ({
      failurePolicy,
      objectSelector: { matchLabels: { failurePolicy } },
      reply: () => ({ status: 500, body: 'broken' }),
    });
    await t.webhooks('Validating', [hook('Ignore'), hook('Fail')]);
    for (const failurePolicy of ['Ignore', 'Fail'])
      await t.post(t.configMap(failurePolicy.toLowerCase(), {}, { labels: { failurePolicy } }));
  },
  async 'a webhook that is too slow'(t) {
    const hook = (failurePolicy) => ({
      failurePolicy,
      timeoutSeconds: 1,
      objectSelector: { matchLabels: { failurePolicy } },
      answer: () => t.sleep(5000).then(deny()),
    });
    await t.webhooks('Validating', [hook('Ignore'), hook('Fail')]);
    await Promise.all(
      ['Ignore', 'Fail'].map((failurePolicy) =>
        t.post(t.configMap(failurePolicy.toLowerCase(), {}, { labels: { failurePolicy } })),
      ),
    );
  },
  async 'namespace and object selectors'(t) {
    await t.namespace(t.name('other'));
    const labels = { checked: 'yes' };
    const labelled = await t.create(t.configMap('old', {}, { labels }));
    await t.webhooks('Validating', [
      {
        rules: [t.admissionRule('configmaps', ['CREATE', 'UPDATE'])],
        objectSelector: { matchLabels: labels },
        answer: deny({ message: 'selected' }),
      },
    ]);
    await t.post(t.configMap('a'));
    await t.post(t.configMap('b', {}, { labels }));
    await t.post(t.configMap('c', {}, { labels, namespace: t.name('other') }));
    await t.patch(labelled, 'merge', { metadata: { labels: null } });
  },
  async matchConditions(t) {
    const matchConditions = [
      { name: 'by-admin', expression: 'request.userInfo.username == "admin"' },
      { name: 'flagged', expression: 'object.data.flag == "on"' },
    ];
    await t.webhooks('Validating', [{ matchConditions, answer: deny({ message: 'matched' }) }]);
    await t.post(t.configMap('on', { flag: 'on' }));
    await t.post(t.configMap('off', { flag: 'off' }));
    await t.post(t.configMap('unset'));
  },
  async reinvocation(t) {
    const countKeys =
      (key) =>
      ({ object }) =>
        addData(key, String(Object.keys(object.data).length));
    const mock = await t.webhooks('Mutating', [
      { reinvocationPolicy: 'IfNeeded', answer: countKeys('again') },
      { reinvocationPolicy: 'Never', answer: countKeys('once') },
    ]);
    await t.post(t.configMap('a'));
    t.observe(
      'calls',
      mock.calls.map((call) => call.url),
    );
  },
  async 'a dry run reaches webhooks, marked as such'(t) {
    const mock = await t.webhooks('Mutating', [{ sideEffects: 'NoneOnDryRun', answer: () => addData('b', '2') }]);
    await t.dryRun(t.configMap('a'));
    await t.get(t.configMap('a'));
    t.observe('reviews', reviews(mock));
  },
  async 'a webhook behind a Service'(t) {
    const mock = await t.webhooks('Mutating', [{ answer: () => addData('b', '2') }], { throughService: true });
    await t.post(t.configMap('a'));
    t.observe(
      'calls',
      mock.calls.map(({ url, headers }) => ({ url, host: headers.host })),
    );
  },
  async 'a webhook whose Service is missing'(t) {
    await t.webhooks('Validating', [
      { clientConfig: { url: undefined, service: { namespace: t.ns, name: 'absent' } } },
    ]);
    await t.post(t.configMap('a'));
  },
};
