import type {
  AppArmorProfile,
  PodSecurityContext,
  PodSpec,
  SeccompProfile,
  SecurityContext,
} from '#catalog/types/core.v1.ts';
import type { Environment } from '../../../../contracts/environment.ts';
import type { Check } from '../../../../machinery/validation/check.ts';
import type { PodContext } from './context.ts';
import { checkId, descendingPath, eachContainer, isPadded, shown } from './formats.ts';
import { checkWindowsOptions } from './windows.ts';

export const PROFILE_TYPES: readonly string[] = ['Localhost', 'RuntimeDefault', 'Unconfined'];
const MAX_PATH_BYTES = 4095;

const SYSCTL_SEGMENT = '[a-z0-9]([-_a-z0-9]*[a-z0-9])?';
const SYSCTL_PATTERN = `^(${SYSCTL_SEGMENT}[\\./])*${SYSCTL_SEGMENT}$`;
const SYSCTL_NAME = new RegExp(SYSCTL_PATTERN);
const MAX_SYSCTL_LENGTH = 253;
const IPC_SYSCTL = /^(?:kernel[./](?:sem|shm(?:all|max|mni|_rmid_forced)?|msg(?:max|mnb|mni)?)$|fs[./]mqueue[./])/;

export function checkContainerSecurity(context: SecurityContext, check: Check, { allow, env, spec }: PodContext): void {
  const { privileged, procMount, capabilities } = context;
  if (privileged && !env.settings.allowPrivileged) check.at('privileged').forbidden('disallowed by cluster policy');
  if (procMount !== undefined) check.at('procMount').oneOf(procMount, ['Default', 'Unmasked']);
  if (procMount === 'Unmasked' && spec.hostUsers !== false)
    check.at('procMount').invalid(procMount, '`hostUsers` must be false to use `Unmasked`');
  if (context.allowPrivilegeEscalation === false) {
    const refuse = (what: string): void =>
      check.invalid(
        shown(env, 'SecurityContext', context),
        `cannot set \`allowPrivilegeEscalation\` to false and ${what}`,
      );
    if (privileged) refuse('`privileged` to true');
    if (capabilities?.add?.includes('CAP_SYS_ADMIN') && !allow.sysAdminWithoutEscalation)
      refuse('`capabilities.Add` CAP_SYS_ADMIN');
  }
  checkSharedFields(context, check, env);
}

export function checkPodSecurity(context: PodSecurityContext, check: Check, pod: PodContext): void {
  const { sysctls, fsGroupChangePolicy, supplementalGroupsPolicy, seLinuxChangePolicy } = context;
  checkId(context.fsGroup, check.at('fsGroup'));
  checkSharedFields(context, check, pod.env);
  check.at('supplementalGroups').each(context.supplementalGroups, checkId);
  if (pod.spec.shareProcessNamespace && pod.spec.hostPID)
    check.at('shareProcessNamespace').invalid(true, 'ShareProcessNamespace and HostPID cannot both be enabled');
  if (sysctls) checkSysctls(context, check.at('sysctls'), pod);
  if (fsGroupChangePolicy !== undefined)
    check.at('fsGroupChangePolicy').oneOf(fsGroupChangePolicy, ['Always', 'OnRootMismatch']);
  if (supplementalGroupsPolicy !== undefined)
    check.at('supplementalGroupsPolicy').oneOf(supplementalGroupsPolicy, ['Merge', 'Strict']);
  if (seLinuxChangePolicy !== undefined)
    check
      .at('seLinuxChangePolicy')
      .oneOf(seLinuxChangePolicy, pod.allow.seLinuxMountOption ? ['MountOption', 'Recursive'] : ['Recursive']);
}

function checkSharedFields(context: SecurityContext | PodSecurityContext, check: Check, env: Environment): void {
  const { seccompProfile, windowsOptions, appArmorProfile } = context;
  checkId(context.runAsUser, check.at('runAsUser'));
  checkId(context.runAsGroup, check.at('runAsGroup'));
  if (seccompProfile) checkSeccomp(seccompProfile, check.at('seccompProfile'), env);
  if (windowsOptions) checkWindowsOptions(windowsOptions, check.at('windowsOptions'));
  if (appArmorProfile) checkAppArmor(appArmorProfile, check.at('appArmorProfile'));
}

function checkSeccomp(profile: SeccompProfile, check: Check, env: Environment): void {
  const { type, localhostProfile: path } = profile;
  const atPath = check.at('localhostProfile');
  if (check.at('type').present(type, 'type is required when seccompProfile is set'))
    check.at('type').oneOf(type, PROFILE_TYPES);
  if (type !== 'Localhost') {
    if (path !== undefined)
      atPath.invalid(shown(env, 'SeccompProfile', profile), 'can only be set when seccomp type is Localhost');
  } else if (path === undefined) {
    atPath.required('must be set when seccomp type is Localhost');
  } else {
    atPath.matches(path, descendingPath);
  }
}

export function checkAppArmor({ type, localhostProfile: name }: AppArmorProfile, check: Check): void {
  const [atType, atName] = [check.at('type'), check.at('localhostProfile')];
  if (!atType.present(type, 'type is required when appArmorProfile is set') || !atType.oneOf(type, PROFILE_TYPES))
    return;
  if (type !== 'Localhost') {
    atName.holds(name === undefined, name, 'can only be set when AppArmor type is Localhost');
  } else if (atName.present(name, 'must be set when AppArmor type is Localhost')) {
    atName.holds(!isPadded(name), name, 'must not be padded with whitespace');
    atName.maxBytes(name, MAX_PATH_BYTES);
  }
}

/** The field by which setting this sysctl would change the host. */
export function sharedHostNamespace(sysctl: string, { hostNetwork, hostIPC }: PodSpec): string | undefined {
  if (hostNetwork && /^net[./]/.test(sysctl)) return 'hostNetwork';
  return hostIPC && IPC_SYSCTL.test(sysctl) ? 'hostIPC' : undefined;
}

function checkSysctls({ sysctls }: PodSecurityContext, check: Check, { spec, allow }: PodContext): void {
  const names = new Set<string>();
  check.each(sysctls, ({ name }, atSysctl) => {
    const at = atSysctl.at('name');
    if (!at.present(name)) return;
    if (name.length <= MAX_SYSCTL_LENGTH && SYSCTL_NAME.test(name)) at.unique(name, names);
    else at.invalid(name, `must have at most ${MAX_SYSCTL_LENGTH} characters and match regex ${SYSCTL_PATTERN}`);
    const shared = !allow.hostSysctls && sharedHostNamespace(name, spec);
    if (shared) at.invalid(name, `may not be specified when '${shared}' is true`);
  });
}

/** For a pod with users of its own. `check` stands at the spec. */
export function checkUserNamespace(check: Check, { spec, allow, env }: PodContext): void {
  const why = `when \`${env.features.has('HostUsersNamedAsField') ? 'hostUsers' : 'pod.Spec.HostUsers'}\` is false`;
  if (spec.hostNetwork && !allow.hostNetworkWithUserNamespace) check.at('hostNetwork').forbidden(why);
  if (spec.hostPID) check.at('HostPID').forbidden(why);
  if (spec.hostIPC) check.at('HostIPC').forbidden(why);
  eachContainer(spec, check, ({ volumeDevices }, at) => {
    if (volumeDevices && !allow.devicesWithUserNamespace) at.at('volumeDevices').forbidden(why);
  });
}
