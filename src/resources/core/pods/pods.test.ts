import { expect, test } from 'vitest';
import { testServer } from '../../../../test/support/server.ts';
import { container, NAMESPACE, PODS, pod } from './fixtures.ts';

const api = testServer();
const tryPod = (spec, metadata?) => api.post(`${PODS}?dryRun=All`, pod('a', spec, metadata));
const tryTemplate = (spec) =>
  api.post(`${NAMESPACE}/podtemplates?dryRun=All`, { metadata: { name: 'a' }, template: pod('a', spec) });
const one = (fields) => ({ containers: [container(fields)] });
const volume = (source) => ({ volumes: [{ name: 'v', ...source }] });
const fromField = (fieldPath) => one({ env: [{ name: 'A', valueFrom: { fieldRef: { fieldPath } } }] });
const exec = { exec: { command: ['true'] } };
const spread = { maxSkew: 1, topologyKey: 'zone', whenUnsatisfiable: 'DoNotSchedule' };

test.each([
  [{ containers: [] }, 'spec.containers: Required'],
  [{ initContainers: [container()] }, 'initContainers[0].name: Duplicate value: "app"'],
  [
    { initContainers: [container({ livenessProbe: exec }, 'init')] },
    'livenessProbe: Forbidden: may not be set for init',
  ],
  [{ ephemeralContainers: [container({}, 'debug')] }, 'cannot be set on create'],
  [one({ image: ' app' }), 'must not have leading or trailing whitespace'],
  [one({ ports: [1, 2].map((containerPort) => ({ containerPort, hostPort: 80 })) }), 'Duplicate value: "TCP//80"'],
  [{ hostNetwork: true, ...one({ ports: [{ containerPort: 1, hostPort: 2 }] }) }, 'must match `containerPort`'],
  [one({ env: [{ name: 'A=B' }] }), "printable ASCII characters other than '='"],
  [fromField('status.phase'), 'Unsupported value: "status.phase"'],
  [fromField("metadata.name['a']"), 'field label does not support subscript'],
  [one({ envFrom: [{}] }), 'must specify one of: `configMapRef` or `secretRef`'],
  [one({ livenessProbe: { ...exec, tcpSocket: { port: 1 } } }), 'tcpSocket: Forbidden: may not specify more than 1'],
  [one({ startupProbe: { ...exec, successThreshold: 2 } }), 'must be 1'],
  [one({ lifecycle: { preStop: { sleep: { seconds: 31 } } } }), 'less than terminationGracePeriodSeconds (30)'],
  [one({ volumeMounts: [{ name: 'v', mountPath: '/v' }] }), 'volumeMounts[0].name: Not found: "v"'],
  [{ ...volume({}), ...one({ volumeDevices: [{ name: 'v', devicePath: '/v' }] }) }, 'for block mode'],
  [one({ resources: { requests: { cpu: '2' }, limits: { cpu: '1' } } }), 'less than or equal to cpu limit of 1'],
  [one({ resources: { requests: { 'example.com/gpu': '1' } } }), 'Limit must be set for non overcommitable'],
  [one({ resources: { claims: [{ name: 'gpu' }] } }), 'pod.spec.resourceClaims which is empty'],
  [
    { resources: { requests: { cpu: '1' } }, ...one({ resources: { requests: { cpu: '2' } } }) },
    'aggregate container requests of 2',
  ],
  [one({ securityContext: { privileged: true, allowPrivilegeEscalation: false } }), '`privileged` to true'],
  [one({ securityContext: { procMount: 'Unmasked' } }), '`hostUsers` must be false'],
  [{ hostNetwork: true, securityContext: { sysctls: [{ name: 'net.core.somaxconn' }] } }, "when 'hostNetwork' is true"],
  [{ securityContext: { windowsOptions: { runAsUserName: 'domain\\' } } }, 'User cannot be empty'],
  [{ os: { name: 'windows' }, hostPID: true }, 'spec.hostPID: Forbidden: cannot be set for a windows pod'],
  [volume({ emptyDir: {}, secret: {} }), 'secret: Forbidden: may not specify more than 1 volume type'],
  [volume({ hostPath: { path: '/a/../b' } }), "must not contain '..'"],
  [volume({ configMap: { name: 'c', items: [{ key: 'k', path: '..data' }] } }), "must not start with '..'"],
  [volume({ iscsi: { targetPortal: 'p', iqn: 'iqn.bad' } }), 'must be valid format'],
  [
    volume({ projected: { sources: [{ serviceAccountToken: { path: 't', expirationSeconds: 1 } }] } }),
    'less than 10 minutes',
  ],
  [volume({ ephemeral: {} }), 'volumeClaimTemplate: Required'],
  [{ dnsPolicy: 'None' }, 'must provide `dnsConfig`'],
  [{ hostAliases: [{ ip: 'x' }] }, 'must be a valid IP address'],
  [{ tolerations: [{ key: 'a', tolerationSeconds: 1 }] }, "effect must be 'NoExecute'"],
  [
    { affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: {} } } },
    'at least one node selector term',
  ],
  [{ topologySpreadConstraints: [spread, spread] }, 'Duplicate value: "{zone, DoNotSchedule}"'],
  [{ nodeName: 'n', schedulingGates: [{ name: 'wait' }] }, 'until all schedulingGates have been cleared'],
])('refuses case %#: %j', async (spec, cause) => {
  expect((await tryPod(spec)).causes).toEqual([expect.stringContaining(cause)]);
});

