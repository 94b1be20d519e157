import type { PodSpec } from '#catalog/types/core.v1.ts';
import type { Environment } from '../../../../contracts/environment.ts';
import type { Check } from '../../../../machinery/validation/check.ts';
import { dnsLabel, dnsSubdomain, qualifiedName } from '../../../../machinery/validation/formats.ts';
import { checkLabels } from '../../../../machinery/validation/labels.ts';
import { ipFormat } from '../../../networking/address-formats.ts';
import { checkAffinity, checkSpreads } from './affinity.ts';
import { checkContainers } from './containers.ts';
import type { PodContext } from './context.ts';
import { checkDnsConfig, checkHostAlias } from './dns.ts';
import { checkEnvFileVolumes } from './env.ts';
import { checkChoice, MAX_INT32 } from './formats.ts';
import { leniencyFor } from './leniency.ts';
import { checkPodClaims, checkPodResources, checkResources } from './resources.ts';
import { checkSchedulingGroup } from './scheduling-group.ts';
import { checkPodSecurity, checkUserNamespace } from './security.ts';
import { checkTolerations } from './tolerations.ts';
import { checkVolumes } from './volumes.ts';
import { checkHostProcesses, checkOs } from './windows.ts';

export const PREEMPTION_POLICIES: readonly string[] = ['PreemptLowerPriority', 'Never'];

/** `podName` is absent for a template. */
export function checkPodSpec(
  spec: PodSpec,
  check: Check,
  old: PodSpec | undefined,
  env: Environment,
  podName?: string,
): void {
  const allow = leniencyFor(old, env.features);
  const claimNames = new Set(spec.resourceClaims?.map(({ name }) => name).filter(Boolean));
  const ip = ipFormat(
    env.features,
    old && [...(old.dnsConfig?.nameservers ?? []), ...(old.hostAliases ?? []).map(({ ip }) => ip)],
  );
  const pod: PodContext = { env, spec, podName, allow, ip, volumes: new Map(), claimNames };

  if (spec.volumes) checkVolumes(spec.volumes, check.at('volumes'), pod);
  if (spec.resourceClaims) checkPodClaims(spec.resourceClaims, check.at('resourceClaims'), env);
  checkContainers(check, pod);
  if (spec.resources) checkPodResources(spec.resources, check.at('resources'), pod);
  if (spec.hostNetwork) checkHostNetworkPorts(check, pod);
  check.at('restartPolicy').oneOf(spec.restartPolicy, ['Always', 'OnFailure', 'Never']);
  check.at('dnsPolicy').oneOf(spec.dnsPolicy, ['ClusterFirstWithHostNet', 'ClusterFirst', 'Default', 'None']);
  checkLabels(spec.nodeSelector, check.at('nodeSelector'));
  if (spec.securityContext) checkPodSecurity(spec.securityContext, check.at('securityContext'), pod);
  if (spec.affinity) checkAffinity(spec.affinity, check.at('affinity'), allow);
  checkDnsConfig(spec, check.at('dnsConfig'), pod);
  checkGates(spec, check);
  if (spec.topologySpreadConstraints)
    checkSpreads(spec.topologySpreadConstraints, check.at('topologySpreadConstraints'), pod);
  checkHostProcesses(check, pod);
  if (spec.hostUsers === false) checkUserNamespace(check, pod);
  if (spec.hostnameOverride !== undefined) checkHostnameOverride(spec, check.at('hostnameOverride'));
  if (spec.serviceAccountName) check.at('serviceAccountName').matches(spec.serviceAccountName, dnsSubdomain);
  if (spec.nodeName) check.at('nodeName').matches(spec.nodeName, dnsSubdomain);
  check.at('activeDeadlineSeconds').between(spec.activeDeadlineSeconds, 1, MAX_INT32);
  if (spec.hostname) check.at('hostname').matches(spec.hostname, dnsLabel);
  if (spec.subdomain) check.at('subdomain').matches(spec.subdomain, dnsLabel);
  checkTolerations(spec.tolerations, check.at('tolerations'), allow.numericTolerations);
  check.at('hostAliases').each(spec.hostAliases, (alias, at) => checkHostAlias(alias, at, pod));
  if (spec.priorityClassName) check.at('priorityClassName').matches(spec.priorityClassName, dnsSubdomain);
  if (spec.runtimeClassName !== undefined) check.at('runtimeClassName').matches(spec.runtimeClassName, dnsSubdomain);
  if (spec.preemptionPolicy !== undefined)
    checkChoice(spec.preemptionPolicy, PREEMPTION_POLICIES, check.at('preemptionPolicy'));
  if (spec.overhead) checkResources({ limits: spec.overhead }, check.at('overhead'), pod);
  checkSchedulingGroup(spec, check);
  if (allow.envFiles) checkEnvFileVolumes(spec, check);
  if (spec.os) checkOs(spec.os, spec, check);
}

function checkHostnameOverride({ hostnameOverride, setHostnameAsFQDN, hostNetwork }: PodSpec, check: Check): void {
  if (setHostnameAsFQDN) check.forbidden('may not be specified when setHostnameAsFQDN is true');
  if (hostNetwork) check.forbidden('may not be specified when hostNetwork is true');
  check.maxBytes(hostnameOverride, 64);
  check.matches(hostnameOverride, dnsSubdomain);
}

/** A template may leave a host port out, for the pod's defaults to fill in. */
function checkHostNetworkPorts(check: Check, { spec, podName }: PodContext): void {
  check.at('containers').each(spec.containers, ({ ports }, atContainer) =>
    atContainer.at('ports').each(ports, ({ hostPort = 0, containerPort }, at) => {
      if (hostPort !== containerPort && (hostPort !== 0 || podName !== undefined))
        at.at('hostPort').invalid(hostPort, 'must match `containerPort` when `hostNetwork` is true');
    }),
  );
}

function checkGates({ readinessGates, schedulingGates }: PodSpec, check: Check): void {
  check
    .at('readinessGates')
    .each(readinessGates, ({ conditionType }, at) => at.at('conditionType').matches(conditionType, qualifiedName));
  if (!schedulingGates) return;
  const names = new Set<string>();
  check.at('schedulingGates').each(schedulingGates, ({ name }, at) => {
    at.matches(name, qualifiedName);
    at.unique(name, names);
  });
}
