const CERTIFICATES = 'certificates.k8s.io';
const spec = { pick: (body) => body.spec };
const sized = (t, name, resources) => t.pod(name, { containers: [t.container('app', { resources })] });
const storageClass = (t, suffix, rest) =>
  t.object('storage.k8s.io/v1', 'StorageClass', t.name(suffix), { provisioner: 'parity.test/disk', ...rest });
const priorityClass = (t, suffix, rest) => t.object('scheduling.k8s.io/v1', 'PriorityClass', t.name(suffix), rest);

export default {
  async NamespaceLifecycle(t) {
    await t.post(t.configMap('a', {}, { namespace: t.name('absent') }));
    await t.delete('/api/v1/namespaces/kube-public?dryRun=All');
    const map = await t.create(t.configMap('a'));
    await t.must.delete(`/api/v1/namespaces/${t.ns}`);
    await t.untilStatus(403, () => t.quiet.dryRun(t.configMap('b')));
    await t.post(t.configMap('b'));
    await t.patch(map, 'merge', { data: { a: '2' } });
  },
  async LimitRanger(t) {
    const limits = [
      {
        type: 'Container',
        default: { cpu: '500m' },
        defaultRequest: { cpu: '250m' },
        min: { cpu: '100m' },
        max: { cpu: '1' },
        maxLimitRequestRatio: { cpu: '4' },
      },
    ];
    await t.create(t.object('v1', 'LimitRange', 'limits', { spec: { limits } }));
    await t.post(t.pod('defaulted'));
    await t.post(sized(t, 'large', { limits: { cpu: '2' } }));
    await t.post(sized(t, 'small', { requests: { cpu: '50m' } }));
  },
  async ServiceAccount(t) {
    await t.create(
      t.object('v1', 'ServiceAccount', 'puller', {
        imagePullSecrets: [{ name: 'registry' }],
        automountServiceAccountToken: false,
      }),
    );
    await t.post(t.pod('plain', { initContainers: [t.container('init')] }), spec);
    await t.post(t.pod('puller', { serviceAccountName: 'puller' }), spec);
    await t.post(t.pod('insists', { serviceAccountName: 'puller', automountServiceAccountToken: true }), spec);
    await t.post(t.pod('lost', { serviceAccountName: 'absent' }));
  },
  async 'NodeRestriction on nodes'(t) {
    const kubelet = await t.kubelet(t.name('node'));
    const { json: node } = await kubelet.post(t.node(t.name('node'), {}, { labels: { 'kubernetes.io/os': 'linux' } }));
    await kubelet.post(t.node(t.name('other')));
    await kubelet.patch(node, 'merge', { metadata: { labels: { 'node-restriction.kubernetes.io/zone': 'a' } } });
    await kubelet.patch(node, 'merge', { spec: { taints: null } });
  },
  async 'NodeRestriction on pods'(t) {
    const kubelet = await t.kubelet(t.name('node'));
    const [own, foreign] = [
      await t.create(t.pod('own', { nodeName: t.name('node') })),
      await t.create(t.pod('foreign', { nodeName: t.name('other') })),
    ];
    await t.untilStatus(200, () => kubelet.quiet.get(own));
    await kubelet.post(t.pod('plain', { nodeName: t.name('node') }));
    await kubelet.setStatus(own, { phase: 'Running' });
    await kubelet.setStatus(foreign, { phase: 'Running' });
  },
  async TaintNodesByCondition(t) {
    await t.post(t.node(t.name('a'), { taints: [{ key: 'own', effect: 'NoExecute' }] }));
    await t.post(t.node(t.name('b'), { taints: [{ key: 'node.kubernetes.io/not-ready', effect: 'NoSchedule' }] }));
  },
  async Priority(t) {
    const priorityClassName = (await t.create(priorityClass(t, 'high', { value: 1000, preemptionPolicy: 'Never' })))
      .metadata.name;
    await t.untilStatus(201, () => t.quiet.dryRun(t.pod('p', { priorityClassName })));
    await t.post(t.pod('named', { priorityClassName }), spec);
    await t.post(t.pod('critical', { priorityClassName: 'system-node-critical' }), spec);
    await t.post(t.pod('numbered', { priorityClassName, priority: 5 }));
    await t.post(t.pod('lost', { priorityClassName: t.name('absent') }));
  },
  async DefaultTolerationSeconds(t) {
    const cases = [
      [],
      [{ key: 'node.kubernetes.io/not-ready', operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 5 }],
      [{ operator: 'Exists' }],
    ];
    for (const tolerations of cases)
      await t.dryRun(t.pod('p', { tolerations }), { pick: (body) => body.spec.tolerations });
  },
  async StorageObjectInUseProtection(t) {
    for (const object of [t.claim('c'), t.volume(t.name('v'))]) {
      await t.post(object);
      await t.delete(object);
    }
  },
  async RuntimeClass(t) {
    const runtimeClassName = t.name('sandbox');
    const scheduling = { nodeSelector: { sandbox: 'yes' }, tolerations: [{ key: 'sandbox', operator: 'Exists' }] };
    await t.create(
      t.object('node.k8s.io/v1', 'RuntimeClass', runtimeClassName, {
        handler: 'sandbox',
        overhead: { podFixed: { cpu: '100m' } },
        scheduling,
      }),
    );
    await t.post(t.pod('merged', { runtimeClassName, nodeSelector: { disk: 'ssd' } }), spec);
    await t.post(t.pod('clash', { runtimeClassName, nodeSelector: { sandbox: 'no' } }));
    await t.post(t.pod('overhead', { overhead: { cpu: '1' } }));
    await t.post(t.pod('lost', { runtimeClassName: t.name('absent') }));
  },
  async 'PodSecurity enforces'(t) {
    const namespace = t.name('baseline');
    await t.namespace(namespace, { 'pod-security.kubernetes.io/enforce': 'baseline' });
    const containers = [
      t.container('app', { securityContext: { privileged: true, capabilities: { add: ['NET_ADMIN'] } } }),
    ];
    await t.post(t.pod('plain', {}, { namespace }), spec);
    await t.post(
      t.pod(
        'wide',
        { containers, hostPID: true, volumes: [{ name: 'host', hostPath: { path: '/data' } }] },
        { namespace },
      ),
    );
    await t.post(
      t.object('v1', 'Namespace', t.name('bad'), {
        metadata: { labels: { 'pod-security.kubernetes.io/enforce': 'strict' } },
      }),
    );
  },
  async 'PodSecurity warns'(t) {
    const namespace = t.name('warned');
    await t.namespace(namespace, {
      'pod-security.kubernetes.io/warn': 'restricted',
      'pod-security.kubernetes.io/warn-version': 'v1.30',
    });
    await t.post(t.pod('p', {}, { namespace }), spec);
    await t.post(t.deployment('d', {}, { namespace }), spec);
  },
  async PersistentVolumeClaimResize(t) {
    const bound = async (name, allowVolumeExpansion) => {
      await t.create(storageClass(t, name, { allowVolumeExpansion }));
      return t.must.setStatus(await t.create(t.claim(name, { storageClassName: t.name(name) })), { phase: 'Bound' });
    };
    const [fixed, elastic] = [await bound('fixed', false), await bound('elastic', true)];
    const grow = { spec: { resources: { requests: { storage: '2Gi' } } } };
    await t.untilStatus(200, () => t.quiet.patch(elastic, 'merge', grow, '?dryRun=All'));
    for (const claim of [elastic, fixed]) await t.patch(claim, 'merge', grow);
  },
  async CertificateApproval(t) {
    const user = await t.user(t.name('u'));
    const request = await t.create(await t.certificateRequest('csr', `${t.group}/signer`));
    const approve = () =>
      user.patch(request, 'merge', { status: { conditions: [{ type: 'Approved', status: 'True' }] } }, '/approval');
    await t.grant(
      user.name,
      [['patch', CERTIFICATES, 'certificatesigningrequests/approval', [request.metadata.name]]],
      { cluster: true },
    );
    await approve();
    await t.grant(user.name, [['approve', CERTIFICATES, 'signers', [`${t.group}/*`]]], { cluster: true });
    await approve();
  },
  async CertificateSigning(t) {
    const user = await t.user(t.name('u'));
    const request = await t.create(await t.certificateRequest('csr', `${t.group}/signer`));
    const fail = () => user.setStatus(request, { conditions: [{ type: 'Failed', status: 'True' }] });
    await t.grant(user.name, [['patch', CERTIFICATES, 'certificatesigningrequests/status', [request.metadata.name]]], {
      cluster: true,
    });
    await fail();
    await t.grant(user.name, [['sign', CERTIFICATES, 'signers', [`${t.group}/signer`]]], { cluster: true });
    await fail();
  },
  async CertificateSubjectRestriction(t) {
    await t.post(await t.certificateRequest('a', 'kubernetes.io/kube-apiserver-client', ['system:masters']));
    await t.post(await t.certificateRequest('b', 'parity.test/signer', ['system:masters']));
  },
  async 'ResourceQuota counts objects'(t) {
    const quota = await t.quota({ configmaps: '1', 'count/leases.coordination.k8s.io': '0' });
    await t.until(async () => /exceeded/.test((await t.quiet.dryRun(t.lease('l'))).json.message));
    await t.post(t.lease('l'));
    await t.post(t.configMap('a'));
    await t.post(t.configMap('b'));
    await t.get(quota, { pick: (body) => body.status });
  },
  async 'ResourceQuota sums compute resources'(t) {
    const quota = await t.quota({ 'requests.cpu': '1', 'limits.memory': '1Gi' });
    await t.until(async () => /must specify/.test((await t.quiet.dryRun(t.pod('p'))).json.message));
    await t.post(t.pod('unsized'));
    for (const name of ['first', 'second'])
      await t.post(sized(t, name, { requests: { cpu: '600m' }, limits: { memory: '256Mi' } }), spec);
    await t.get(quota, { pick: (body) => body.status });
  },
  async 'ValidatingAdmissionPolicy denies'(t) {
    await t.policy({
      variables: [{ name: 'count', expression: 'int(object.data.count)' }],
      validations: [
        {
          expression: 'variables.count <= 3',
          messageExpression: '"count is " + string(variables.count)',
          reason: 'Forbidden',
        },
        { expression: 'oldObject == null || variables.count >= int(oldObject.data.count)' },
      ],
    });
    await t.post(t.configMap('a', { count: '2' }));
    await t.post(t.configMap('b', { count: '4' }));
    await t.put(t.configMap('a', { count: '1' }));
    await t.post(t.configMap('c', { other: '1' }));
  },
  async 'ValidatingAdmissionPolicy warns, with parameters'(t) {
    await t.create(t.object('v1', 'ServiceAccount', 'settings', { metadata: { annotations: { prefix: 'team-' } } }));
    await t.policy(
      {
        paramKind: { apiVersion: 'v1', kind: 'ServiceAccount' },
        validations: [
          {
            expression: 'object.metadata.name.startsWith(params.metadata.annotations.prefix)',
            message: 'wrong prefix',
          },
        ],
      },
      { validationActions: ['Warn'], paramRef: { name: 'settings', parameterNotFoundAction: 'Deny' } },
    );
    for (const name of ['team-a', 'b']) await t.post(t.configMap(name));
  },
};

// A default class reaches every namespace, so these run while nothing else does.
export const alone = {
  async DefaultStorageClass(t) {
    await t.create(
      storageClass(t, 'default', {
        metadata: { annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } },
      }),
    );
    await t.until(async () => (await t.must.dryRun(t.claim('c'))).spec.storageClassName);
    await t.post(t.claim('unset'));
    await t.post(t.claim('empty', { storageClassName: '' }));
  },
  async DefaultIngressClass(t) {
    const metadata = { annotations: { 'ingressclass.kubernetes.io/is-default-class': 'true' } };
    await t.create(
      t.object('networking.k8s.io/v1', 'IngressClass', t.name('default'), {
        metadata,
        spec: { controller: 'parity.test/edge' },
      }),
    );
    await t.until(async () => (await t.must.dryRun(t.ingress('i'))).spec.ingressClassName);
    await t.post(t.ingress('unset'));
    await t.post(t.ingress('annotated', {}, { annotations: { 'kubernetes.io/ingress.class': 'old' } }));
  },
};
