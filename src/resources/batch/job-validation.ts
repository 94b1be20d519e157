import type { Job, JobSpec } from '#catalog/types/batch.v1.ts';
import type { Container, PodSpec, PodTemplateSpec } from '#catalog/types/core.v1.ts';
import type { Environment } from '../../contracts/environment.ts';
import { deepEqual } from '../../machinery/json/value.ts';
import { equalByValue } from '../../machinery/schema/equal-by-value.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { dnsLabel } from '../../machinery/validation/formats.ts';
import { internalForm } from '../../machinery/validation/internal-form.ts';
import { checkLabelSelector, hasInvalidLabelValue } from '../../machinery/validation/labels.ts';
import type { Write } from '../../registry/definition.ts';
import type { Catalog } from '../../releases/catalog.ts';
import { checkSelectorIsKept, checkTemplateIsSelected, isUsable } from '../apps/workload.ts';
import { checkGeneratedSelector } from './job-selector.ts';
import { checkJobSpec } from './job-spec.ts';
import { hasCondition } from './job-status.ts';

export function checkJob(job: Job, check: Check, old: Job | undefined, { env }: Write): void {
  const { metadata, spec } = job;
  checkGeneratedSelector(job, check, old);
  checkSpec(spec, check.at('spec'), old?.spec, env);
  if (spec.completionMode === 'Indexed' && spec.completions !== undefined && spec.completions > 0) {
    const lastHost = `${metadata.name ?? ''}-${spec.completions - 1}`;
    if (dnsLabel(lastHost).length > 0)
      check
        .at('metadata.name')
        .invalid(metadata.name ?? '', `will not able to create pod with invalid DNS label: ${lastHost}`);
  }
  if (!old) return;
  // kube-apiserver reports the faults of an updated spec twice.
  if (check.failed) checkSpec(spec, check.at('spec'), old.spec, env);
  checkSelectorIsKept(spec.selector, old.spec.selector, check);
  checkChange(spec, old, check.at('spec'), env.catalog);
}

function checkSpec(spec: JobSpec, check: Check, old: JobSpec | undefined, env: Environment): void {
  checkJobSpec(spec, check, old, env);
  check.at('selector').present(spec.selector);
  checkLabelSelector(spec.selector, check.at('selector'), { anyValue: hasInvalidLabelValue(old?.selector) });
  if (isUsable(spec.selector)) checkTemplateIsSelected(spec, check);
}

function checkChange(spec: JobSpec, { spec: old, status }: Job, check: Check, catalog: Catalog): void {
  const { completions, parallelism } = spec;
  if (spec.completionMode !== 'Indexed' || !catalog.features.has('ElasticIndexedJob'))
    check.at('completions').immutable(completions, old.completions);
  else if (completions !== undefined && completions !== old.completions)
    check
      .at('completions')
      .holds(completions === parallelism, completions, 'can only be modified in tandem with spec.parallelism');

  for (const field of ['completionMode', 'backoffLimitPerIndex', 'managedBy'] as const)
    check.at(field).immutable(spec[field], old[field]);
  const refuseChange = (field: keyof JobSpec, type: string): void =>
    check.at(field).invalid(internalForm(catalog.type(type), spec[field]), 'field is immutable');
  if (!deepEqual(spec.podFailurePolicy, old.podFailurePolicy))
    refuseChange('podFailurePolicy', 'batch.v1.PodFailurePolicy');
  if (!deepEqual(spec.successPolicy, old.successPolicy)) refuseChange('successPolicy', 'batch.v1.SuccessPolicy');

  const { features } = catalog;
  const isIdle = old.suspend && !status.active && (!status.startTime || hasCondition(status, 'Suspended'));
  const isWaiting = features.has('MutableSchedulingDirectivesForSuspendedJobs')
    ? isIdle
    : old.suspend && !status.startTime;
  const [template, oldTemplate] = [spec.template, old.template].map((each) =>
    isWaiting ? withoutPlacement(each) : each,
  ) as [PodTemplateSpec, PodTemplateSpec];
  if (isIdle && features.has('MutablePodResourcesForSuspendedJobs')) {
    const schema = catalog.type('core.v1.PodSpec');
    if (!equalByValue(schema, withoutResources(template.spec), withoutResources(oldTemplate.spec)))
      check.at('template.spec').invalid(internalForm(schema, spec.template.spec), 'field is immutable');
  } else if (!equalByValue(catalog.type('core.v1.PodTemplateSpec'), template, oldTemplate))
    refuseChange('template', 'core.v1.PodTemplateSpec');
}

function withoutResources(spec: PodSpec): PodSpec {
  const bare = (container: Container): Container => ({ ...container, resources: {} });
  return { ...spec, containers: spec.containers?.map(bare) ?? null, initContainers: spec.initContainers?.map(bare) };
}

/** While a suspended Job has no pods, a queue may still decide where its pods will run. */
const withoutPlacement = ({ metadata, spec }: PodTemplateSpec): PodTemplateSpec => ({
  metadata: { ...metadata, labels: undefined, annotations: undefined },
  spec: {
    ...spec,
    affinity: { ...spec.affinity, nodeAffinity: undefined },
    nodeSelector: undefined,
    tolerations: undefined,
    schedulingGates: undefined,
  },
});
