// What changed in the built-in kinds in the later releases. Each case is asked of the release before the change, and of its own.
import { describe, expect, test } from 'vitest';
import { RELEASES } from '../../src/releases/catalog.ts';
import { testServer } from '../support/server.ts';

const IN = '/namespaces/default';
const PODS = `/api/v1${IN}/pods`;
const NODES = '/api/v1/nodes';
const JOBS = `/apis/batch/v1${IN}/jobs`;
const DRIVERS = '/apis/storage.k8s.io/v1/csidrivers';
const TABLE = { accept: 'application/json;as=Table;v=v1;g=meta.k8s.io' };
const OK = 'accepted';

const container = (rest = {}) => ({ name: 'app', image: 'app', ...rest });
const podSpec = (rest = {}) => ({ automountServiceAccountToken: false, containers: [container()], ...rest });
const cpu = (requests, limits?) => ({ requests: { cpu: requests }, limits: limits && { cpu: limits } });
const outcome = (answer, pick = () => OK) =>
  answer.status < 300
    ? pick(answer.body, answer)
    : answer.causes.join('; ').replace(/^undefined.*/, '') || answer.body.message;
const store = (api, path, object) =>
  api.must.post(path, { ...object, metadata: { generateName: 'a-', ...object.metadata } });

const creating = (path, object, pick?) => async (api) =>
  outcome(await api.post(`${path}?dryRun=All`, { metadata: { name: 'a' }, ...object }), pick);
const pod = (spec, pick?) => creating(PODS, { spec: podSpec(spec) }, pick);

/** Each step is a subresource and a patch. The last one's outcome counts. */
const patching = (path, object, steps, pick?) => async (api) => {
  const url = `${path}/${(await store(api, path, object)).metadata.name}`;
  for (const [at, patch] of steps.slice(0, -1)) await api.must.patch(url + at, patch);
  const [at, patch] = steps.at(-1);
  return outcome(await api.patch(url + at, patch), pick);
};
const cell = (path, object, column, status?) => async (api) => {
  const url = `${path}/${(await store(api, path, object)).metadata.name}`;
  if (status) await api.must.patch(`${url}/status`, { status });
  const { columnDefinitions, rows } = (await api.get(url, TABLE)).body;
  return rows[0].cells[columnDefinitions.findIndex(({ name }) => name === column)];
};
const resizeOn = (node, spec, change) => async (api) => {
  const { metadata } = await store(api, NODES, { status: { allocatable: { cpu: '2' } }, ...node });
  return patching(PODS, { spec: podSpec({ nodeName: metadata.name, ...spec }) }, [['/resize', { spec: change }]])(api);
};
const ended = (name, exitCode, reason) => ({ name, image: 'app', state: { terminated: { exitCode, reason } } });
const restartAll = { action: 'RestartAllContainers', exitCodes: { operator: 'In', values: [9] } };
const restartingAll = {
  restartPolicy: 'Never',
  containers: [container({ restartPolicy: 'Never', restartPolicyRules: [restartAll] })],
};
const job = (rest = {}, spec = {}) => ({
  spec: { template: { spec: podSpec({ restartPolicy: 'Never', ...spec }) }, ...rest },
});
const suspended = {
  status: { startTime: '2024-01-01T00:00:00Z', conditions: [{ type: 'Suspended', status: 'True' }] },
};
const inTemplate = (spec) => ({ spec: { template: { spec } } });
const autoscaler = (rest) => ({
  spec: { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'a' }, maxReplicas: 2, ...rest },
});
const projecting = (source) => ({ volumes: [{ name: 'v', projected: { sources: [source] } }] });
const warnings = (_, answer) => answer.warnings.join();
const init = (rest) => ({ initContainers: [container({ name: 'init', ...rest })] });

