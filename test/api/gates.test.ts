// What each feature gate changes. A release's gates are all closed on one server, and all open on another.

import { describe, expect, test, vi } from 'vitest';
import { certificateRequest } from '../../parity/fields/samples/pem.ts';
import { serveWebhooks } from '../support/admission.ts';
import { DEFINITIONS, definitionOf } from '../support/definition.ts';
import { testServer } from '../support/server.ts';

const IN = '/namespaces/default';
const PODS = `/api/v1${IN}/pods`;
const REQUESTS = '/apis/certificates.k8s.io/v1/certificatesigningrequests';
const DEVICES = '/apis/resource.k8s.io/v1';
const container = (rest = {}) => ({ name: 'app', image: 'app', ...rest });
const podSpec = (rest = {}) => ({ automountServiceAccountToken: false, containers: [container()], ...rest });
const workload = {
  selector: { matchLabels: { a: 'b' } },
  template: { metadata: { labels: { a: 'b' } }, spec: podSpec() },
};

/** The fields that a refusal names, or what `pick` takes from the object. */
const outcome = ({ status, body }, pick = () => 'accepted') =>
  status < 300 ? pick(body) : (body?.details?.causes?.map(({ field }) => field).join() ?? status);

const creating = (path, object, pick?) => async (api) =>
  outcome(await api.post(`${path}?dryRun=All`, { metadata: { name: 'a' }, ...object }), pick);
const pod = (spec, pick?) => creating(PODS, { spec: podSpec(spec) }, pick && ((body) => pick(body.spec)));
const inPod = (fields, pick?, spec = {}) =>
  pod({ ...spec, containers: [container(fields)] }, pick && (({ containers }) => pick(containers[0])));

/** Stores `object`, and sends each patch in turn. The last one's outcome counts. */
const patching = (path, object, subresource, patches, pick?) => async (api) => {
  const { metadata } = await api.must.post(path, { metadata: { generateName: 'a-' }, ...object });
  const send = (verbs, patch) => verbs.patch(`${path}/${metadata.name}${subresource}`, patch);
  for (const patch of patches.slice(0, -1)) await send(api.must, patch);
  return outcome(await send(api, patches.at(-1)), pick);
};
const podStatus = (spec, statuses, pick?) =>
  patching(
    PODS,
    { spec: podSpec(spec) },
    '/status',
    statuses.map((status) => ({ status })),
    pick && ((body) => pick(body.status)),
  );
const statusOf = (rest) => ({ containerStatuses: [{ name: 'app', image: 'app', imageID: '', ...rest }] });

const slice = (device, spec = {}) =>
  creating(`${DEVICES}/resourceslices`, {
    spec: {
      driver: 'a.test',
      pool: { name: 'a', resourceSliceCount: 1 },
      allNodes: true,
      devices: [{ name: 'a', ...device }],
      ...spec,
    },
  });
const CLAIMS = `${DEVICES}${IN}/resourceclaims`;
const claimOf = (request) => ({ spec: { devices: { requests: [{ name: 'a', ...request }] } } });
const exactly = (rest = {}) => claimOf({ exactly: { deviceClassName: 'a', ...rest } });
const DEVICE = { driver: 'a.test', pool: 'a', device: 'a' };
const allocating = (result, status = {}, pick = undefined) =>
  patching(
    CLAIMS,
    exactly(),
    '/status',
    [{ status: { allocation: { devices: { results: [{ request: 'a', ...DEVICE, ...result }] } }, ...status } }],
    pick,
  );

const service = (name, spec = {}) =>
  creating(`/api/v1${IN}/services`, { metadata: { name }, spec: { ports: [{ port: 80 }], ...spec } });
const statefulSet = (spec, pick?) =>
  creating(`/apis/apps/v1${IN}/statefulsets`, { spec: { ...workload, ...spec } }, pick && ((body) => pick(body.spec)));
const autoscaler = (spec) =>
  creating(`/apis/autoscaling/v2${IN}/horizontalpodautoscalers`, {
    spec: { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'a' }, maxReplicas: 2, ...spec },
  });
const JOBS = `/apis/batch/v1${IN}/jobs`;
const job = (rest) => ({ spec: { template: { spec: podSpec({ restartPolicy: 'Never' }) }, ...rest } });

