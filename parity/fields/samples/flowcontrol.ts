// API priority and fairness. The schemas match only subjects that do not exist.
import { condition } from './parts.ts';

const apiVersion = 'flowcontrol.apiserver.k8s.io/v1';
const priorityLevelConfiguration = { name: 'catch-all' };

export default [
  {
    apiVersion,
    kind: 'FlowSchema',
    awaitCondition: 'Dangling',
    samples: {
      minimal: { spec: { priorityLevelConfiguration } },
      rich: {
        spec: {
          priorityLevelConfiguration,
          matchingPrecedence: 9000,
          distinguisherMethod: { type: 'ByNamespace' },
          rules: [
            {
              subjects: [
                { kind: 'User', user: { name: 'fields-nobody' } },
                { kind: 'Group', group: { name: 'fields:nobody' } },
                { kind: 'ServiceAccount', serviceAccount: { namespace: 'fields', name: 'absent' } },
              ],
              resourceRules: [
                {
                  verbs: ['get', 'list'],
                  apiGroups: ['absent.fields.test'],
                  resources: ['things'],
                  namespaces: ['fields'],
                  clusterScope: true,
                },
              ],
              nonResourceRules: [{ verbs: ['get'], nonResourceURLs: ['/fields', '/fields/*'] }],
            },
          ],
        },
        status: { conditions: [condition('Dangling', { status: 'False' }), condition('Checked')] },
      },
    },
  },
  {
    apiVersion,
    kind: 'PriorityLevelConfiguration',
    // Stored levels take a share of the server's concurrency, so the one with the default share is not stored.
    samples: {
      minimal: { dryRunOnly: true, spec: { type: 'Limited', limited: { limitResponse: { type: 'Reject' } } } },
      queued: {
        spec: {
          type: 'Limited',
          limited: {
            nominalConcurrencyShares: 1,
            lendablePercent: 50,
            borrowingLimitPercent: 100,
            limitResponse: { type: 'Queue', queuing: { queues: 16, handSize: 4, queueLengthLimit: 20 } },
          },
        },
        status: { conditions: [condition('Checked')] },
      },
      rejecting: {
        spec: { type: 'Limited', limited: { nominalConcurrencyShares: 0, limitResponse: { type: 'Reject' } } },
      },
    },
  },
];