const CHANGES = {
  '1.31': [
    [
      "a volume's class of attributes cannot change while its gate is closed",
      patching(
        '/api/v1/persistentvolumes',
        { spec: { capacity: { storage: '1' }, accessModes: ['ReadWriteOnce'], hostPath: { path: '/a' } } },
        [['', { spec: { volumeAttributesClassName: 'a' } }]],
      ),
      /feature gate is disabled$/,
      OK,
    ],
  ],
  '1.33': [
    [
      "an update leaves a pod's status alone",
      patching(
        PODS,
        { spec: podSpec() },
        [
          ['/status', { status: { containerStatuses: [{ name: 'app', allocatedResources: { cpu: '1' } }] } }],
          ['', { metadata: { labels: { a: 'b' } } }],
        ],
        ({ status }) => status.containerStatuses[0].allocatedResources?.cpu,
      ),
      undefined,
      '1',
    ],
  ],
  '1.34': [
    [
      'a Job that resumes gets a new start time',
      patching(JOBS, job(), [
        ['/status', suspended],
        [
          '/status',
          { status: { startTime: '2024-01-02T00:00:00Z', conditions: [{ type: 'Suspended', status: 'False' }] } },
        ],
      ]),
      /startTime cannot be removed/,
      OK,
    ],
  ],
  '1.35': [
    [
      'numeric tolerations are named',
      pod({ tolerations: [{ key: 'a', operator: 'Gt' }] }),
      /"Equal", "Exists"$/,
      /"Lt", "Gt"$/,
    ],
    ['a ServiceAccount has no column of Secrets', cell(`/api/v1${IN}/serviceaccounts`, {}, 'Secrets'), 0, undefined],
    [
      'a failed container shows behind a completed one',
      cell(PODS, { spec: podSpec() }, 'Status', {
        containerStatuses: [ended('a', 0, 'Completed'), ended('b', 1, 'Error')],
      }),
      'Completed',
      'Error',
    ],
    [
      'PreferClose is deprecated',
      creating(
        `/api/v1${IN}/services`,
        { spec: { ports: [{ port: 1 }], trafficDistribution: 'PreferClose' } },
        warnings,
      ),
      '',
      /use "PreferSameZone"/,
    ],
    [
      'tokens belong in Secrets',
      creating(DRIVERS, { spec: { tokenRequests: [{ audience: 'a' }] } }, warnings),
      '',
      /InSecrets is unset/,
    ],
    [
      'only tokens go in Secrets',
      creating(DRIVERS, { spec: { serviceAccountTokenInSecrets: true } }),
      OK,
      /no tokenRequests/,
    ],
    [
      'a refused resize names its gate',
      patching(PODS, { spec: podSpec({ resources: cpu('1') }) }, [['/resize', { spec: { resources: cpu('2') } }]]),
      /pod-level resources cannot be resized/,
      /feature gate is disabled/,
    ],
  ],
  '1.36': [
    [
      "a pod's own resources can be resized",
      patching(
        PODS,
        { spec: podSpec({ resources: cpu('1') }) },
        [['/resize', { spec: { resources: cpu('2') } }]],
        ({ spec }) => spec.resources.requests.cpu,
      ),
      /disabled/,
      '2',
    ],
    [
      'but not removed',
      patching(PODS, { spec: podSpec({ resources: cpu('1', '2') }) }, [
        ['/resize', { spec: { resources: { limits: null } } }],
      ]),
      /disabled/,
      /pod-level resource limits cannot be removed/,
    ],
    [
      'its node must declare that it can',
      resizeOn({}, { resources: cpu('1') }, { resources: cpu('2') }),
      /disabled/,
      /requires features InPlacePodLevelResourcesVerticalScaling which/,
    ],
    [
      'an init container can be resized',
      resizeOn(
        { status: { allocatable: { cpu: '2' }, declaredFeatures: ['InPlacePodVerticalScalingInitContainers'] } },
        init({ resources: cpu('1') }),
        init({ resources: cpu('2') }),
      ),
      /init containers are immutable/,
      OK,
    ],
    [
      'a resize must fit the node',
      resizeOn(
        {},
        { containers: [container({ resources: cpu('1') })] },
        { containers: [container({ resources: cpu('3') })] },
      ),
      OK,
      /cpu, requested: 3000, allocatable: 2000$/,
    ],
    [
      'and needs Linux',
      resizeOn(
        { metadata: { labels: { 'kubernetes.io/os': 'windows' } } },
        { containers: [container({ resources: cpu('1') })] },
        { containers: [container({ resources: cpu('2') })] },
      ),
      OK,
      /only supported on linux nodes/,
    ],
    [
      'an init container does not restart for it',
      pod(init({ resizePolicy: [{ resourceName: 'cpu', restartPolicy: 'RestartContainer' }] })),
      OK,
      /for non-sidecar initContainers/,
    ],
    ['a rule can restart all containers', pod(restartingAll), /supported values: "Restart"$/, OK],
    [
      'declared features are sorted',
      creating(NODES, { status: { declaredFeatures: ['B', 'A'] } }),
      OK,
      /\[1\].*sorted alphabetically/,
    ],
    ['and well named', creating(NODES, { status: { declaredFeatures: ['a'] } }), OK, /UpperCamelCase/],
    [
      'a node shows its architecture',
      cell(NODES, { status: { nodeInfo: { kernelVersion: '6', architecture: 'arm64' } } }, 'Kernel-Version'),
      '6',
      '6 (arm64)',
    ],
    [
      "a suspended Job's resources can change",
      patching(JOBS, job({ suspend: true }), [['', inTemplate({ containers: [container({ resources: cpu('1') })] })]]),
      /^spec.template: .*immutable/,
      OK,
    ],
    [
      'but not its image',
      patching(JOBS, job({ suspend: true }), [['', inTemplate({ containers: [container({ image: 'b' })] })]]),
      /^spec.template: /,
      /^spec.template.spec: /,
    ],
    [
      'it can be placed anew after it has run',
      patching(JOBS, job({ suspend: true }), [
        ['/status', suspended],
        ['', inTemplate({ nodeSelector: { a: 'b' } })],
      ]),
      /immutable/,
      OK,
    ],
    [
      "a ServiceCIDR's status is its controller's",
      creating(
        '/apis/networking.k8s.io/v1/servicecidrs',
        { spec: { cidrs: ['127.9.0.0/24'] }, status: { conditions: [{ type: 'Ready', status: 'True' }] } },
        ({ status }) => status.conditions?.length,
      ),
      1,
      undefined,
    ],
    [
      'external IPs are deprecated',
      creating(`/api/v1${IN}/services`, { spec: { ports: [{ port: 1 }], externalIPs: ['192.0.2.1'] } }, warnings),
      '',
      /externalIPs is deprecated/,
    ],
    [
      'the default IngressClass is marked',
      cell(
        '/apis/networking.k8s.io/v1/ingressclasses',
        {
          metadata: { name: 'a', annotations: { 'ingressclass.kubernetes.io/is-default-class': 'true' } },
          spec: { controller: 'a.test/b' },
        },
        'Name',
      ),
      'a',
      'a (default)',
    ],
    [
      "a StorageClass's provisioner is immutable",
      patching('/apis/storage.k8s.io/v1/storageclasses', { provisioner: 'a' }, [['', { provisioner: 'b' }]]),
      /Forbidden/,
      /field is immutable/,
    ],
    [
      'maxReplicas is required',
      creating(`/apis/autoscaling/v2${IN}/horizontalpodautoscalers`, autoscaler({ maxReplicas: 0 })),
      /^[^;]*than 0/,
      /^[^;]*Required/,
    ],
  ],
  '1.37': [
    [
      'an autoscaler has a generation',
      patching(
        `/apis/autoscaling/v2${IN}/horizontalpodautoscalers`,
        autoscaler({}),
        [['', { spec: { maxReplicas: 3 } }]],
        ({ metadata }) => metadata.generation,
      ),
      undefined,
      2,
    ],
    [
      "a template's image volume needs a reference",
      creating(JOBS, job({}, { volumes: [{ name: 'v', image: {} }] })),
      OK,
      /image.reference: Required/,
    ],
    [
      "a pod's limit follows its containers'",
      pod(
        { resources: cpu('3'), containers: [container({ resources: cpu('1', '2') })] },
        ({ spec }) => spec.resources.limits?.cpu,
      ),
      undefined,
      '3',
    ],
    [
      'empty resources do not decide the class',
      pod({ resources: {}, containers: [container({ resources: cpu('1') })] }, ({ status }) => status.qosClass),
      'BestEffort',
      'Burstable',
    ],
    [
      'an update need not know them',
      patching(PODS, { spec: podSpec({ resources: cpu('1') }) }, [['', { spec: { resources: null } }]]),
      /may not change/,
      OK,
    ],
    [
      'a certificate can be projected',
      pod(projecting({ podCertificate: { signerName: 'a.test/b', keyType: 'ED25519', keyPath: 'k' } }), ({ spec }) =>
        Object.keys(spec.volumes[0].projected.sources[0]).join(),
      ),
      '',
      'podCertificate',
    ],
    [
      'and is checked',
      pod(
        projecting({
          podCertificate: {
            signerName: 'kubernetes.io/b',
            keyType: 'DSA',
            maxExpirationSeconds: 90_000,
            userAnnotations: { a: '' },
          },
        }),
      ),
      OK,
      /domain-prefixed key.*keyType: Unsupported.*must be <= 86400.*at least one of/,
    ],
    [
      'a reported uid is unsigned',
      patching(PODS, { spec: podSpec() }, [
        ['/status', { status: { containerStatuses: [{ name: 'app', user: { linux: { uid: 2 ** 31, gid: 0 } } }] } }],
      ]),
      /must be between/,
      OK,
    ],
    [
      'a driver can hold pods back',
      creating(DRIVERS, { spec: {} }, ({ spec }) => spec.preventPodSchedulingIfMissing),
      undefined,
      false,
    ],
  ],
};

