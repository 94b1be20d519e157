// What holds for a pod and not for a template.
import type { Pod } from '#catalog/types/core.v1.ts';
import type { Environment } from '../../../../contracts/environment.ts';
import { isMirrorPod } from '../../../../kind-helpers/pod-annotations.ts';
import type { Check } from '../../../../machinery/validation/check.ts';
import { checkProfilesAgree } from '../profiles.ts';
import { checkPodAnnotations } from './annotations.ts';
import { checkImageIsTrimmed } from './containers.ts';
import { checkPodSpec } from './spec.ts';

export function checkPod(pod: Pod, check: Check, old: Pod | undefined, env: Environment): void {
  const { metadata, spec } = pod;
  const atSpec = check.at('spec');
  checkPodAnnotations(pod, check.at('metadata.annotations'), old, env);
  checkPodSpec(spec, atSpec, old?.spec, env, metadata.name ?? '');
  if (spec.resourceClaims && isMirrorPod(pod)) check.item('').forbidden('static pods do not support resource claims');
  if (!spec.serviceAccountName) {
    atSpec.at('volumes').each(spec.volumes, ({ projected }, atVolume) =>
      atVolume.at('projected.sources').each(projected?.sources, ({ serviceAccountToken }, at) => {
        if (serviceAccountToken)
          at.at('serviceAccountToken').forbidden('must not be specified when serviceAccountName is not set');
      }),
    );
  }
  atSpec.at('containers').each(spec.containers, checkImageIsTrimmed);
  atSpec.at('initContainers').each(spec.initContainers, checkImageIsTrimmed);
}

export function checkNewPod(pod: Pod, check: Check, env: Environment): void {
  const { ephemeralContainers, nodeName, schedulingGates } = pod.spec;
  checkPod(pod, check, undefined, env);
  if (ephemeralContainers) check.at('spec.ephemeralContainers').forbidden('cannot be set on create');
  if (nodeName && schedulingGates)
    check.at('spec.nodeName').forbidden('cannot be set until all schedulingGates have been cleared');
  checkProfilesAgree(pod, check.at('spec'));
}