const roleNames = (role, resource) => async (api) => {
  const { status, body } = await api.get(`/apis/rbac.authorization.k8s.io/v1/clusterroles/${role}`);
  return status === 200 && body.rules.some(({ resources }) => resources?.includes(resource));
};

/** Resolves to the pod once it is bound to a node in a zone. */
async function bound(api, name) {
  const labels = { 'topology.kubernetes.io/zone': 'east', 'topology.k8s.io/zone': 'old', other: 'label' };
  await api.must.post('/api/v1/nodes', { metadata: { name, labels } });
  await api.must.post(PODS, { metadata: { name }, spec: podSpec() });
  await api.must.patch(`${PODS}/${name}/status`, { status: { nominatedNodeName: name } });
  await api.must.post(`${PODS}/${name}/binding`, { metadata: { name }, target: { kind: 'Node', name } });
  return api.must.get(`${PODS}/${name}`);
}

async function evictionMarks(api) {
  await api.must.post(PODS, { metadata: { name: 'evicted' }, spec: podSpec({ nodeName: 'a' }) });
  await api.must.post(`${PODS}/evicted/eviction`, {
    apiVersion: 'policy/v1',
    kind: 'Eviction',
    metadata: { name: 'evicted' },
  });
  return (await api.must.get(`${PODS}/evicted`)).status.conditions?.[0].type;
}

async function compression(api) {
  await api.must.post(`/api/v1${IN}/configmaps`, { metadata: { name: 'large' }, data: { a: 'a'.repeat(200_000) } });
  return (await api.get(`/api/v1${IN}/configmaps/large`, { 'accept-encoding': 'gzip' })).headers['content-encoding'];
}

const aggregated = (version) => async (api) => {
  const accept = `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList,application/json`;
  return (await api.must.get('/apis', { accept })).kind;
};

const onExit = (...values) => ({
  restartPolicy: 'Never',
  restartPolicyRules: [{ action: 'Restart', exitCodes: { operator: 'In', values } }],
});
const restartAfter = (exitCode) =>
  podStatus({ restartPolicy: 'Never', containers: [container(onExit(42))] }, [
    statusOf({ state: { terminated: { exitCode } } }),
    statusOf({ state: { running: {} } }),
  ]);
const fromFile = { env: [{ name: 'A', valueFrom: { fileKeyRef: { volumeName: 'v', path: 'a', key: 'A' } } }] };
const bundle = (clusterTrustBundle) =>
  pod({ volumes: [{ name: 'v', projected: { sources: [{ clusterTrustBundle }] } }] });
const imageSubPath = inPod({ volumeMounts: [{ name: 'v', mountPath: '/v', subPath: 'a' }] }, undefined, {
  volumes: [{ name: 'v', image: { reference: 'a' } }],
});
const policy = (requestPolicy) =>
  slice({ allowMultipleAllocations: true, capacity: { a: { value: '8', requestPolicy } } });
const counters = { a: { value: '1' } };
const csiDrivers = (count) => ({ spec: { drivers: [{ name: 'a.test', nodeID: 'a', allocatable: { count } }] } });
const sized = (cpu) => ({ containers: [container({ resources: { requests: { cpu } } })] });
const sizing = (cpu) => ({ spec: sized(cpu) });

async function growsPastQuota(api) {
  const [scope, hard] = ['/api/v1/namespaces/small', { cpu: '1' }];
  await api.must.post('/api/v1/namespaces', { metadata: { name: 'small' } });
  await api.must.post(`${scope}/serviceaccounts`, { metadata: { name: 'default' } });
  await api.must.post(`${scope}/resourcequotas`, { metadata: { name: 'a' }, spec: { hard } });
  await api.must.patch(`${scope}/resourcequotas/a/status`, { status: { hard, used: { cpu: '0' } } });
  return patching(`${scope}/pods`, { spec: podSpec(sized('1')) }, '', [sizing('2')])(api);
}

const decisions = { status: { conditions: ['Approved', 'Denied'].map((type) => ({ type, status: 'True' })) } };
async function bothDecisions(api) {
  const spec = { request: certificateRequest, signerName: 'a.test/b', usages: ['client auth'] };
  await api.must.post(REQUESTS, { metadata: { name: 'a' }, spec });
  return (await api.patch(`${REQUESTS}/a/approval`, decisions)).causes.join().replace(/.*(?:one of|"Denied"): /, '');
}

