// Set-up that many scenarios share. Each fixture affects only its own scenario, waits until the
// server acts on it, and records nothing.

import { signingRequest } from '../support/credentials.ts';
import { pluralOf } from './objects.ts';

const ADMISSION = 'admissionregistration.k8s.io/v1';

export function fixtures(t) {
  let serial = 0;
  const nextName = (prefix) => t.name(`${prefix}${++serial}`);
  const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': t.ns } };
  const admissionRule = (resource = 'configmaps', operations = ['CREATE'], group = '', version = 'v1') => ({
    apiGroups: [group],
    apiVersions: [version],
    resources: [resource],
    operations,
    scope: 'Namespaced',
  });

  // A sentinel refuses one labelled Lease. Once it does, what was registered before it is in force too.
  const sentinelRule = admissionRule('leases', ['CREATE'], 'coordination.k8s.io');
  const awaitSentinel = (name) =>
    t.until(
      async () =>
        (await t.quiet.dryRun(t.lease('probe', {}, { labels: { sentinel: name } }))).json?.message?.includes(
          'sentinel is awake',
        ),
      `${name} to take effect`,
    );

  const condition = (object, type) => object.status?.conditions?.find((entry) => entry.type === type);

  return {
    admissionRule,
    condition,

    async namespace(name, labels) {
      const namespace = await t.create(t.object('v1', 'Namespace', name, { metadata: { labels } }));
      // A controller may have been quicker.
      await t.quiet.post(t.object('v1', 'ServiceAccount', 'default', { metadata: { namespace: name } }));
      return namespace;
    },

    /** Gives `user` the `rules` in this namespace, or everywhere. A rule is [verbs, group, resource, names?] or a PolicyRule. */
    async grant(user, rules, { cluster = false } = {}) {
      const [name, kind] = [nextName('grant'), cluster ? 'ClusterRole' : 'Role'];
      const expand = ([verbs, group, resource, resourceNames]) => ({
        verbs: verbs.split(','),
        apiGroups: [group],
        resources: [resource],
        resourceNames,
      });
      await t.create(
        t.rbac(kind, name, {
          rules: [...rules, ['probe', t.group, name]].map((rule) => (Array.isArray(rule) ? expand(rule) : rule)),
        }),
      );
      await t.create(
        t.rbac(`${kind}Binding`, name, { roleRef: { kind, name }, subjects: [{ kind: 'User', name: user }] }),
      );
      const review = t.accessReview({
        user,
        resourceAttributes: { namespace: t.ns, verb: 'probe', group: t.group, resource: name },
      });
      await t.until(async () => (await t.create(review)).status.allowed, `${name} to take effect`);
    },
    accessReview: (spec, kind = 'SubjectAccessReview') => ({ apiVersion: 'authorization.k8s.io/v1', kind, spec }),
    tokenReview: (token, audiences) => ({
      apiVersion: 'authentication.k8s.io/v1',
      kind: 'TokenReview',
      spec: { token, audiences },
    }),
    whoAmI: { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' },
    token: async (spec = {}, account = 'default') =>
      (await t.must.postTo(t.object('v1', 'ServiceAccount', account), '/token', { spec })).status.token,
    kubelet: (node) => t.user(`system:node:${node}`, ['system:nodes']),

    async certificateRequest(suffix, signerName, groups = []) {
      const request = t.base64(await signingRequest('requester', groups));
      t.mask(request, 'csr');
      return t.object('certificates.k8s.io/v1', 'CertificateSigningRequest', t.name(suffix), {
        spec: { request, signerName, usages: ['client auth'] },
      });
    },

    /** A CustomResourceDefinition of a Widget with the schema `spec`. Each of `versions` is laid over a served v1. */
    definition(spec = t.schema.anything(), { kind = 'Widget', versions = [{}], ...rest } = {}) {
      const schema = { openAPIV3Schema: t.schema.object({ spec, status: t.schema.anything() }) };
      return t.object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', `${pluralOf(kind)}.${t.group}`, {
        spec: t.merge(
          {
            group: t.group,
            scope: kind.startsWith('Cluster') ? 'Cluster' : 'Namespaced',
            names: { kind, plural: pluralOf(kind) },
            versions: versions.map((version, index) =>
              t.merge({ name: 'v1', served: true, storage: index === 0, schema }, version),
            ),
          },
          rest,
        ),
      });
    },
    /** Creates t.definition(...) and waits until it is served. */
    async define(...definition) {
      const crd = await t.create(t.definition(...definition));
      await t.until(
        async () => condition(await t.must.get(crd), 'Established')?.status === 'True',
        'the definition to be established',
      );
      await t.untilStatus(200, () =>
        t.quiet.list({ apiVersion: `${t.group}/${crd.spec.versions[0].name}`, kind: crd.spec.names.kind }),
      );
      return crd;
    },
    widget: (name, spec, rest = {}) => t.object(`${t.group}/v1`, 'Widget', name, { spec, ...rest }),
    /** POSTs a Widget for each spec, side by side: the reference delays each POST to a new kind by two seconds. */
    postWidgets: (...specs) => Promise.all(specs.map((spec, index) => t.post(t.widget(`w${index}`, spec)))),

    /**
     * Registers webhooks of `type` Validating or Mutating on one mock. A hook is a webhook's settings, and
     * `answer(request)` for the fields of its response, or `reply(call)` for the whole HTTP reply.
     * Resolves to the mock, whose calls have the path /0, /1, ... of their hook.
     */
    async webhooks(type, hooks, { throughService = false } = {}) {
      const name = nextName('hooks');
      const sentinel = {
        rules: [sentinelRule],
        objectSelector: { matchLabels: { sentinel: name } },
        answer: () => ({ allowed: false, status: { message: 'sentinel is awake' } }),
      };
      const all = [...hooks, sentinel];
      const service = throughService && (await t.create(t.service('mock')));
      const mock = await t.mock(
        async (call) => {
          const { answer, reply } = all[Number.parseInt(call.url.slice(1), 10)];
          if (reply) return reply(call);
          const { patch, ...response } = (await answer?.(call.body.request)) ?? {};
          const patching = patch && { patchType: 'JSONPatch', patch: t.base64(JSON.stringify(patch)) };
          return {
            body: {
              apiVersion: call.body.apiVersion,
              kind: 'AdmissionReview',
              response: { uid: call.body.request.uid, allowed: true, ...patching, ...response },
            },
          };
        },
        service ? service.spec.clusterIP : undefined,
      );
      if (service) await t.must.patch(service, 'merge', { spec: { ports: [{ port: mock.port }] } });
      const address = (path) =>
        service ? { service: { namespace: t.ns, name: 'mock', port: mock.port, path } } : { url: mock.url + path };
      await t.create(
        t.object(ADMISSION, `${type}WebhookConfiguration`, name, {
          webhooks: all.map(({ answer, reply, ...settings }, index) =>
            t.merge(
              {
                name: `hook${index}.parity.test`,
                clientConfig: { ...address(`/${index}`), caBundle: mock.caBundle },
                rules: [admissionRule()],
                namespaceSelector,
                sideEffects: 'None',
                admissionReviewVersions: ['v1'],
              },
              settings,
            ),
          ),
        }),
      );
      await awaitSentinel(name);
      mock.calls.length = 0;
      return mock;
    },

    /** Registers a ValidatingAdmissionPolicy, for ConfigMaps unless `spec` says otherwise, and its binding. */
    async policy(spec, bindingSpec = {}) {
      async function register(name, policy, binding) {
        const matchConstraints = {
          resourceRules: [admissionRule('configmaps', ['CREATE', 'UPDATE'])],
          namespaceSelector,
        };
        await t.create(
          t.object(ADMISSION, 'ValidatingAdmissionPolicy', name, { spec: t.merge({ matchConstraints }, policy) }),
        );
        await t.create(
          t.object(ADMISSION, 'ValidatingAdmissionPolicyBinding', name, {
            spec: { policyName: name, validationActions: ['Deny'], ...binding },
          }),
        );
      }
      await register(nextName('policy'), spec, bindingSpec);
      const sentinel = nextName('sentinel');
      await register(sentinel, {
        matchConstraints: { resourceRules: [sentinelRule], objectSelector: { matchLabels: { sentinel } } },
        validations: [{ expression: 'false', message: 'sentinel is awake' }],
      });
      await awaitSentinel(sentinel);
    },

    /** A ResourceQuota with nothing used yet, as its controller would leave it. */
    async quota(hard, spec = {}) {
      const quota = await t.create(t.object('v1', 'ResourceQuota', 'quota', { spec: { hard, ...spec } }));
      return t.must.setStatus(quota, { hard, used: Object.fromEntries(Object.keys(hard).map((name) => [name, '0'])) });
    },

    apiService: (spec = {}) =>
      t.object('apiregistration.k8s.io/v1', 'APIService', `v1.${t.group}`, {
        spec: t.merge(
          {
            group: t.group,
            version: 'v1',
            groupPriorityMinimum: 100,
            versionPriority: 10,
            service: { namespace: t.ns, name: 'mock' },
          },
          spec,
        ),
      }),
    /** Serves the kind Gadget of t.group/v1 from a mock. `handle` gets the calls below that version. */
    async aggregate(handle) {
      const base = `/apis/${t.group}/v1`;
      const resources = [
        {
          name: 'gadgets',
          singularName: 'gadget',
          namespaced: true,
          kind: 'Gadget',
          verbs: ['get', 'list', 'create'],
          shortNames: ['gd'],
        },
      ];
      const mock = await t.mock((call) => {
        if (call.url.startsWith(`${base}/`)) return handle(call);
        return call.url === base
          ? { body: { kind: 'APIResourceList', apiVersion: 'v1', groupVersion: `${t.group}/v1`, resources } }
          : { status: 404 };
      });
      // Endpoints may not name a loopback address, but an ExternalName may.
      await t.create(t.service('mock', { type: 'ExternalName', externalName: '127.0.0.1', ports: undefined }));
      const apiService = await t.create(t.apiService({ caBundle: mock.caBundle, service: { port: mock.port } }));
      await t.until(
        async () => condition(await t.must.get(apiService), 'Available')?.status === 'True',
        'the APIService to be available',
      );
      await t.untilStatus(200, () => t.quiet.get(base));
      return { mock, apiService, gadgets: `${base}/namespaces/${t.ns}/gadgets` };
    },

    /** A Pod on a Node whose kubelet is a mock. */
    async podOnMockNode(handle, spec = {}) {
      const mock = await t.mock(handle);
      const status = {
        addresses: [{ type: 'InternalIP', address: '127.0.0.1' }],
        daemonEndpoints: { kubeletEndpoint: { Port: mock.port } },
      };
      await t.create({ ...t.node(t.name('node')), status });
      return { mock, pod: await t.create(t.pod('p', { nodeName: t.name('node'), ...spec })) };
    },
  };
}
