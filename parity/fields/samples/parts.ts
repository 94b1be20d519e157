// Fragments that several samples share.

/** Sample times lie well in the past, so they are compared exactly; only times near now are masked. */
export const TIME = '2024-03-01T10:00:00Z';
export const LATER = '2024-03-01T10:05:00Z';
export const MICRO_TIME = '2024-03-01T10:00:00.123456Z';
export const UID = '11111111-2222-4333-8444-555555555555';

/** Nothing listens on port 1. */
export const deadUrl = (path) => `https://127.0.0.1:1/${path}`;
export const base64 = (text) => Buffer.from(text).toString('base64');

export const labels = { app: 'web', tier: 'front' };
export const simpleSelector = { matchLabels: { app: 'web' } };
export const selector = {
  matchLabels: { app: 'web' },
  matchExpressions: [
    { key: 'tier', operator: 'In', values: ['front', 'back'] },
    { key: 'retired', operator: 'DoesNotExist' },
  ],
};
/** Contradicts itself, so no set of labels satisfies it. */
export const matchNothing = {
  matchLabels: { 'fields.test/never': 'set' },
  matchExpressions: [{ key: 'fields.test/never', operator: 'DoesNotExist' }],
};
export const nodeSelector = {
  nodeSelectorTerms: [
    {
      matchExpressions: [
        { key: 'topology.kubernetes.io/zone', operator: 'In', values: ['east', 'west'] },
        { key: 'fields.test/cores', operator: 'Gt', values: ['4'] },
      ],
      matchFields: [{ key: 'metadata.name', operator: 'NotIn', values: ['node-9'] }],
    },
  ],
};

export const container = (name = 'main', more = {}) => ({ name, image: 'app:1.0', ...more });
export const podTemplate = (spec = {}) => ({ metadata: { labels }, spec: { containers: [container()], ...spec } });

export const condition = (type, more = {}) => ({
  type,
  status: 'True',
  reason: 'Observed',
  message: 'seen by a controller',
  lastTransitionTime: TIME,
  ...more,
});

export const owner = {
  apiVersion: 'apps/v1',
  kind: 'ReplicaSet',
  name: 'owner',
  uid: UID,
  controller: true,
  blockOwnerDeletion: true,
};
export const podReference = {
  apiVersion: 'v1',
  kind: 'Pod',
  namespace: 'fields',
  name: 'web-0',
  uid: UID,
  resourceVersion: '7',
  fieldPath: 'spec.containers{main}',
};
export const claimSpec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