test.each([
  ['controller.kubernetes.io/pod-deletion-cost', '+1', 'must be a 32bit integer'],
  ['seccomp.security.alpha.kubernetes.io/pod', 'mine', 'must be a valid seccomp profile'],
  ['container.apparmor.security.beta.kubernetes.io/other', 'unconfined', 'container not found'],
  ['kubernetes.io/config.mirror', '', 'must set spec.nodeName'],
])('refuses the annotation %s', async (key, value, cause) => {
  expect((await tryPod({}, { annotations: { [key]: value } })).causes).toEqual([expect.stringContaining(cause)]);
});

test.each([
  [one({ env: [{ name: 'A' }, { name: 'A' }] }), 'env[1]: hides previous definition of "A"'],
  [one({ ports: [{ containerPort: 1 }, { containerPort: 1 }] }), 'ports[1]: duplicate port definition'],
  [one({ resources: { requests: { memory: '100m' } } }), 'fractional byte value "100m"'],
  [{ nodeSelector: { 'beta.kubernetes.io/os': 'linux' } }, 'deprecated since v1.14'],
  [
    volume({ secret: { secretName: 's', items: ['a', 'a/b', 'ab'].map((path) => ({ key: 'k', path })) } }),
    '"a/b" with "a"',
  ],
])('warns of %j', async (spec, warning) => {
  expect((await tryPod(spec)).warnings).toEqual([expect.stringContaining(warning)]);
  expect((await tryTemplate(spec)).warnings).toEqual([expect.stringContaining(warning)]);
});

test.each([
  ['app', 'Always'],
  ['localhost:5000/app:latest', 'Always'],
  ['app:1', 'IfNotPresent'],
  [`app@sha256:${'a'.repeat(64)}`, 'IfNotPresent'],
  ['App', 'IfNotPresent'],
])('%s is pulled %s', async (image, policy) => {
  expect((await tryPod(one({ image }))).body.spec.containers[0].imagePullPolicy).toBe(policy);
});

test('only a pod gets requests from its limits, and host ports on the network of the host', async () => {
  const spec = {
    hostNetwork: true,
    ...one({ ports: [{ containerPort: 80 }], resources: { limits: { cpu: '100u', memory: '1Gi' } } }),
  };
  const { body } = await tryPod(spec);
  expect(body.spec.containers[0]).toMatchObject({ ports: [{ hostPort: 80 }], resources: { requests: { cpu: '1m' } } });
  expect(body.status).toEqual({ phase: 'Pending', qosClass: 'Guaranteed' });
  const { ports, resources } = (await tryTemplate(spec)).body.template.spec.containers[0];
  expect([ports[0].hostPort, resources.requests]).toEqual([undefined, undefined]);
});

