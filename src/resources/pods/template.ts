// What a kind that holds a pod template calls.
import type { PodTemplateSpec } from '#catalog/types/core.v1.ts';
import type { Environment } from '../../contracts/environment.ts';
import type { Check } from '../../machinery/validation/check.ts';
import { checkAnnotations, checkLabels } from '../../machinery/validation/labels.ts';
import type { Features } from '../../registry/definition.ts';
import { defaultPodSpec } from './defaults.ts';
import { dropGatedSpecFields } from './gated-fields.ts';
import { checkTolerations } from './validation/tolerations.ts';

export function defaultPodTemplate({ spec }: PodTemplateSpec, features: Features): void {
  defaultPodSpec(spec, features);
}

export function dropGatedTemplateFields(
  template: PodTemplateSpec,
  old: PodTemplateSpec | undefined,
  features: Features,
): void {
  dropGatedSpecFields(template.spec, old?.spec, features);
}

/** `check` stands at the template. Some faults are allowed if `old` already had them. */
export function checkPodTemplate(
  { metadata, spec }: PodTemplateSpec,
  check: Check,
  _old: PodTemplateSpec | undefined,
  _env: Environment,
): void {
  checkLabels(metadata.labels, check.at('labels'));
  checkAnnotations(metadata.annotations, check.at('annotations'));
  check.at('spec.containers').present(spec.containers);
  checkTolerations(spec.tolerations, check.at('spec.tolerations'));
  if (spec.ephemeralContainers)
    check.at('spec.ephemeralContainers').forbidden('ephemeral containers not allowed in pod template');
}

/** `path` is the template's own, such as `spec.template`. */
export function podTemplateWarnings({ spec }: PodTemplateSpec, path: string): string[] {
  return (spec.terminationGracePeriodSeconds ?? 0) < 0
    ? [`${path}.spec.terminationGracePeriodSeconds: must be >= 0; negative values are invalid and will be treated as 1`]
    : [];
}
