// Seccomp and AppArmor profiles, which a pod can name in a field or in an older annotation.
import type { Pod, PodTemplateSpec, SeccompProfile } from '#catalog/types/core.v1.ts';
import { CONTAINER_APP_ARMOR, CONTAINER_SECCOMP, POD_SECCOMP } from '../../../kind-helpers/pod-annotations.ts';
import { containersOf } from '../../../kind-helpers/pod-containers.ts';
import { deepEqual } from '../../../machinery/json/value.ts';
import { Check } from '../../../machinery/validation/check.ts';
import { eachContainer } from './validation/formats.ts';
import { checkAppArmor, PROFILE_TYPES } from './validation/security.ts';

type Profile = SeccompProfile;

const LOCALHOST = 'localhost/';

export function appArmorProfileOf(annotation: string): Profile | undefined {
  if (annotation === 'runtime/default') return { type: 'RuntimeDefault' };
  if (annotation === 'unconfined') return { type: 'Unconfined' };
  return annotation.startsWith(LOCALHOST)
    ? { type: 'Localhost', localhostProfile: annotation.slice(LOCALHOST.length) }
    : undefined;
}

export const seccompProfileOf = (annotation: string): Profile | undefined =>
  appArmorProfileOf(annotation === 'docker/default' ? 'runtime/default' : annotation);

export const appArmorDeprecation = (path: string, container: string): string =>
  `${path}metadata.annotations[${CONTAINER_APP_ARMOR}${container}]: deprecated since v1.30; use the "appArmorProfile" field instead`;

/** Gives a new pod's containers the fields that its annotations stand for. */
export function adoptAppArmorAnnotations({ metadata, spec }: Pod, warn: (message: string) => void): void {
  if (!metadata.annotations || spec.os?.name === 'windows') return;
  for (const container of containersOf(spec)) {
    const annotation = metadata.annotations[CONTAINER_APP_ARMOR + container.name];
    if (annotation === undefined || container.securityContext?.appArmorProfile) continue;
    const profile = appArmorProfileOf(annotation);
    const trial = Check.root();
    if (profile) checkAppArmor(profile, trial);
    if (profile && !trial.failed) {
      if (deepEqual(profile, spec.securityContext?.appArmorProfile)) continue;
      container.securityContext = { ...container.securityContext, appArmorProfile: profile };
    }
    warn(appArmorDeprecation('', container.name));
  }
}

/** For kubelets that know only the annotations. */
export function annotateAppArmorProfiles({ metadata, spec }: Pod): void {
  if (spec.os?.name === 'windows') return;
  for (const { name, securityContext } of containersOf(spec)) {
    const { type, localhostProfile } = securityContext?.appArmorProfile ?? spec.securityContext?.appArmorProfile ?? {};
    const local = type === 'Localhost' && localhostProfile !== undefined ? LOCALHOST + localhostProfile : undefined;
    const annotation = type === 'RuntimeDefault' ? 'runtime/default' : type === 'Unconfined' ? 'unconfined' : local;
    if (annotation) metadata.annotations = { [CONTAINER_APP_ARMOR + name]: annotation, ...metadata.annotations };
  }
}

function checkAgreement(
  kind: 'seccomp' | 'apparmor',
  field: Profile | undefined,
  annotation: string | undefined,
  check: Check,
): void {
  if (!field || annotation === undefined || !PROFILE_TYPES.includes(field.type)) return;
  const meant = kind === 'seccomp' ? seccompProfileOf(annotation) : appArmorProfileOf(annotation);
  if (meant?.type !== field.type) check.at('type').forbidden(`${kind} type in annotation and field must match`);
  else if (field.type === 'Localhost' && meant.localhostProfile !== field.localhostProfile)
    check.at('localhostProfile').forbidden(`${kind} profile in annotation and field must match`);
}

/** `check` stands at the spec. */
export function checkProfilesAgree({ metadata: { annotations }, spec }: PodTemplateSpec, check: Check): void {
  if (!annotations) return;
  const [seccompAt, appArmorAt] = ['securityContext.seccompProfile', 'securityContext.appArmorProfile'];
  checkAgreement('seccomp', spec.securityContext?.seccompProfile, annotations[POD_SECCOMP], check.at(seccompAt));
  eachContainer(spec, check, ({ name, securityContext }, at) => {
    const { seccompProfile, appArmorProfile = spec.securityContext?.appArmorProfile } = securityContext ?? {};
    if (seccompProfile)
      checkAgreement('seccomp', seccompProfile, annotations[CONTAINER_SECCOMP + name], at.at(seccompAt));
    if (appArmorProfile && spec.os?.name !== 'windows')
      checkAgreement('apparmor', appArmorProfile, annotations[CONTAINER_APP_ARMOR + name], at.at(appArmorAt));
  });
}
