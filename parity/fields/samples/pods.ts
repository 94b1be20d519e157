// Pods, split by theme so that each sample stays readable in a report.
import gated from './gated-pods.ts';
import { container, labels, nodeSelector, owner, podTemplate, selector, simpleSelector } from './parts.ts';
import { failedStatus, pendingStatus, runningStatus } from './pod-status.ts';
import { podLocalSources, podStorageSources } from './volume-sources.ts';

const volumesOf = (sources) =>
  Object.entries(sources).map(([type, source]) => ({ name: type.toLowerCase(), [type]: source }));
const httpGet = {
  path: '/healthy',
  port: 'http',
  host: '127.0.0.1',
  scheme: 'HTTPS',
  httpHeaders: [{ name: 'X-Probe', value: 'yes' }],
};
const timing = {
  initialDelaySeconds: 3,
  timeoutSeconds: 2,
  periodSeconds: 5,
  successThreshold: 1,
  failureThreshold: 4,
};

const containers = {
  metadata: { ownerReferences: [owner] },
  spec: {
    nodeName: 'node-1',
    restartPolicy: 'OnFailure',
    terminationGracePeriodSeconds: 20,
    activeDeadlineSeconds: 600,
    volumes: [{ name: 'scratch' }],
    initContainers: [
      container('setup', { image: 'setup', command: ['prepare'], resources: { limits: { cpu: '100m' } } }),
      container('sidecar', {
        restartPolicy: 'Always',
        startupProbe: { tcpSocket: { port: 9000, host: '127.0.0.1' } },
        readinessProbe: { exec: { command: ['check'] }, successThreshold: 2 },
        lifecycle: { preStop: { sleep: { seconds: 5 } } },
      }),
    ],
    containers: [
      container('main', {
        command: ['serve'],
        args: ['--port', '8080'],
        workingDir: '/srv',
        imagePullPolicy: 'Never',
        ports: [
          { name: 'http', containerPort: 8080 },
          { name: 'dns', containerPort: 5353, hostPort: 5353, hostIP: '127.0.0.1', protocol: 'UDP' },
        ],
        resources: {
          requests: { cpu: '250m', memory: '64Mi', 'ephemeral-storage': '1Gi' },
          limits: { cpu: '1', memory: '128Mi', 'hugepages-2Mi': '4Mi', 'fields.test/widget': '1' },
        },
        resizePolicy: [{ resourceName: 'memory', restartPolicy: 'RestartContainer' }],
        livenessProbe: { httpGet, ...timing, terminationGracePeriodSeconds: 10 },
        readinessProbe: { grpc: { port: 9090, service: 'health' } },
        startupProbe: { httpGet: { port: 8080 } },
        lifecycle: { postStart: { exec: { command: ['warm'] } }, preStop: { httpGet } },
        volumeMounts: [{ name: 'scratch', mountPath: '/scratch', readOnly: true }],
        terminationMessagePath: '/scratch/last-words',
        terminationMessagePolicy: 'FallbackToLogsOnError',
        stdin: true,
        stdinOnce: true,
        tty: true,
      }),
    ],
  },
  status: runningStatus,
};

const environment = {
  spec: {
    restartPolicy: 'Never',
    serviceAccountName: 'runner',
    imagePullSecrets: [{ name: 'pull' }],
    enableServiceLinks: false,
    hostname: 'web',
    subdomain: 'pool',
    setHostnameAsFQDN: true,
    hostAliases: [{ ip: '192.0.2.5', hostnames: ['db', 'db.fields.test'] }],
    dnsPolicy: 'None',
    dnsConfig: {
      nameservers: ['192.0.2.53'],
      searches: ['fields.test'],
      options: [{ name: 'ndots', value: '2' }, { name: 'edns0' }],
    },
    containers: [
      container('main', {
        image: 'app:latest',
        env: [
          { name: 'PLAIN', value: 'text' },
          { name: 'POD', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
          { name: 'APP', valueFrom: { fieldRef: { apiVersion: 'v1', fieldPath: "metadata.labels['app']" } } },
          {
            name: 'MEMORY',
            valueFrom: { resourceFieldRef: { containerName: 'main', resource: 'limits.memory', divisor: '1Mi' } },
          },
          { name: 'SETTING', valueFrom: { configMapKeyRef: { name: 'settings', key: 'mode', optional: true } } },
          { name: 'KEY', valueFrom: { secretKeyRef: { name: 'keys', key: 'key', optional: false } } },
        ],
        envFrom: [
          { prefix: 'CONF_', configMapRef: { name: 'settings', optional: true } },
          { secretRef: { name: 'keys' } },
        ],
      }),
    ],
  },
  status: failedStatus,
};

const affinityTerm = {
  labelSelector: selector,
  namespaces: ['fields'],
  namespaceSelector: simpleSelector,
  topologyKey: 'kubernetes.io/hostname',
};
const scheduling = {
  metadata: { labels: { ...labels, release: 'one', tenant: 'blue' } },
  spec: {
    containers: [container('main', { resources: { claims: [{ name: 'shared', request: 'gpu' }] } })],
    resourceClaims: [
      { name: 'shared', resourceClaimName: 'gpu' },
      { name: 'from-template', resourceClaimTemplateName: 'gpu' },
    ],
    schedulerName: 'custom-scheduler',
    priorityClassName: 'fields-fixture',
    runtimeClassName: 'fields-fixture',
    nodeSelector: { disk: 'ssd' },
    schedulingGates: [{ name: 'fields.test/wait' }],
    readinessGates: [{ conditionType: 'fields.test/ready' }],
    tolerations: [
      { key: 'dedicated', operator: 'Equal', value: 'web', effect: 'NoSchedule' },
      { key: 'node.kubernetes.io/not-ready', operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 60 },
    ],
    affinity: {
      nodeAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: nodeSelector,
        preferredDuringSchedulingIgnoredDuringExecution: [
          { weight: 10, preference: { matchExpressions: [{ key: 'disk', operator: 'Exists' }] } },
        ],
      },
      podAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: [{ ...affinityTerm, matchLabelKeys: ['release'] }],
        preferredDuringSchedulingIgnoredDuringExecution: [
          { weight: 20, podAffinityTerm: { labelSelector: simpleSelector, topologyKey: 'rack' } },
        ],
      },
      podAntiAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: [
          { labelSelector: simpleSelector, topologyKey: 'rack', mismatchLabelKeys: ['tenant'] },
        ],
        preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 30, podAffinityTerm: affinityTerm }],
      },
    },
    topologySpreadConstraints: [
      {
        maxSkew: 1,
        minDomains: 2,
        topologyKey: 'topology.kubernetes.io/zone',
        whenUnsatisfiable: 'DoNotSchedule',
        labelSelector: simpleSelector,
        matchLabelKeys: ['release'],
        nodeAffinityPolicy: 'Honor',
        nodeTaintsPolicy: 'Ignore',
      },
      { maxSkew: 2, topologyKey: 'rack', whenUnsatisfiable: 'ScheduleAnyway', labelSelector: selector },
    ],
  },
  status: pendingStatus,
};

