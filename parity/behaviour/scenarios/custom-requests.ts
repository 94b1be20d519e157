// What every resource shares, asked of a custom one, so that it can be compared in releases that have no kube-apiserver.

const APPLY = 'application/apply-patch+yaml';
const UNSAFE = 'ignoreStoreReadErrorWithClusterBreakingPotential';
const WATCH_LIST = 'sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true';
const owners = { pick: ({ metadata }) => ({ managedFields: metadata.managedFields }) };

async function oneWidget(t, ...definition) {
  await t.define(...definition);
  return t.must.apply(t.widget('w', { size: 1 }), 'alice');
}

export default {
  async 'metadata that is refused'(t) {
    const widget = await oneWidget(t);
    const owner = { apiVersion: 'v1', kind: 'Pod', name: 'a', uid: '1' };
    const long = 'a'.repeat(64);
    for (const metadata of [
      { labels: { 'a/b/c': 'd' } },
      { labels: { [long]: 'd' } },
      { labels: { [`${long.repeat(4)}/a`]: 'd' } },
      { labels: { a: long } },
      { annotations: { 'a/b/c': '' } },
      { finalizers: [`a.test/${long}`] },
      { ownerReferences: [owner, { apiVersion: '', kind: '', name: '', uid: '' }] },
      { ownerReferences: [{ ...owner, apiVersion: 'a/b/c' }] },
      { ownerReferences: [{ ...owner, apiVersion: 'apps/' }] },
      { ownerReferences: [{ ...owner, kind: 'Event' }] },
      { uid: '00000000-0000-0000-0000-000000000000' },
      { deletionTimestamp: '2020-01-01T00:00:00Z' },
      { deletionGracePeriodSeconds: 5 },
    ]) {
      await t.patch(widget, 'merge', { metadata }, '?dryRun=All');
      await t.apply(t.widget('new', {}, { metadata }), 'alice&dryRun=All');
    }
  },
  async 'the metadata of an embedded resource'(t) {
    await t.define({ ...t.schema.anything(), 'x-kubernetes-embedded-resource': true });
    for (const metadata of [
      { ownerReferences: [{ apiVersion: 'v1', kind: '', name: 'a', uid: '1' }] },
      { managedFields: [{ manager: 'a' }, { manager: 'b', operation: 'Other' }] },
      { generation: -1 },
    ])
      await t.apply(t.widget('w', { apiVersion: 'v1', kind: 'Pod', metadata }), 'alice');
  },
  async 'selectors that are refused'(t) {
    const widget = await oneWidget(t);
    for (const selector of ['a in (b,,)', 'a notin (,,)', 'a in (b,,,c)', 'a/b/c', `a=${'b'.repeat(64)}`])
      await t.list(widget, { at: `?labelSelector=${selector}`, pick: t.names });
  },
  async 'patches that cannot be read'(t) {
    const widget = await oneWidget(t);
    for (const target of [widget, t.widget('absent')]) {
      for (const type of ['merge', 'json']) for (const text of ['{', '', '"a"']) await t.patch(target, type, text);
      for (const text of ['a: [', '{"a":', '- a'])
        await t.send('PATCH', t.path(target), text, { type: APPLY, at: '?fieldManager=bob' });
    }
    const twice = `apiVersion: ${t.group}/v1\nkind: Widget\nspec: {}\nspec: {}\n`;
    await t.send('PATCH', t.path(widget), twice, { type: APPLY, at: '?fieldManager=bob&fieldValidation=Strict' });
  },
  async 'who owns what after a write to the status'(t) {
    const subresources = { status: {} };
    const widget = await oneWidget(t, undefined, { versions: [{ subresources }, { name: 'v2', subresources }] });
    const other = (rest) => t.widget('w', { size: 2 }, { apiVersion: `${t.group}/v2`, status: { a: 1 }, ...rest });
    await t.apply(other({ metadata: { labels: { a: 'b' } } }), 'bob', '/status');
    await t.patch(
      other(),
      'merge',
      { metadata: { labels: { c: 'd' } }, spec: { size: 3 } },
      '/status?fieldManager=carol',
    );
    await t.get(widget, owners);
  },
  async 'a write whose fields cannot be tracked'(t) {
    const { integer, object } = t.schema;
    const widget = await oneWidget(t, object({ size: integer(), count: integer() }));
    const schema = { openAPIV3Schema: { properties: { spec: { properties: { size: { type: 'string' } } } } } };
    const { spec } = t.definition(object({ count: integer() }), { versions: [{ schema }] });
    await t.must.patch(t.definition(), 'merge', { spec });
    await t.untilStatus(200, () => t.quiet.patch(widget, 'merge', { spec: { size: 'a' } }, '?dryRun=All'));
    await t.patch(widget, 'merge', { spec: { count: 1 } }, owners);
  },
  async 'what a policy and a webhook see'(t) {
    await t.define();
    const rules = [t.admissionRule('widgets', ['*'], t.group)];
    const seen = [
      'request.operation',
      'string(object.spec.size + 1)',
      'string(object.spec.ratio / 2.0)',
      'string(has(object.metadata.uid))',
      'string(oldObject == null)',
      'string(object.spec.list + [3] == [1, 2, 3])',
      'namespaceObject.status.phase',
    ];
    const validations = seen.map((messageExpression) => ({ expression: 'false', messageExpression }));
    await t.policy({ matchConstraints: { resourceRules: rules }, validations }, { validationActions: ['Warn'] });
    const { calls } = await t.webhooks('Validating', [{ rules }]);
    const widget = t.widget('w', { size: 1, ratio: 1.5, list: [1, 2] });
    await t.until(async () => (await t.quiet.apply(widget, 'alice&dryRun=All')).headers.warning && calls.length > 0);
    calls.length = 0;
    await t.apply(widget, 'alice');
    await t.patch(widget, 'merge', { spec: { size: 2 } });
    await t.delete(widget);
    for (const { body } of calls) t.observe('review', { ...body.request, userInfo: undefined });
  },
  async 'deleting a readable object as a corrupt one'(t) {
    await t.define();
    const options = { [UNSAFE]: true };
    for (const [index, body] of [
      options,
      { ...options, dryRun: ['All'] },
      { ...options, gracePeriodSeconds: 1 },
    ].entries())
      await t.delete(await t.must.apply(t.widget(`w${index}`), 'alice'), { body });
    await t.delete(t.widget('absent'), { body: options });
    await t.send('DELETE', t.collection(t.widget()), options, { pick: t.names });
  },
  async 'a list that is streamed'(t) {
    const widget = await oneWidget(t);
    await t.untilStatus(200, () => t.quiet.list(widget, `?resourceVersion=${widget.metadata.resourceVersion}`));
    for (const query of [WATCH_LIST, 'allowWatchBookmarks=true', 'allowWatchBookmarks=false']) {
      const { status, bytes, headers } = await t.quiet.list(widget, {
        at: `?watch=true&timeoutSeconds=1&${query}`,
        headers: { 'accept-encoding': 'gzip' },
      });
      const encoding = headers['content-encoding'];
      const isAdded = String(encoding ? t.gunzip(bytes) : bytes).startsWith('{"type":"ADDED"');
      t.observe(query, { status, isAdded, encoding, vary: headers.vary });
    }
  },
  async 'impersonation that is granted for some requests'(t) {
    const widget = await oneWidget(t);
    const [target, account] = [t.name('target'), `system:serviceaccount:${t.ns}:default`];
    const node = t.name('node');
    for (const name of [target, account, `system:node:${node}`])
      await t.grant(name, [['get,list', t.group, 'widgets']]);
    const authentication = 'authentication.k8s.io';
    const grants = {
      none: [],
      whom: [['impersonate:user-info', authentication, 'users']],
      what: [['impersonate-on:user-info:get', t.group, 'widgets']],
      user: [
        ['impersonate-on:user-info:get', t.group, 'widgets'],
        ['impersonate:user-info', authentication, 'users', [target]],
        ['impersonate:user-info', authentication, 'groups', ['a', '*']],
        ['impersonate:user-info', authentication, 'userextras/a.test/key'],
      ],
      account: [
        ['impersonate-on:serviceaccount:get', t.group, 'widgets'],
        ['impersonate:serviceaccount', authentication, 'serviceaccounts'],
      ],
      node: [
        ['impersonate-on:arbitrary-node:get', t.group, 'widgets'],
        ['impersonate:arbitrary-node', authentication, 'nodes', [node]],
      ],
      plain: [['impersonate', '', 'users']],
    };
    const asUser = (rest) => ({ 'impersonate-user': target, ...rest });
    const asked = [
      asUser(),
      ...[['a'], ['b'], ['b', 'c', 'd', 'e'], ['system:masters']].map((groups) =>
        asUser({ 'impersonate-group': groups }),
      ),
      asUser({ 'impersonate-uid': '1' }),
      ...['a.test%2fkey', 'key', 'a.test%2f%4b', 'a_%2f%20'].map((key) =>
        asUser({ [`impersonate-extra-${key}`]: 'a' }),
      ),
      { 'impersonate-user': account },
      { 'impersonate-user': account, 'impersonate-group': 'a' },
      { 'impersonate-user': `system:node:${node}` },
    ];
    for (const [name, rules] of Object.entries(grants)) {
      await t.grant(t.name(name), rules, { cluster: true });
      const caller = await t.user(t.name(name));
      for (const headers of asked) await caller.get(widget, { headers, pick: () => 'allowed' });
      await caller.list(widget, { headers: asUser(), pick: () => 'allowed' });
    }
  },
};
