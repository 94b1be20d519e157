import type { Container, PodSpec } from '#catalog/types/core.v1.ts';
import { containersOf, isSidecar } from '../../../../kind-helpers/pod-containers.ts';
import { Check } from '../../../../machinery/validation/check.ts';
import { strictEnvVarName } from '../../../../machinery/validation/formats.ts';
import { checkLabelSelector, hasInvalidLabelValue } from '../../../../machinery/validation/labels.ts';
import type { Features } from '../../../../releases/features.ts';
import { podAffinityTerms } from '../label-keys.ts';
import { checkSpreadLabelKeys } from './affinity.ts';
import type { Leniency } from './context.ts';
import { strictSearchDomain } from './dns.ts';
import { fileInVolume } from './formats.ts';
import { hasInvalidNodeLabelValue } from './node-selector.ts';
import { isPartialHugePage } from './resources.ts';
import { restartsAll, restartsOnResize } from './restart-rules.ts';
import { sharedHostNamespace } from './security.ts';
import { takesNumericTolerations } from './tolerations.ts';

function fails<T>(items: readonly T[] | undefined, validate: (item: T, check: Check) => void): boolean {
  const check = Check.root();
  check.each(items, validate);
  return check.failed;
}

const hasPartialHugePages = (list: Record<string, string> | undefined): boolean =>
  Object.entries(list ?? {}).some(([name, quantity]) => isPartialHugePage(name, quantity));

const hasRelaxedEnvName = ({ env = [], envFrom = [] }: Container): boolean =>
  [...env.map(({ name }) => name), ...envFrom.map(({ prefix }) => prefix)].some(
    (name) => name && strictEnvVarName(name).length > 0,
  );

const sleepsNoTime = ({ lifecycle }: Container): boolean =>
  lifecycle?.postStart?.sleep?.seconds === 0 || lifecycle?.preStop?.sleep?.seconds === 0;

const readsHostIPs = ({ env }: Container): boolean =>
  env?.some(({ valueFrom }) => valueFrom?.fieldRef?.fieldPath === 'status.hostIPs') ?? false;

const restartsOnResizeBeforeStart = (container: Container): boolean =>
  !isSidecar(container) && restartsOnResize(container);

export function leniencyFor(old: PodSpec | undefined, features: Features): Leniency {
  const containers = old ? containersOf(old) : [];
  const byGate = {
    relaxedEnvNames: features.has('RelaxedEnvironmentVariableValidation') || containers.some(hasRelaxedEnvName),
    relaxedSearches:
      features.has('RelaxedDNSSearchValidation') ||
      old?.dnsConfig?.searches?.some((search) => strictSearchDomain(search).length > 0),
    seLinuxMountOption: features.has('SELinuxMount') || old?.securityContext?.seLinuxChangePolicy !== undefined,
    zeroSleep: features.has('PodLifecycleSleepActionAllowZero') || containers.some(sleepsNoTime),
    envFiles:
      features.has('EnvFiles') || containers.some(({ env }) => env?.some(({ valueFrom }) => valueFrom?.fileKeyRef)),
    devicesWithUserNamespace:
      !features.has('UserNamespaceDevicesRefused') ||
      (old?.hostUsers === false && containers.some(({ volumeDevices }) => volumeDevices)),
    emptyImageReference:
      !features.has('TemplateImageVolumeReference') || old?.volumes?.some(({ image }) => image && !image.reference),
    hostNetworkWithUserNamespace:
      features.has('UserNamespacesHostNetworkSupport') || (old?.hostUsers === false && old.hostNetwork),
    initContainerRestartsOnResize:
      !features.has('InitContainerResizeRules') || old?.initContainers?.some(restartsOnResizeBeforeStart),
    numericTolerations: takesNumericTolerations(old, features),
    restartOfAllContainers:
      features.has('RestartAllContainersOnContainerExits') ||
      containers.some((each) => restartsAll(each) || (isSidecar(each) && each.restartPolicyRules)),
    hostIPsField: features.has('PodHostIPs') || containers.some(readsHostIPs),
    hostSysctls:
      !features.has('HostSysctlValidation') ||
      old?.securityContext?.sysctls?.some(({ name }) => sharedHostNamespace(name, old)),
    nodeAffinityValues:
      !features.has('NodeAffinityValueValidation') ||
      hasInvalidNodeLabelValue(old?.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution),
  };
  if (!old) return byGate;
  const spreads = old.topologySpreadConstraints;
  return {
    affinityValues: podAffinityTerms(old).some(
      (term) => hasInvalidLabelValue(term.labelSelector) || hasInvalidLabelValue(term.namespaceSelector),
    ),
    partialHugePages:
      hasPartialHugePages(old.overhead) ||
      containers.some(
        ({ resources }) => hasPartialHugePages(resources.limits) || hasPartialHugePages(resources.requests),
      ),
    spreadLabelKeys: fails(spreads, (spread, check) => checkSpreadLabelKeys(spread, check, features)),
    spreadSelectors: fails(spreads, ({ labelSelector }, check) => checkLabelSelector(labelSelector, check)),
    sysAdminWithoutEscalation:
      features.has('SysAdminKeptOnUpdate') &&
      containers.some(
        ({ securityContext: context }) =>
          !context?.allowPrivilegeEscalation && context?.capabilities?.add?.includes('CAP_SYS_ADMIN'),
      ),
    tokenPaths: old.volumes?.some(({ projected }) =>
      projected?.sources?.some(({ serviceAccountToken }) => fileInVolume(serviceAccountToken?.path ?? '').length > 0),
    ),
    ...byGate,
  };
}
