// Annotations that stand for fields, most of them from before the fields existed.
import type { PodSpec, PodTemplateSpec, Toleration } from '#catalog/types/core.v1.ts';
import type { Environment } from '../../../../contracts/environment.ts';
import {
  CONTAINER_APP_ARMOR,
  CONTAINER_SECCOMP,
  MIRROR_POD,
  POD_SECCOMP,
} from '../../../../kind-helpers/pod-annotations.ts';
import { containersOf } from '../../../../kind-helpers/pod-containers.ts';
import { decodeValue } from '../../../../machinery/codec/decode.ts';
import { messageOf, quote } from '../../../../machinery/errors/status-error.ts';
import { parseJson } from '../../../../machinery/json/parse.ts';
import { getOwn } from '../../../../machinery/json/value.ts';
import type { Check } from '../../../../machinery/validation/check.ts';
import { appArmorProfileOf, seccompProfileOf } from '../profiles.ts';
import { descendingPath, MAX_INT32 } from './formats.ts';
import { checkTolerations, takesNumericTolerations } from './tolerations.ts';

const TOLERATIONS = 'scheduler.alpha.kubernetes.io/tolerations';
const DELETION_COST = 'controller.kubernetes.io/pod-deletion-cost';

const isCost = (text = '0'): boolean =>
  /^(?:0|[1-9]\d*|-\d+)$/.test(text) && Number(text) <= MAX_INT32 && Number(text) >= -MAX_INT32 - 1;

/** `check` stands at the annotations. */
export function checkPodAnnotations(
  { metadata, spec }: PodTemplateSpec,
  check: Check,
  old: PodTemplateSpec | undefined,
  env: Environment,
): void {
  const { annotations } = metadata;
  let containerNames: Set<string> | undefined;
  for (const key in annotations) {
    const value = annotations[key] as string;
    if (key === MIRROR_POD && !spec.nodeName) {
      check.item(key).invalid(value, 'must set spec.nodeName if mirror pod annotation is set');
    } else if (key === TOLERATIONS && value) {
      checkTolerationsText(value, check, old?.spec, env);
    } else if (
      key === DELETION_COST &&
      env.features.has('PodDeletionCost') &&
      isCost(old?.metadata.annotations?.[key])
    ) {
      check.item(key).holds(isCost(value), value, 'must be a 32bit integer');
    } else if (key === POD_SECCOMP || key.startsWith(CONTAINER_SECCOMP)) {
      const profile = seccompProfileOf(value);
      if (profile) check.at(key).matches(profile.localhostProfile, descendingPath);
      else check.at(key).invalid(value, 'must be a valid seccomp profile');
    } else if (key.startsWith(CONTAINER_APP_ARMOR)) {
      const container = key.slice(CONTAINER_APP_ARMOR.length);
      containerNames ??= new Set(containersOf(spec).map(({ name }) => name));
      check.item(key).holds(containerNames.has(container), container, 'container not found');
      if (value && !appArmorProfileOf(value))
        check.item(key).invalid(value, `invalid AppArmor profile name: ${quote(value)}`);
    }
  }
}

function checkTolerationsText(text: string, check: Check, old: PodSpec | undefined, { catalog }: Environment): void {
  let tolerations: Toleration[] | null;
  try {
    const schema = { kind: 'list', items: catalog.type('core.v1.Toleration'), goType: '[]core.Toleration' } as const;
    tolerations = decodeValue(schema, parseJson(text).value) as Toleration[] | null;
  } catch (error) {
    check.invalid(TOLERATIONS, messageOf(error));
    return;
  }
  checkTolerations(tolerations ?? [], check.at(TOLERATIONS), takesNumericTolerations(old, catalog.features));
}

/** A kubelet reads these once, when the pod starts. */
export function checkAnnotationChanges({ metadata }: PodTemplateSpec, old: PodTemplateSpec, check: Check): void {
  const [before, after] = [old.metadata.annotations, metadata.annotations];
  function refuse(key: string, change: string): void {
    if (key === MIRROR_POD) check.item(key).forbidden(`may not ${change} mirror pod annotation`);
    if (key.startsWith(CONTAINER_APP_ARMOR)) check.item(key).forbidden(`may not ${change} AppArmor annotations`);
  }
  for (const key in before) if (before[key] !== getOwn(after, key)) refuse(key, 'remove or update');
  for (const key in after) if (getOwn(before, key) === undefined) refuse(key, 'add');
}
