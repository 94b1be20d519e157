import type { PodSpec } from '#catalog/types/core.v1.ts';
import type { Environment } from '../../../../contracts/environment.ts';
import type { Check } from '../../../../machinery/validation/check.ts';
import { dnsLabel, dnsSubdomain, qualifiedName } from '../../../../machinery/validation/formats.ts';
import { checkLabels } from '../../../../machinery/validation/labels.ts';
import { checkAffinity, checkSpreads } from './affinity.ts';
import { checkContainers } from './containers.ts';
import type { PodContext } from './context.ts';
import { checkDnsConfig, checkHostAlias } from './dns.ts';
import { checkChoice, MAX_INT32 } from './formats.ts';
import { leniencyFor } from './leniency.ts';
import { checkPodClaims, checkPodResources, checkResources } from './resources.ts';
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
  const pod: PodContext = { env, spec, podName, allow, volumes: new Map(), claimNames };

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
  checkDnsConfig(spec, check.at('dnsConfig'), allow);
  checkGates(spec, check);
  if (spec.topologySpreadConstraints)
    checkSpreads(spec.topologySpreadConstraints, check.at('topologySpreadConstraints'), pod);
  checkHostProcesses(check, pod);
  if (spec.hostUsers === false) checkUserNamespace(check, pod);
  if (spec.serviceAccountName) check.at('serviceAccountName').matches(spec.serviceAccountName, dnsSubdomain);
  if (spec.nodeName) check.at('nodeName').matches(spec.nodeName, dnsSubdomain);
  check.at('activeDeadlineSeconds').between(spec.activeDeadlineSeconds, 1, MAX_INT32);
  if (spec.hostname) check.at('hostname').matches(spec.hostname, dnsLabel);
  if (spec.subdomain) check.at('subdomain').matches(spec.subdomain, dnsLabel);
  checkTolerations(spec.tolerations, check.at('tolerations'));
  check.at('hostAliases').each(spec.hostAliases, checkHostAlias);
  if (spec.priorityClassName) check.at('priorityClassName').matches(spec.priorityClassName, dnsSubdomain);
  if (spec.runtimeClassName !== undefined) check.at('runtimeClassName').matches(spec.runtimeClassName, dnsSubdomain);
  if (spec.preemptionPolicy !== undefined)
    checkChoice(spec.preemptionPolicy, PREEMPTION_POLICIES, check.at('preemptionPolicy'));
  if (spec.overhead) checkResources({ limits: spec.overhead }, check.at('overhead'), pod);
  if (spec.os) checkOs(spec.os, spec, check);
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
