// What a kubelet would report for pods.
import { condition, LATER, TIME } from './parts.ts';

const terminated = {
  exitCode: 137,
  signal: 9,
  reason: 'OOMKilled',
  message: 'out of memory',
  startedAt: TIME,
  finishedAt: LATER,
  containerID: 'runtime://old',
};
const containerStatus = (name, more) => ({
  name,
  image: 'app:1.0',
  imageID: 'app@1',
  containerID: `runtime://${name}`,
  ready: false,
  restartCount: 0,
  ...more,
});

export const runningStatus = {
  phase: 'Running',
  observedGeneration: 1,
  conditions: [condition('Ready', { lastProbeTime: TIME, observedGeneration: 1 }), condition('PodScheduled')],
  hostIP: '192.0.2.10',
  hostIPs: [{ ip: '192.0.2.10' }, { ip: '2001:db8::10' }],
  podIP: '198.51.100.7',
  podIPs: [{ ip: '198.51.100.7' }, { ip: '2001:db8:1::7' }],
  startTime: TIME,
  qosClass: 'Burstable',
  initContainerStatuses: [
    containerStatus('setup', {
      state: { terminated: { exitCode: 0, reason: 'Completed', startedAt: TIME, finishedAt: LATER } },
    }),
    containerStatus('sidecar', { started: true, ready: true, state: { running: { startedAt: TIME } } }),
  ],
  containerStatuses: [
    containerStatus('main', {
      ready: true,
      started: true,
      restartCount: 2,
      state: { running: { startedAt: LATER } },
      lastState: { terminated },
      allocatedResources: { cpu: '250m', memory: '64Mi' },
      resources: { requests: { cpu: '250m', memory: '64Mi' }, limits: { cpu: '1', memory: '128Mi' } },
      user: { linux: { uid: 1000, gid: 1000, supplementalGroups: [2000] } },
      volumeMounts: [{ name: 'scratch', mountPath: '/scratch', readOnly: true, recursiveReadOnly: 'Disabled' }],
    }),
  ],
};

export const pendingStatus = {
  phase: 'Pending',
  reason: 'Waiting',
  message: 'no node has room',
  nominatedNodeName: 'node-1',
  conditions: [condition('PodScheduled', { status: 'False', reason: 'Unschedulable' })],
  containerStatuses: [
    containerStatus('main', { state: { waiting: { reason: 'ContainerCreating', message: 'starting' } } }),
  ],
  resourceClaimStatuses: [{ name: 'from-template', resourceClaimName: 'web-gpu' }],
};

export const failedStatus = {
  phase: 'Failed',
  reason: 'Evicted',
  containerStatuses: [containerStatus('main', { state: { terminated } })],
};