const serverAs = (release, gates = {}) =>
  testServer({ change: (options) => ({ ...options, release, gates: new Map(Object.entries(gates)) }) });
const expectation = (wanted) => (wanted instanceof RegExp ? expect.stringMatching(wanted) : wanted);

describe.each(Object.entries(CHANGES))('from %s', (release, changes) => {
  const [earlier, api] = [serverAs(RELEASES[RELEASES.indexOf(release) - 1]), serverAs(release)];

  test.each(changes)('%s', async (_, ask, before, after) => {
    expect([await ask(earlier), await ask(api)]).toEqual([before, after].map(expectation));
  });
});

describe('1.37', () => {
  const api = serverAs('1.37');

  test('drops the fields that are still alpha', async () => {
    const spec = {
      evictionResponders: [{ name: 'a.test/b', priority: 1 }],
      schedulingGroup: { podGroupName: 'a' },
      containers: [
        container({
          volumeMounts: [{ name: 'a', mountPath: '/a', bindMountOptions: ['noexec'] }],
          livenessProbe: { grpc: { port: 1, mode: 'TLS' } },
          readinessProbe: { httpGet: { port: 1, protocol: 'HTTP2' } },
        }),
      ],
      volumes: [
        { name: 'a', emptyDir: { mode: 1 } },
        { name: 'b', secret: { secretName: 'b', defaultUser: 1, items: [{ key: 'a', path: 'a', user: 1 }] } },
        { name: 'c', projected: { sources: [{ serviceAccountToken: { path: 'a', user: 1 } }] } },
      ],
    };
    const stored = await pod(spec, (body, { warnings }) => JSON.stringify([body.spec, warnings]))(api);
    expect(stored).toContain('"secretName":"b"');
    expect(stored).not.toMatch(/evictionResp|schedulingGroup|bindMount|"mode"|HTTP2|[uU]ser"|unknown field/);
  });

  test('lets every container come back once one has restarted them all', async () => {
    const status = (state) => ['/status', { status: { containerStatuses: [{ name: 'app', state }] } }];
    const steps = [status({ terminated: { exitCode: 1 } }), status({ running: {} })];
    expect(await patching(PODS, { spec: podSpec(restartingAll) }, steps)(api)).toBe(OK);
    expect(await patching(PODS, { spec: podSpec({ restartPolicy: 'Never' }) }, steps)(api)).toMatch(/non-terminated/);
  });
});

describe('with alpha gates open', () => {
  const api = serverAs('1.35', {
    TaintTolerationComparisonOperators: true,
    UserNamespacesHostNetworkSupport: true,
    MutablePVNodeAffinity: true,
  });
  const affinity = (key) => ({
    required: { nodeSelectorTerms: [{ matchExpressions: [{ key, operator: 'Exists' }] }] },
  });

  test.each([
    ['-9223372036854775808', OK],
    ['9223372036854775808', /out of range$/],
    ['01', /canonical form$/],
    ['x', /canonical form.*invalid syntax$/],
  ])('a toleration of %s', async (value, wanted) => {
    expect(await pod({ tolerations: [{ key: 'a', operator: 'Lt', value }] })(api)).toEqual(expectation(wanted));
  });

  test("a pod with its own users can be on the host's network", async () => {
    expect(await pod({ hostUsers: false, hostNetwork: true })(api)).toBe(OK);
  });

  test("a volume's affinity can change", async () => {
    const spec = {
      capacity: { storage: '1' },
      accessModes: ['ReadWriteOnce'],
      hostPath: { path: '/a' },
      nodeAffinity: affinity('a'),
    };
    expect(
      await patching('/api/v1/persistentvolumes', { spec }, [['', { spec: { nodeAffinity: affinity('b') } }]])(api),
    ).toBe(OK);
  });
});

describe.each([
  ['1.34', 400],
  ['1.35', 403],
])('in %s', (release, status) => {
  const api = serverAs(release);

  test.each(['exec', 'attach', 'portforward'])(
    `one who may only get pods/%s has a GET answered ${status}`,
    async (name) => {
      const rbac = '/apis/rbac.authorization.k8s.io/v1';
      const rules = [{ apiGroups: [''], resources: [`pods/${name}`], verbs: ['get'] }];
      await api.must.post(`${rbac}/clusterroles`, { metadata: { name }, rules });
      const binding = { roleRef: { kind: 'ClusterRole', name }, subjects: [{ kind: 'User', name: 'reader' }] };
      await api.must.post(`${rbac}/clusterrolebindings`, { metadata: { name }, ...binding });
      const { metadata } = await store(api, PODS, { spec: podSpec() });
      expect((await api.get(`${PODS}/${metadata.name}/${name}`, { 'impersonate-user': 'reader' })).status).toBe(status);
    },
  );
});