test('drops what is behind a closed gate', async () => {
  const mounted = one({ restartPolicy: 'Never', volumeMounts: [{ name: 'v', mountPath: '/v' }] });
  const { text, status } = await tryPod({
    hostnameOverride: 'a',
    ...volume({ image: { reference: 'a' } }),
    ...mounted,
  });
  expect(status).toBe(201);
  expect(text).not.toMatch(/"(hostnameOverride|volumes|volumeMounts|Never)"/);
});

test("merges the pod's own labels into a selector", async () => {
  const constraint = { ...spread, labelSelector: {}, matchLabelKeys: ['app', 'constructor'] };
  const { body } = await tryPod({ topologySpreadConstraints: [constraint] }, { labels: { app: 'web' } });
  expect(body.spec.topologySpreadConstraints[0].labelSelector.matchExpressions).toEqual([
    { key: 'app', operator: 'In', values: ['web'] },
  ]);
});

test('an update may change an image, and is shown what else it tried to change', async () => {
  await api.must.post(PODS, pod('fixed', one({ resources: { requests: { memory: '1Ki' } } })));
  const change = (fields) =>
    api.patch(`${PODS}/fixed`, { spec: { containers: [{ name: 'app', ...fields }] } }, 'strategic');
  expect((await change({ resources: { requests: { memory: '1024' } } })).body.metadata.generation).toBe(1);
  expect((await change({ image: 'app:2' })).body.metadata.generation).toBe(2);
  expect((await change({ workingDir: '/a' })).causes).toEqual([expect.stringContaining('\n+   "WorkingDir": "/a",\n')]);
});

test('a pod that is held back may only narrow its choice of nodes', async () => {
  await api.must.post(PODS, pod('gated', { schedulingGates: [{ name: 'wait' }], nodeSelector: { a: '1' } }));
  const select = (nodeSelector) => api.patch(`${PODS}/gated`, { spec: { nodeSelector } });
  expect((await select({ b: '2' })).status).toBe(200);
  expect((await select({ a: null })).causes).toEqual([expect.stringContaining('only additions to spec.nodeSelector')]);
});

test('only a pod on a node is given time to stop', async () => {
  await api.must.post(PODS, pod('placed', { nodeName: 'n' }));
  await api.must.post(PODS, pod('unplaced'));
  expect((await api.must.delete(`${PODS}/placed`)).metadata.deletionGracePeriodSeconds).toBe(30);
  await api.must.delete(`${PODS}/unplaced`);
  expect((await api.get(`${PODS}/unplaced`)).status).toBe(404);
  expect((await api.must.get(`${PODS}?fieldSelector=spec.nodeName=n`)).items).toMatchObject([
    { metadata: { name: 'placed' } },
  ]);
});

const running = { name: 'app', ready: true, state: { running: {} } };

test.each([
  ['new', {}, ['0/1', 'Pending', '0']],
  ['starting', { initContainerStatuses: [{ name: 'init' }] }, ['0/1', 'Init:0/1', '0']],
  ['up', { phase: 'Running', containerStatuses: [{ ...running, restartCount: 2 }] }, ['1/1', 'Running', '2']],
  ['killed', { containerStatuses: [{ name: 'app', state: { terminated: { signal: 9 } } }] }, ['0/1', 'Signal:9', '0']],
])('shows a pod that is %s', async (name, status, cells) => {
  await api.must.post(PODS, pod(name, { initContainers: [container({}, 'init')] }));
  await api.must.patch(`${PODS}/${name}/status`, { status });
  const table = await api.must.get(`${PODS}/${name}`, { accept: 'application/json;as=Table;g=meta.k8s.io;v=v1' });
  expect(table.rows[0].cells.slice(1, 4)).toEqual(cells);
});
