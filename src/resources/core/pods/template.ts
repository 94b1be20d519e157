// What a kind that holds a pod template calls.
import type { PodTemplateSpec } from '#catalog/types/core.v1.ts';
import type { Environment } from '../../../contracts/environment.ts';
import type { Check } from '../../../machinery/validation/check.ts';
import { checkAnnotations, checkLabels } from '../../../machinery/validation/labels.ts';
import type { Call } from '../../../registry/definition.ts';
import type { Features } from '../../../releases/features.ts';
import { defaultPodSpec, dropInitContainerAnnotations } from './defaults.ts';
import { checkProfilesAgree } from './profiles.ts';
import { checkPodAnnotations } from './validation/annotations.ts';
import { checkPodSpec } from './validation/spec.ts';
import { podWarnings } from './warnings.ts';

export function defaultPodTemplate({ metadata, spec }: PodTemplateSpec, features: Features): void {
  dropInitContainerAnnotations(metadata);
  defaultPodSpec(spec, features);
}

export { dropGatedPodFields as dropGatedTemplateFields } from './gated-fields.ts';

/** `check` stands at the template. Some faults are allowed if `old` already had them. */
export function checkPodTemplate(
  template: PodTemplateSpec,
  check: Check,
  old: PodTemplateSpec | undefined,
  env: Environment,
): void {
  const { metadata, spec } = template;
  checkLabels(metadata.labels, check.at('labels'));
  checkAnnotations(metadata.annotations, check.at('annotations'));
  checkPodAnnotations(template, check.at('annotations'), old, env);
  checkPodSpec(spec, check.at('spec'), old?.spec, env);
  checkProfilesAgree(template, check.at('spec'));
  if (spec.ephemeralContainers)
    check.at('spec.ephemeralContainers').forbidden('ephemeral containers not allowed in pod template');
}

/** `path` is the template's own, such as `spec.template`. */
export const podTemplateWarnings = (template: PodTemplateSpec, path: string, { env }: Call): string[] =>
  podWarnings(template, `${path}.`, env.features);