const meetsCriteria = patching(JOBS, job({}), '/status', [
  { status: { conditions: [{ type: 'SuccessCriteriaMet', status: 'True' }] } },
]);
async function requestsAnotherName(api) {
  const spec = { request: certificateRequest, signerName: 'kubernetes.io/kubelet-serving', usages: ['server auth'] };
  const node = { 'impersonate-user': 'system:node:a', 'impersonate-group': ['system:nodes', 'system:masters'] };
  return outcome(await api.post(`${REQUESTS}?dryRun=All`, { metadata: { name: 'b' }, spec }, node));
}

async function nodeBoundToken(api) {
  await api.must.post('/api/v1/nodes', { metadata: { name: 'bound' } });
  const boundObjectRef = { apiVersion: 'v1', kind: 'Node', name: 'bound' };
  const { status } = await api.must.post(`/api/v1${IN}/serviceaccounts/default/token`, { spec: { boundObjectRef } });
  const review = await api.must.post('/apis/authentication.k8s.io/v1/tokenreviews', { spec: { token: status.token } });
  return review.status.authenticated ?? false;
}

const webhook = (expression) =>
  creating(
    '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations',
    {
      webhooks: [
        {
          name: 'a.b.test',
          clientConfig: { url: 'https://127.0.0.1:1' },
          sideEffects: 'None',
          admissionReviewVersions: ['v1'],
          matchConditions: [{ name: 'a', expression }],
        },
      ],
    },
    ({ webhooks }) => webhooks[0].matchConditions?.length,
  );
/** Another client takes the first name while it is being admitted. */
async function losesGeneratedName(api) {
  const path = `/api/v1${IN}/configmaps`;
  const answer = async ({ name }) => void (calls.length === 1 && (await api.must.post(path, { metadata: { name } })));
  const calls = await serveWebhooks(api, 'validating', [{ answer }]);
  return outcome(await api.post(path, { metadata: { generateName: 'a-' } }));
}

async function customKindIsHashed(api) {
  const { spec } = await api.must.post(DEFINITIONS, definitionOf('Hat'));
  const list = await vi.waitFor(() => api.must.get(`/apis/${spec.group}/${spec.versions[0].name}`), 20_000);
  return 'storageVersionHash' in list.resources[0];
}

const APP_ARMOR = 'container.apparmor.security.beta.kubernetes.io/app';
const OK = 'accepted';
const CONTAINER = 'spec.containers[0]';
const POLICY = 'spec.devices[0].capacity[a].requestPolicy';

