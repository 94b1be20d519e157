// The pods of a Job.
import type { Job } from '#catalog/types/batch.v1.ts';
import type { Container, Pod } from '#catalog/types/core.v1.ts';
import { JOB } from '../kinds.ts';
import { isDeleted, nameOf, withAnnotations, withMetadata } from '../objects.ts';
import { podFrom } from '../pods.ts';
import { verdictOn } from './failure-policy.ts';
import { INDEX_KEY } from './indexes.ts';

/** Keeps a pod until its Job has counted it. */
export const TRACKING = 'batch.kubernetes.io/job-tracking';
const FAILURE_COUNT = 'batch.kubernetes.io/job-index-failure-count';
const INDEX_VARIABLE = 'JOB_COMPLETION_INDEX';
const MAX_PREFIX_LENGTH = 58;

export const isTracked = ({ metadata }: Pod): boolean => metadata.finalizers?.includes(TRACKING) ?? false;
export const isIndexed = ({ spec }: Job): boolean => spec.completionMode === 'Indexed';
export const waitsForPodsToEnd = ({ spec }: Job): boolean =>
  spec.podReplacementPolicy === 'Failed' || spec.podFailurePolicy !== undefined;

export const hasFailed = (job: Job, pod: Pod): boolean =>
  pod.status.phase === 'Failed' || (isDeleted(pod) && pod.status.phase !== 'Succeeded' && !waitsForPodsToEnd(job));

export const failuresBefore = ({ metadata }: Pod): number => Number(metadata.annotations?.[FAILURE_COUNT]) || 0;

/** Of its index, with its own. */
export const failuresAfter = (job: Job, pod: Pod): number =>
  failuresBefore(pod) + Number(hasFailed(job, pod) && verdictOn(job, pod).action !== 'Ignore');

export function plainPod(job: Job): Pod {
  const pod = podFrom(job.spec.template, JOB, job);
  return withMetadata(pod, { finalizers: [...new Set([...(pod.metadata.finalizers ?? []), TRACKING])] });
}

function withIndexVariable(container: Container): Container {
  const { env = [] } = container;
  if (env.some(({ name }) => name === INDEX_VARIABLE)) return container;
  return {
    ...container,
    env: [...env, { name: INDEX_VARIABLE, valueFrom: { fieldRef: { fieldPath: `metadata.labels['${INDEX_KEY}']` } } }],
  };
}

export function indexedPod(job: Job, index: number, failures: number): Pod {
  const { metadata, spec, status } = plainPod(job);
  const suffix = `-${index}-`;
  const pod = {
    metadata: {
      ...metadata,
      generateName: nameOf(job).slice(0, MAX_PREFIX_LENGTH - suffix.length) + suffix,
      labels: { ...metadata.labels, [INDEX_KEY]: String(index) },
    },
    spec: {
      ...spec,
      hostname: `${nameOf(job)}-${index}`,
      initContainers: spec.initContainers?.map(withIndexVariable),
      containers: spec.containers?.map(withIndexVariable) ?? null,
    },
    status,
  };
  const countsFailures = job.spec.backoffLimitPerIndex !== undefined;
  return withAnnotations(pod, {
    [INDEX_KEY]: String(index),
    ...(countsFailures && { [FAILURE_COUNT]: String(failures) }),
  });
}
