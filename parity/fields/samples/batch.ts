// Jobs and CronJobs.
import { condition, LATER, labels, podReference, podTemplate, selector, TIME, UID } from './parts.ts';

const template = podTemplate({ restartPolicy: 'Never' });

const indexed = {
  spec: {
    template,
    completionMode: 'Indexed',
    completions: 8,
    parallelism: 3,
    backoffLimitPerIndex: 1,
    maxFailedIndexes: 2,
    activeDeadlineSeconds: 600,
    ttlSecondsAfterFinished: 60,
    podReplacementPolicy: 'Failed',
    podFailurePolicy: {
      rules: [
        { action: 'FailIndex', onExitCodes: { containerName: 'main', operator: 'In', values: [1, 42] } },
        { action: 'Ignore', onPodConditions: [{ type: 'DisruptionTarget' }] },
      ],
    },
    successPolicy: { rules: [{ succeededIndexes: '0,2-4', succeededCount: 2 }] },
  },
  status: {
    startTime: TIME,
    active: 2,
    ready: 1,
    terminating: 1,
    succeeded: 3,
    failed: 2,
    completedIndexes: '0-1,5',
    failedIndexes: '3',
    uncountedTerminatedPods: { succeeded: [UID], failed: ['other-pod'] },
  },
};

const manual = {
  spec: {
    template: podTemplate({ restartPolicy: 'OnFailure' }),
    manualSelector: true,
    selector,
    completions: 2,
    backoffLimit: 3,
    managedBy: 'fields.test/controller',
  },
  status: {
    startTime: TIME,
    completionTime: LATER,
    succeeded: 2,
    conditions: [condition('SuccessCriteriaMet', { lastProbeTime: TIME }), condition('Complete')],
  },
};

const suspended = {
  spec: {
    template: podTemplate({ restartPolicy: 'Never', nodeSelector: { disk: 'ssd' } }),
    suspend: true,
    parallelism: 2,
  },
  status: { conditions: [condition('Suspended')] },
};

export default [
  {
    apiVersion: 'batch/v1',
    kind: 'Job',
    weight: 1.5,
    samples: { minimal: { spec: { template } }, indexed, manual, suspended },
  },
  {
    apiVersion: 'batch/v1',
    kind: 'CronJob',
    samples: {
      minimal: { spec: { schedule: '@hourly', jobTemplate: { spec: { template } } } },
      rich: {
        spec: {
          schedule: '*/15 1-5 * JAN,JUL MON-FRI',
          timeZone: 'Etc/UTC',
          concurrencyPolicy: 'Forbid',
          startingDeadlineSeconds: 120,
          suspend: true,
          successfulJobsHistoryLimit: 5,
          failedJobsHistoryLimit: 2,
          jobTemplate: {
            metadata: { labels },
            spec: { template, completions: 2, parallelism: 2, backoffLimit: 1, completionMode: 'Indexed' },
          },
        },
        status: {
          active: [{ ...podReference, apiVersion: 'batch/v1', kind: 'Job' }],
          lastScheduleTime: TIME,
          lastSuccessfulTime: LATER,
        },
      },
    },
  },
];