/** By release: the gate, what is asked, and the answers with the gate closed and open. */
const CASES = {
  '1.34': [
    ['APIResponseCompression', compression, undefined, 'gzip'],
    ['AggregatedDiscoveryRemoveBetaType', aggregated('v2beta1'), 'APIGroupDiscoveryList', 'APIGroupList'],
    [
      'ClearingNominatedNodeNameAfterBinding',
      async (api) => (await bound(api, 'b')).status.nominatedNodeName,
      'b',
      undefined,
    ],
    [
      'ClearingNominatedNodeNameAfterBinding',
      podStatus({ nodeName: 'a' }, [{ nominatedNodeName: 'b' }]),
      OK,
      'status.nominatedNodeName',
    ],
    ['ClusterTrustBundleProjection', bundle({ name: 'a.test:b:c', path: 'a' }), OK, OK],
    [
      'ClusterTrustBundleProjection',
      bundle({ name: 'a', path: '../a' }),
      OK,
      'spec.volumes[0].projected.sources[0].clusterTrustBundle.path',
    ],
    ['ContainerRestartRules', restartAfter(42), 'status.containerStatuses[0].state', OK],
    [
      'ContainerRestartRules',
      restartAfter(1),
      'status.containerStatuses[0].state',
      'status.containerStatuses[0].state',
    ],
    [
      'ContainerRestartRules',
      pod({ initContainers: [container({ ...onExit(1), name: 'b', restartPolicy: 'Always' })] }),
      OK,
      'spec.initContainers[0].restartPolicyRules',
    ],
    ['ContainerStopSignals', inPod({ lifecycle: { stopSignal: 'SIGHUP' } }), OK, `${CONTAINER}.lifecycle.stopSignal`],
    [
      'ContainerStopSignals',
      inPod({ lifecycle: { stopSignal: 'SIGHUP' } }, undefined, { os: { name: 'windows' } }),
      OK,
      `${CONTAINER}.lifecycle.stopSignal`,
    ],
    [
      'ContainerStopSignals',
      inPod({ lifecycle: { stopSignal: 'SIGRTMAX-14' } }, (each) => each.lifecycle?.stopSignal, {
        os: { name: 'linux' },
      }),
      undefined,
      'SIGRTMAX-14',
    ],
    ['DRAAdminAccess', creating(CLAIMS, exactly({ adminAccess: true })), OK, 'spec.devices.requests[0].adminAccess'],
    ['DRAConsumableCapacity', policy({ default: '3', validValues: ['1', '2'] }), OK, `${POLICY}.validValues`],
    [
      'DRAConsumableCapacity',
      policy({ default: '2', validRange: { min: '1', step: '2' } }),
      OK,
      `${POLICY}.validRange.step`,
    ],
    ['DRAConsumableCapacity', allocating({ shareID: 'a' }), OK, 'status.allocation.devices.results[0].shareID'],
    [
      'DRAConsumableCapacity',
      creating(CLAIMS, exactly({ selectors: [{ cel: { expression: 'device.allowMultipleAllocations' } }] })),
      'spec.devices.requests[0].exactly.selectors[0].cel.expression',
      OK,
    ],
    [
      'DRADeviceBindingConditions',
      slice({ bindingConditions: ['A'], bindingFailureConditions: ['A'] }),
      OK,
      'spec.devices[0].bindingFailureConditions[0]',
    ],
    ['DRADeviceTaints', slice({ taints: [{ key: 'a' }] }), OK, 'spec.devices[0].taints[0].effect'],
    ['DRADeviceTaints', roleNames('system:controller:device-taint-eviction-controller', 'pods'), false, true],
    [
      'DRAExtendedResource',
      creating(`${DEVICES}/deviceclasses`, { spec: { extendedResourceName: 'cpu' } }),
      OK,
      'spec.extendedResourceName',
    ],
    [
      'DRAExtendedResource',
      podStatus({}, [{ extendedResourceClaimStatus: {} }]),
      OK,
      'status.extendedResourceClaimStatus.requestMappings,status.extendedResourceClaimStatus.resourceClaimName',
    ],
    [
      'DRAPartitionableDevices',
      slice({ consumesCounters: [{ counterSet: 'a', counters }] }),
      OK,
      'spec.devices[0].consumesCounters[0].counterSet',
    ],
    ['DRAPartitionableDevices', slice({ nodeName: 'a' }), OK, 'spec.devices[0]'],
    [
      'DRAPrioritizedList',
      creating(CLAIMS, claimOf({ firstAvailable: [{ name: 'a', deviceClassName: 'a' }] })),
      'spec.devices.requests[0]',
      OK,
    ],
    [
      'DRAResourceClaimDeviceStatus',
      allocating({}, { devices: [DEVICE] }, ({ status }) => status.devices?.length),
      undefined,
      1,
    ],
    [
      'DeclarativeValidationTakeover',
      bothDecisions,
      'Approved and Denied conditions are mutually exclusive',
      '`Conditions[{"type": "Approved"}]`, `Conditions[{"type": "Denied"}]`',
    ],
    ['EnvFiles', inPod(fromFile, undefined, { volumes: [{ name: 'v' }] }), `${CONTAINER}.env[0].valueFrom`, OK],
    [
      'EnvFiles',
      inPod(fromFile, undefined, { volumes: [{ name: 'v', hostPath: { path: '/' } }] }),
      `${CONTAINER}.env[0].valueFrom`,
      `${CONTAINER}.env[0].valueFrom.fileKeyRef.volumeName`,
    ],
    [
      'GitRepoVolumeDriver',
      async (api) =>
        (
          await api.post(`${PODS}?dryRun=All`, {
            metadata: { name: 'a' },
            spec: podSpec({ volumes: [{ name: 'v', gitRepo: { repository: 'a' } }] }),
          })
        ).warnings[0].includes('disabled'),
      true,
      false,
    ],
    [
      'HPAConfigurableTolerance',
      autoscaler({ behavior: { scaleUp: { tolerance: '-1' } } }),
      OK,
      'spec.behavior.scaleUp.tolerance',
    ],
    ['HostnameOverride', pod({ hostnameOverride: 'a.test' }, (spec) => spec.hostnameOverride), undefined, 'a.test'],
    ['HostnameOverride', pod({ hostnameOverride: 'a', hostNetwork: true }), OK, 'spec.hostnameOverride'],
    ['ImageVolume', imageSubPath, OK, OK],
    ['InPlacePodVerticalScaling', patching(PODS, { spec: podSpec() }, '/resize', [{}]), 404, OK],
    ['KubeletFineGrainedAuthz', roleNames('system:kubelet-api-admin', 'nodes/pods'), false, true],
    ['KubeletServiceAccountTokenForCredentialProviders', roleNames('system:node', 'serviceaccounts'), false, true],
    [
      'MaxUnavailableStatefulSet',
      statefulSet({}, (spec) => spec.updateStrategy.rollingUpdate.maxUnavailable),
      undefined,
      1,
    ],
    [
      'MaxUnavailableStatefulSet',
      statefulSet({ updateStrategy: { rollingUpdate: { maxUnavailable: '0%' } } }),
      OK,
      'spec.updateStrategy.rollingUpdate.maxUnavailable',
    ],
    [
      'MutableCSINodeAllocatableCount',
      patching('/apis/storage.k8s.io/v1/csinodes', csiDrivers(1), '', [csiDrivers(2)]),
      'spec.drivers',
      OK,
    ],
    [
      'MutableCSINodeAllocatableCount',
      creating('/apis/storage.k8s.io/v1/csidrivers', { spec: { nodeAllocatableUpdatePeriodSeconds: 9 } }),
      OK,
      'spec.nodeAllocatableUpdatePeriodSeconds',
    ],
    [
      'OpenAPIEnums',
      async (api) => (await api.get('/openapi/v3/apis/scheduling.k8s.io/v1')).text.includes('"enum":'),
      false,
      true,
    ],
    [
      'PodTopologyLabelsAdmission',
      async (api) => (await bound(api, 'c')).metadata.labels,
      undefined,
      { 'topology.kubernetes.io/zone': 'east' },
    ],
    ['RelaxedServiceNameValidation', service('1a'), 'metadata.name', OK],
    [
      'RelaxedServiceNameValidation',
      creating(`/apis/networking.k8s.io/v1${IN}/ingresses`, {
        spec: { defaultBackend: { service: { name: '1a', port: { number: 1 } } } },
      }),
      'spec.defaultBackend.service.name',
      OK,
    ],
    [
      'ResourceHealthStatus',
      podStatus({}, [statusOf({ allocatedResourcesStatus: [{ name: 'a.test/b' }] })]),
      OK,
      'status.containerStatuses[0].allocatedResourcesStatus[0].name',
    ],
    ['SELinuxChangePolicy', roleNames('system:controller:selinux-warning-controller', 'pods'), false, true],
    [
      'SELinuxMountReadWriteOncePod',
      creating('/apis/storage.k8s.io/v1/csidrivers', { spec: { seLinuxMount: true } }, ({ spec }) => spec.seLinuxMount),
      undefined,
      true,
    ],
    [
      'StorageVersionHash',
      async (api) => (await api.get('/apis/batch/v1')).text.includes('storageVersionHash'),
      false,
      true,
    ],
    ['StrictIPCIDRValidation', service('a', { externalIPs: ['192.0.02.1'] }), OK, 'spec.externalIPs[0]'],
    ['StrictIPCIDRValidation', pod({ hostAliases: [{ ip: '::ffff:127.0.0.1' }] }), OK, 'spec.hostAliases[0].ip'],
    [
      'StrictIPCIDRValidation',
      creating('/api/v1/nodes', { spec: { podCIDRs: ['127.0.0.1/24'] } }),
      OK,
      'spec.podCIDRs[0]',
    ],
    ['StorageVersionHash', customKindIsHashed, true, true],
    [
      'TokenRequestServiceAccountUIDValidation',
      creating(
        `/api/v1${IN}/serviceaccounts/default/token`,
        { metadata: {}, spec: {} },
        ({ metadata }) => 'uid' in metadata,
      ),
      true,
      true,
    ],
    ['UserNamespacesPodSecurityStandards', rootInUserNamespace, true, false],
  ],
  '1.33': [
    [
      'PodTopologyLabelsAdmission',
      async (api) => (await bound(api, 'c')).metadata.labels,
      undefined,
      { 'topology.k8s.io/zone': 'old' },
    ],
  ],
  '1.32': [
    [
      'PodLifecycleSleepAction',
      inPod({ lifecycle: { preStop: { sleep: { seconds: 1 } } } }, (each) => 'lifecycle' in each),
      false,
      true,
    ],
    ['JobPodReplacementPolicy', meetsCriteria, 'status.conditions,status.conditions', OK],
    ['JobManagedBy', creating(JOBS, job({ managedBy: 'a' })), OK, 'spec.managedBy'],
    [
      'PodLevelResources',
      inPod({ resources: { requests: { memory: '1' } } }, undefined, { resources: { requests: { cpu: '1' } } }),
      OK,
      'spec.resources.requests[memory]',
    ],
    [
      'InPlacePodVerticalScaling',
      patching(PODS, { spec: podSpec(sized('1')) }, '/resize', [sizing('2')], ({ status }) => status.resize),
      404,
      'Proposed',
    ],
  ],
  '1.31': [
    ['RetryGenerateName', losesGeneratedName, 409, OK],
    [
      'AuthorizeWithSelectors',
      webhook("authorizer.group('').resource('pods').labelSelector('a').check('list').allowed()"),
      'webhooks[0].matchConditions[0].expression',
      1,
    ],
    ['AllowInsecureKubeletCertificateSigningRequests', requestsAnotherName, 403, OK],
    [
      'InPlacePodVerticalScaling',
      patching(PODS, { spec: podSpec(sized('1')) }, '', [sizing('0')]),
      'metadata,spec',
      'metadata',
    ],
    [
      'InPlacePodVerticalScaling',
      pod(sized('1'), (spec) => spec.containers[0].resizePolicy?.[0].resourceName),
      undefined,
      'cpu',
    ],
    ['InPlacePodVerticalScaling', patching(PODS, { spec: podSpec(sized('1')) }, '', [sizing('2')]), 'spec', OK],
    ['InPlacePodVerticalScaling', growsPastQuota, 'spec', 403],
    [
      'AllowServiceLBStatusOnNonLB',
      patching(`/api/v1${IN}/services`, { spec: { ports: [{ port: 80 }] } }, '/status', [
        { status: { loadBalancer: { ingress: [{ hostname: 'a.test' }] } } },
      ]),
      'status.loadBalancer.ingress',
      OK,
    ],
    ['ImageVolume', imageSubPath, OK, `${CONTAINER}.volumeMounts[0].subPath`],
  ],
  '1.29': [
    ['ServiceAccountTokenNodeBindingValidation', nodeBoundToken, false, true],
    ['AdmissionWebhookMatchConditions', webhook('true'), undefined, 1],
    ['AggregatedDiscoveryEndpoint', aggregated('v2beta1'), 'APIGroupList', 'APIGroupDiscoveryList'],
    [
      'AnyVolumeDataSource',
      creating(
        `/api/v1${IN}/persistentvolumeclaims`,
        {
          spec: {
            accessModes: ['ReadWriteOnce'],
            resources: { requests: { storage: '1' } },
            dataSource: { kind: 'PersistentVolumeClaim', name: 'b' },
          },
        },
        ({ spec }) => spec.dataSourceRef?.name,
      ),
      undefined,
      'b',
    ],
    [
      'AppArmor',
      creating(
        PODS,
        { metadata: { name: 'a', annotations: { [APP_ARMOR]: 'unconfined' } }, spec: podSpec() },
        ({ metadata }) => metadata.annotations?.[APP_ARMOR],
      ),
      undefined,
      'unconfined',
    ],
    [
      'DefaultHostNetworkHostPortsInPodTemplates',
      creating(
        `/api/v1${IN}/podtemplates`,
        {
          template: {
            spec: podSpec({ hostNetwork: true, containers: [container({ ports: [{ containerPort: 80 }] })] }),
          },
        },
        ({ template }) => template.spec.containers[0].ports[0].hostPort,
      ),
      undefined,
      80,
    ],
    [
      'ElasticIndexedJob',
      patching(JOBS, job({ completionMode: 'Indexed' }), '', [{ spec: { completions: 2, parallelism: 2 } }]),
      'spec.completions',
      OK,
    ],
    [
      'HPAContainerMetrics',
      autoscaler({
        metrics: [
          {
            type: 'ContainerResource',
            containerResource: { name: 'cpu', container: 'a', target: { type: 'Utilization', averageUtilization: 1 } },
          },
        ],
      }),
      'spec.metrics[0].containerResource',
      OK,
    ],
    [
      'JobPodFailurePolicy',
      creating(JOBS, job({ podFailurePolicy: { rules: [] } }), ({ spec }) => 'podFailurePolicy' in spec),
      false,
      true,
    ],
    [
      'LegacyServiceAccountTokenCleanUp',
      roleNames('system:controller:legacy-service-account-token-cleaner', 'secrets'),
      false,
      true,
    ],
    [
      'MinDomainsInPodTopologySpread',
      pod({
        topologySpreadConstraints: [
          { maxSkew: 1, topologyKey: 'a', whenUnsatisfiable: 'DoNotSchedule', minDomains: 0 },
        ],
      }),
      OK,
      'spec.topologySpreadConstraints[0].minDomains',
    ],
    [
      'PDBUnhealthyPodEvictionPolicy',
      creating(`/apis/policy/v1${IN}/poddisruptionbudgets`, { spec: { unhealthyPodEvictionPolicy: 'a' } }),
      OK,
      'spec.unhealthyPodEvictionPolicy',
    ],
    ['PodDisruptionConditions', evictionMarks, undefined, 'DisruptionTarget'],
    ['PodDisruptionConditions', roleNames('system:controller:pod-garbage-collector', 'pods/status'), false, true],
    [
      'PodSchedulingReadiness',
      pod({ schedulingGates: [{ name: 'a' }] }, (spec) => spec.schedulingGates?.length),
      undefined,
      1,
    ],
    [
      'StatefulSetAutoDeletePVC',
      statefulSet({}, (spec) => spec.persistentVolumeClaimRetentionPolicy?.whenScaled),
      undefined,
      'Retain',
    ],
    ['StatefulSetStartOrdinal', statefulSet({ ordinals: { start: -1 } }), OK, 'spec.ordinals.start'],
    [
      'TopologyAwareHints',
      creating(
        `/apis/discovery.k8s.io/v1${IN}/endpointslices`,
        { addressType: 'FQDN', endpoints: [{ addresses: ['a.test'], hints: { forZones: [{ name: 'a' }] } }] },
        ({ endpoints }) => 'hints' in endpoints[0],
      ),
      false,
      true,
    ],
  ],
};

