// Configuration, accounts, events and leases.
import { base64, LATER, MICRO_TIME, owner, podReference, TIME, UID } from './parts.ts';

const secret = (type, stringData, metadata) => ({ bare: true, metadata, type, stringData });
const related = { kind: 'Node', name: 'node-1' };
const series = { count: 3, lastObservedTime: MICRO_TIME };
const reporter = {
  eventTime: MICRO_TIME,
  reportingInstance: 'node-1',
  action: 'Pull',
  reason: 'Pulled',
  type: 'Normal',
};

export default [
  {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    samples: {
      minimal: {},
      rich: {
        metadata: { ownerReferences: [owner], finalizers: ['fields.test/hold'] },
        data: { mode: 'fast', 'app.conf': 'a = <1> & "é"\n' },
        binaryData: { blob: base64('\u0000\u0001') },
      },
      immutable: { immutable: true, data: { mode: 'fixed' } },
      generated: { dryRunOnly: true, metadata: { name: undefined, generateName: 'fields-' } },
    },
  },
  {
    apiVersion: 'v1',
    kind: 'Secret',
    samples: {
      minimal: {},
      rich: {
        type: 'Opaque',
        immutable: true,
        data: { one: base64('first'), two: base64('second') },
        stringData: { two: 'overrides' },
      },
      tls: secret('kubernetes.io/tls', { 'tls.crt': 'placeholder', 'tls.key': 'placeholder' }),
      basic: secret('kubernetes.io/basic-auth', { username: 'sample', password: 'placeholder' }),
      ssh: secret('kubernetes.io/ssh-auth', { 'ssh-privatekey': 'placeholder' }),
      'docker-json': secret('kubernetes.io/dockerconfigjson', { '.dockerconfigjson': '{"auths":{}}' }),
      docker: secret('kubernetes.io/dockercfg', { '.dockercfg': '{}' }),
      token: secret('kubernetes.io/service-account-token', undefined, {
        annotations: { 'kubernetes.io/service-account.name': 'absent' },
      }),
    },
  },
  {
    apiVersion: 'v1',
    kind: 'ServiceAccount',
    samples: {
      minimal: {},
      rich: {
        secrets: [{ name: 'keys', namespace: 'fields', kind: 'Secret' }],
        imagePullSecrets: [{ name: 'pull' }],
        automountServiceAccountToken: false,
      },
    },
  },
  // The two Event kinds share storage, so their sample names differ.
  {
    apiVersion: 'v1',
    kind: 'Event',
    samples: {
      'core-minimal': { involvedObject: { namespace: 'fields' } },
      'core-counted': {
        involvedObject: podReference,
        reason: 'BackOff',
        message: 'restarting',
        type: 'Warning',
        source: { component: 'kubelet', host: 'node-1' },
        firstTimestamp: TIME,
        lastTimestamp: LATER,
        count: 4,
      },
      'core-series': {
        ...reporter,
        involvedObject: podReference,
        related,
        series,
        message: 'pulled',
        reportingComponent: 'fields.test/agent',
      },
    },
  },
  {
    apiVersion: 'events.k8s.io/v1',
    kind: 'Event',
    samples: {
      minimal: { ...reporter, reportingController: 'agent', regarding: { namespace: 'fields' } },
      rich: {
        ...reporter,
        reportingController: 'fields.test/agent',
        regarding: podReference,
        related,
        series,
        note: 'pulled',
      },
    },
  },
  {
    apiVersion: 'coordination.k8s.io/v1',
    kind: 'Lease',
    samples: {
      minimal: {},
      rich: {
        spec: {
          holderIdentity: UID,
          leaseDurationSeconds: 15,
          acquireTime: MICRO_TIME,
          renewTime: MICRO_TIME,
          leaseTransitions: 2,
        },
      },
    },
  },
];
