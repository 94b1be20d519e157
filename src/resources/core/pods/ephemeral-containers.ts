import type { Pod } from '#catalog/types/core.v1.ts';
import { isMirrorPod } from '../../../kind-helpers/pod-annotations.ts';
import { quote } from '../../../machinery/errors/status-error.ts';
import type { Rules } from '../../../registry/definition.ts';
import { ephemeralContainerDifference, isSame } from './compare.ts';
import { changeOnly, prepareSpecChange } from './spec-change.ts';
import { checkPod } from './validation/pod.ts';
import { checkAnnotationUpdate } from './validation/update.ts';

/** They can only be added. */
export const ephemeralContainers: Rules<Pod, Pod> = {
  recheckMetadata: 'both',
  prepare(pod, old, { env }) {
    changeOnly(pod, old, { ephemeralContainers: pod.spec.ephemeralContainers });
    prepareSpecChange(pod, old, env);
  },
  validate(pod, check, old, { env }) {
    if (isMirrorPod(old)) {
      check.item('').forbidden('static pods do not support ephemeral containers');
      return;
    }
    checkPod(pod, check, old, env);
    checkAnnotationUpdate(pod, check, old, env);
    const byName = new Map(pod.spec.ephemeralContainers?.map((container) => [container.name, container]));
    for (const before of old.spec.ephemeralContainers ?? []) {
      const after = byName.get(before.name);
      if (isSame(env, 'EphemeralContainer', before, after)) continue;
      const fault = after ? `changed\n${ephemeralContainerDifference(env, before, after)}` : 'removed\n';
      check
        .at('spec.ephemeralContainers')
        .forbidden(`existing ephemeral containers ${quote(before.name)} may not be ${fault}`);
    }
  },
};
