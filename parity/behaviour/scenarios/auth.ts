const RBAC = 'rbac.authorization.k8s.io';
const rule = (verb, resource) => ({ verbs: [verb], apiGroups: [''], resources: [resource] });

export default {
  async 'anonymous requests'(t) {
    const anonymous = t.anonymous();
    await anonymous.get('/readyz');
    await anonymous.get('/version', { pick: (body) => body.major });
    await anonymous.get('/apis');
    await anonymous.list(t.pod());
  },
  async 'credentials that are not accepted'(t) {
    await t.bearer('nonsense').list(t.pod());
    await t.bearer('nonsense').get('/readyz');
    await (await t.user(t.name('u'), [], 'frontProxyCa')).post(t.whoAmI);
  },
  async 'a client certificate names a user and groups'(t) {
    const user = await t.user(t.name('u'), [t.name('a'), t.name('b')]);
    await user.post(t.whoAmI);
    await user.get('/apis/apps');
    await user.list(t.pod());
    await user.get('/api/v1/nodes/n');
  },
  async 'a service-account token'(t) {
    const account = t.bearer(await t.token());
    await account.post(t.whoAmI);
    await account.list(t.secret());
  },
  async 'a token bound to a pod dies with it'(t) {
    await t.create(t.node(t.name('node')));
    const pod = await t.create(t.pod('p', { nodeName: t.name('node') }));
    const bind = () => t.token({ boundObjectRef: { apiVersion: 'v1', kind: 'Pod', name: 'p' } });
    const [used, unused] = [await bind(), await bind()];
    await t.bearer(used).post(t.whoAmI);
    await t.must.delete(pod, '?gracePeriodSeconds=0');
    // A token that was accepted is cached for a while, so each attempt needs one not seen before.
    let attempt = 0;
    const fresh = () => t.reissue(unused, { nbf: t.claimsOf(unused).nbf - ++attempt });
    await t.until(async () => !(await t.create(t.tokenReview(fresh()))).status.authenticated);
    await t.bearer(unused).post(t.whoAmI);
  },
  async 'expired tokens and foreign audiences'(t) {
    const token = await t.token();
    const { iat } = t.claimsOf(token);
    await t.bearer(t.reissue(token, { exp: iat + 600 })).post(t.whoAmI);
    await t.bearer(t.reissue(token, { iat: iat - 7200, nbf: iat - 7200, exp: iat - 3600 })).post(t.whoAmI);
    await t.bearer(await t.token({ audiences: ['vault'] })).post(t.whoAmI);
  },
  async 'a bootstrap token'(t) {
    const [id, secret] = [t.ns.slice(-6), '0123456789abcdef'];
    t.mask(id, 'token id');
    await t.create(
      t.secret(`bootstrap-token-${id}`, {
        metadata: { namespace: 'kube-system' },
        type: 'bootstrap.kubernetes.io/token',
        stringData: {
          'token-id': id,
          'token-secret': secret,
          'usage-bootstrap-authentication': 'true',
          'auth-extra-groups': 'system:bootstrappers:parity',
        },
      }),
    );
    const joiner = t.bearer(`${id}.${secret}`);
    await t.untilStatus(201, () => joiner.quiet.post(t.whoAmI));
    await joiner.post(t.whoAmI);
    await t.bearer(`${id}.${'f'.repeat(16)}`).post(t.whoAmI);
  },
  async TokenReview(t) {
    const token = await t.token({ audiences: ['vault', 'other'] });
    await t.post(t.tokenReview(token, ['vault', 'third']));
    await t.post(t.tokenReview(token, ['third']));
    await t.post(t.tokenReview('nonsense'));
    await t.post(t.tokenReview(''));
  },
  async 'SubjectAccessReview and its local form'(t) {
    const user = t.name('u');
    await t.grant(user, [['get', '', 'pods']]);
    const asking = (verb) => ({ user, resourceAttributes: { namespace: t.ns, verb, resource: 'pods' } });
    await t.post(t.accessReview(asking('get')));
    await t.post(t.accessReview(asking('delete')));
    await t.post(t.accessReview(asking('get'), 'LocalSubjectAccessReview'));
    await t.post(
      t.accessReview({ groups: ['system:masters'], nonResourceAttributes: { verb: 'get', path: '/metrics' } }),
    );
    await t.post(t.accessReview({ user }));
  },
  async 'a user reviews their own access'(t) {
    const user = await t.user(t.name('u'));
    await t.grant(user.name, [['get,list', 'apps', 'deployments', ['web']]]);
    for (const name of ['web', 'db']) {
      await user.post(
        t.accessReview(
          { resourceAttributes: { namespace: t.ns, verb: 'get', group: 'apps', resource: 'deployments', name } },
          'SelfSubjectAccessReview',
        ),
      );
    }
    const sorted = (rules) => rules.map((entry) => JSON.stringify(entry, Object.keys(entry).sort())).sort();
    await user.post(t.accessReview({ namespace: t.ns }, 'SelfSubjectRulesReview'), {
      pick: ({ status }) => ({
        ...status,
        resourceRules: sorted(status.resourceRules),
        nonResourceRules: sorted(status.nonResourceRules),
      }),
    });
  },
  async impersonation(t) {
    await t
      .withHeaders({
        'impersonate-user': 'jo',
        'impersonate-group': ['a', 'b'],
        'impersonate-uid': '7',
        'impersonate-extra-x.test%2fscope': 'view',
      })
      .post(t.whoAmI);
    await t.withHeaders({ 'impersonate-user': `system:serviceaccount:${t.ns}:default` }).post(t.whoAmI);
    await t.withHeaders({ 'impersonate-user': 'jo' }).list(t.pod());
    await (await t.user(t.name('u'))).post(t.whoAmI, { headers: { 'impersonate-user': 'jo' } });
  },
  async 'RBAC verbs, names and subresources'(t) {
    const user = await t.user(t.name('u'));
    await t.grant(user.name, [
      ['get,list', '', 'configmaps', ['a']],
      ['get', 'apps', '*/scale'],
    ]);
    const [map, deployment] = [await t.create(t.configMap('a')), await t.create(t.deployment('web'))];
    await user.get(map);
    await user.get(t.configMap('b'));
    await user.list(map);
    await user.list(map, '?fieldSelector=metadata.name=a');
    await user.delete(map);
    await user.get(deployment);
    await user.get(deployment, '/scale');
  },
  async 'a role may not give more than its author has'(t) {
    const user = await t.user(t.name('u'));
    await t.grant(user.name, [
      ['create', RBAC, 'roles'],
      ['get', '', 'pods'],
    ]);
    const wider = t.rbac('Role', 'wider', { rules: [rule('get', 'pods'), rule('list', 'secrets')] });
    await user.post(t.rbac('Role', 'same', { rules: [rule('get', 'pods')] }));
    await user.post(wider);
    await t.grant(user.name, [['escalate', RBAC, 'roles']]);
    await user.post(wider);
  },
  async 'a binding needs the rights it gives, or the bind verb'(t) {
    const user = await t.user(t.name('u'));
    await t.create(t.rbac('Role', 'reader', { rules: [rule('get', 'secrets')] }));
    await t.grant(user.name, [['create', RBAC, 'rolebindings']]);
    const binding = (role) =>
      t.rbac('RoleBinding', role, {
        roleRef: { kind: 'Role', name: role },
        subjects: [{ kind: 'User', name: user.name }],
      });
    await user.post(binding('reader'));
    await user.post(binding('absent'));
    await t.grant(user.name, [['bind', RBAC, 'roles', ['reader']]]);
    await user.post(binding('reader'));
  },
  async 'the bootstrap roles and bindings'(t) {
    const byName = ({ items }) =>
      Object.fromEntries(
        items.map(({ metadata: { name, labels, annotations }, ...rest }) => [name, { labels, annotations, ...rest }]),
      );
    for (const collection of [
      'clusterroles',
      'clusterrolebindings',
      'namespaces/kube-system/roles',
      'namespaces/kube-system/rolebindings',
      'namespaces/kube-public/roles',
    ]) {
      await t.get(`/apis/${RBAC}/v1/${collection}?labelSelector=kubernetes.io/bootstrapping=rbac-defaults`, {
        pick: byName,
      });
    }
  },
  async 'a node reads only what its pods use'(t) {
    const kubelet = await t.kubelet(t.name('node'));
    for (const name of ['used', 'unused']) await t.create(t.secret(name));
    await t.create(t.pod('p', { nodeName: t.name('node'), volumes: [{ name: 'v', secret: { secretName: 'used' } }] }));
    await t.untilStatus(200, () => kubelet.quiet.get(t.secret('used')));
    for (const name of ['used', 'unused']) await kubelet.get(t.secret(name));
    await kubelet.list(t.secret());
    await kubelet.list(t.pod(), { at: `?fieldSelector=spec.nodeName=${t.name('node')}`, pick: t.names });
    await kubelet.list(t.pod(), { pick: t.names });
  },
  async 'OIDC discovery of the service-account issuer'(t) {
    const token = await t.token();
    const { kid, alg } = JSON.parse(Buffer.from(token.split('.')[0], 'base64url'));
    const account = t.bearer(token);
    await account.get('/.well-known/openid-configuration', {
      keep: ['cache-control'],
      pick: (body) => ({ ...body, jwks_uri: body.jwks_uri.replace(/:\d+\//, ':<port>/') }),
    });
    await account.get('/openid/v1/jwks', {
      accept: '*/*',
      pick: ({ keys }) => keys.map((key) => ({ ...key, n: key.n.length, kid: key.kid === kid, signsWith: alg })),
    });
    await t.anonymous().get('/openid/v1/jwks');
  },
};
