import type { Pod } from '#catalog/types/core.v1.ts';
import { hasFinished, withCondition } from '../../../kind-helpers/pod-conditions.ts';
import { computeQosClass } from '../../../kind-helpers/pod-qos.ts';
import type { Int64 } from '../../../machinery/json/value.ts';
import { dnsLabel } from '../../../machinery/validation/formats.ts';
import { defineResource, type ResourceDefinition, type Rules, type Write } from '../../../registry/definition.ts';
import { binding } from './binding.ts';
import { podColumns, podRowConditions } from './columns.ts';
import { defaultPod } from './defaults.ts';
import { ephemeralContainers } from './ephemeral-containers.ts';
import { eviction } from './eviction.ts';
import { dropGatedPodFields } from './gated-fields.ts';
import { mergeLabelKeys } from './label-keys.ts';
import { defaultPodResources } from './pod-level-resources.ts';
import { adoptAppArmorAnnotations, annotateAppArmorProfiles } from './profiles.ts';
import { resize } from './resize.ts';
import { keepPodResources, prepareSpecChange } from './spec-change.ts';
import { status } from './status.ts';
import { checkNewPod } from './validation/pod.ts';
import { checkPodUpdate } from './validation/update.ts';
import { podWarnings } from './warnings.ts';

function prepareNew(pod: Pod, write: Write): void {
  const { features } = write.env;
  dropGatedPodFields(pod, undefined, features);
  if (features.has('PodGeneration')) pod.metadata.generation = 1;
  if (features.has('PodLevelResourcesFixDefaulting')) {
    defaultPodResources(pod.spec, features);
    pod.status = {};
  }
  pod.status = { phase: 'Pending', qosClass: pod.status.qosClass ?? computeQosClass(pod.spec, features) };
  if (pod.spec.schedulingGates) {
    const message = 'Scheduling is blocked due to non-empty scheduling gates';
    pod.status = withCondition(pod.status, {
      type: 'PodScheduled',
      status: 'False',
      reason: 'SchedulingGated',
      message,
    });
    if (!features.has('SchedulingGatedTransitionTime'))
      for (const condition of pod.status.conditions ?? []) condition.lastTransitionTime = null;
  }
  mergeLabelKeys(pod, features);
  if (features.has('AppArmorFields')) adoptAppArmorAnnotations(pod, (message) => write.warn(message));
  if (!features.has('AppArmorAnnotationsLeftAlone')) annotateAppArmorProfiles(pod);
}

function warningsForNew(pod: Pod, { env }: Write): string[] {
  const problems = dnsLabel(pod.metadata.name ?? '');
  const warnings = podWarnings(pod, '', env.features);
  if (problems.length === 0) return warnings;
  const advice =
    "this is used in the Pod's hostname, which can result in surprising behavior; a DNS label is recommended";
  return [`metadata.name: ${advice}: [${problems.join(' ')}]`, ...warnings];
}

/** A pod that no kubelet is running has nothing to wait for. */
function gracePeriod(pod: Pod, asked: Int64 | undefined): Int64 {
  if (!pod.spec.nodeName || hasFinished(pod.status)) return 0;
  return asked ?? pod.spec.terminationGracePeriodSeconds ?? 0;
}

const subresources = { binding, ephemeralcontainers: ephemeralContainers, eviction, resize, status };

export const pods: ResourceDefinition = defineResource<Pod>('v1', 'pods', {
  recheckMetadata: 'both',
  // Of the status that a create brings, `prepare` keeps only the class.
  createsWithStatus: true,
  defaults: defaultPod,
  prepare(pod, old, write) {
    if (!old) return prepareNew(pod, write);
    keepPodResources(pod, old, write.env);
    prepareSpecChange(pod, old, write.env);
  },
  validate: (pod, check, old, { env }) => (old ? checkPodUpdate(pod, check, old, env) : checkNewPod(pod, check, env)),
  warnings: (pod, old, write) => (old ? [] : warningsForNew(pod, write)),
  subresources,
  without: {
    FailedContainerShown: { columns: podColumns(false) },
    EphemeralContainersTracked: {
      subresources: {
        ...subresources,
        ephemeralcontainers: {
          ...ephemeralContainers,
          ignored: [['status']],
          async prepare(pod, old, write) {
            await ephemeralContainers.prepare?.(pod, old, write);
            pod.metadata.managedFields = old.metadata.managedFields;
          },
        } satisfies Rules<Pod, Pod>,
      },
    },
  },
  deletion: { returnsObject: true, gracePeriod },
  fields: {
    'spec.host': ({ spec }) => spec.nodeName ?? '',
    'spec.hostNetwork': ({ spec }) => (spec.hostNetwork ? 'true' : 'false'),
    'spec.nodeName': ({ spec }) => spec.nodeName ?? '',
    'spec.restartPolicy': ({ spec }) => spec.restartPolicy ?? '',
    'spec.schedulerName': ({ spec }) => spec.schedulerName ?? '',
    'spec.serviceAccountName': ({ spec }) => spec.serviceAccountName ?? '',
    'status.nominatedNodeName': (pod) => pod.status.nominatedNodeName ?? '',
    'status.phase': (pod) => pod.status.phase ?? '',
    'status.podIP': (pod) => pod.status.podIP ?? '',
    // Kubernetes takes this name and gives it no value.
    'status.podIPs': () => '',
  },
  columns: podColumns(true),
  rowConditions: podRowConditions,
});