const identity = {
  runAsUser: 1000,
  runAsGroup: 1000,
  runAsNonRoot: true,
  seLinuxOptions: { user: 'system_u', role: 'system_r', type: 'container_t', level: 's0:c1,c2' },
};
const linux = {
  spec: {
    os: { name: 'linux' },
    hostUsers: false,
    shareProcessNamespace: true,
    automountServiceAccountToken: false,
    resources: { requests: { cpu: '500m' }, limits: { cpu: '2', memory: '1Gi' } },
    securityContext: {
      ...identity,
      fsGroup: 2000,
      fsGroupChangePolicy: 'OnRootMismatch',
      supplementalGroups: [2000, 3000],
      supplementalGroupsPolicy: 'Strict',
      seLinuxChangePolicy: 'Recursive',
      sysctls: [{ name: 'net.ipv4.ip_local_port_range', value: '2000 3000' }],
      seccompProfile: { type: 'RuntimeDefault' },
      appArmorProfile: { type: 'RuntimeDefault' },
    },
    containers: [
      container('main', {
        securityContext: {
          ...identity,
          privileged: false,
          allowPrivilegeEscalation: false,
          readOnlyRootFilesystem: true,
          procMount: 'Unmasked',
          capabilities: { add: ['NET_BIND_SERVICE'], drop: ['ALL'] },
          seccompProfile: { type: 'Localhost', localhostProfile: 'profiles/app.json' },
          appArmorProfile: { type: 'Localhost', localhostProfile: 'app' },
        },
      }),
    ],
  },
};

const windowsOptions = {
  gmsaCredentialSpecName: 'account',
  gmsaCredentialSpec: '{}',
  runAsUserName: 'NT AUTHORITY\\SYSTEM',
  hostProcess: true,
};
const windows = {
  spec: {
    os: { name: 'windows' },
    hostNetwork: true,
    securityContext: { windowsOptions },
    containers: [container('main', { securityContext: { windowsOptions } })],
  },
};

const host = {
  spec: {
    hostNetwork: true,
    hostPID: true,
    hostIPC: true,
    dnsPolicy: 'ClusterFirstWithHostNet',
    priorityClassName: 'system-node-critical',
    volumes: [
      { name: 'host', hostPath: { path: '/data' } },
      { name: 'block', persistentVolumeClaim: { claimName: 'block' } },
    ],
    containers: [
      container('main', {
        ports: [{ containerPort: 9100 }],
        resources: { limits: { cpu: '1', memory: '1Gi' } },
        securityContext: { privileged: true },
        volumeMounts: [{ name: 'host', mountPath: '/host', mountPropagation: 'Bidirectional' }],
        volumeDevices: [{ name: 'block', devicePath: '/dev/block' }],
      }),
    ],
  },
};

const volumeMounts = [
  { name: 'configmap', mountPath: '/conf', subPath: 'conf', readOnly: true, recursiveReadOnly: 'IfPossible' },
  { name: 'emptydir', mountPath: '/cache', subPathExpr: '$(POD)', mountPropagation: 'HostToContainer' },
];

export default [
  {
    apiVersion: 'v1',
    kind: 'Pod',
    weight: 1.5,
    samples: {
      minimal: { spec: { containers: [container()] } },
      containers,
      environment,
      scheduling,
      linux,
      windows,
      host,
      ...gated,
      volumes: { spec: { containers: [container('main', { volumeMounts })], volumes: volumesOf(podLocalSources) } },
      storage: { spec: { containers: [container()], volumes: volumesOf(podStorageSources) } },
    },
  },
  {
    apiVersion: 'v1',
    kind: 'PodTemplate',
    samples: {
      minimal: { template: { spec: { containers: [container()] } } },
      rich: { template: podTemplate(host.spec) },
    },
  },
];