/** Whether Pod Security minds a pod that is root in a user namespace of its own. */
async function rootInUserNamespace(api) {
  await api.must.post('/api/v1/namespaces', {
    metadata: { name: 'strict', labels: { 'pod-security.kubernetes.io/warn': 'restricted' } },
  });
  const template = { spec: podSpec({ hostUsers: false, securityContext: { runAsUser: 0 } }) };
  const { warnings } = await api.post('/api/v1/namespaces/strict/podtemplates', { metadata: { name: 'a' }, template });
  return /runAsUser|runAsNonRoot/.test(warnings.join());
}

const ALSO_OPEN = { '1.29': ['ServiceAccountTokenNodeBinding'] };

describe.each(Object.entries(CASES))('%s', (release, cases) => {
  describe.each([false, true])('with gates set to %s', (isOpen) => {
    const gates = new Map([
      ...(ALSO_OPEN[release] ?? []).map((gate) => [gate, true]),
      ...cases.map(([gate]) => [gate, isOpen]),
    ]);
    const api = testServer({
      change: (options) => ({ ...options, release, gates, admission: { enable: ['NodeRestriction'], disable: [] } }),
    });

    test.each(cases)('%s', async (_gate, ask, closed, open) => {
      expect(await ask(api)).toEqual(isOpen ? open : closed);
    });
  });
});
