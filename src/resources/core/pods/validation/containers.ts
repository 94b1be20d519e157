import type { Container, ContainerPort, EphemeralContainer } from '#catalog/types/core.v1.ts';
import { isSidecar } from '../../../../kind-helpers/pod-containers.ts';
import { isEmptyObject } from '../../../../machinery/json/value.ts';
import type { Check } from '../../../../machinery/validation/check.ts';
import { dnsLabel, portName } from '../../../../machinery/validation/formats.ts';
import type { PodContext } from './context.ts';
import { checkEnv } from './env.ts';
import { checkChoice, checkRequired, forbidFields, isPadded } from './formats.ts';
import { checkDevices, checkMounts } from './mounts.ts';
import { checkHooksAndProbes, HOOKS_AND_PROBES } from './probes.ts';
import { checkResources } from './resources.ts';
import { checkRestartRules } from './restart-rules.ts';
import { checkContainerSecurity } from './security.ts';

export const PULL_POLICIES: readonly string[] = ['Always', 'IfNotPresent', 'Never'];

const NOT_WHEN_EPHEMERAL = 'cannot be set for an Ephemeral Container';

/** `check` stands at the spec. */
export function checkContainers(check: Check, pod: PodContext): void {
  const { containers, initContainers, ephemeralContainers } = pod.spec;
  const names = new Set<string>();

  const hasRestartRules = pod.env.features.has('ContainerRestartPolicyDropped');
  const atContainers = check.at('containers');
  atContainers.present(containers);
  atContainers.each(containers, (container, at) => {
    checkContainer(container, at, pod);
    at.at('name').unique(container.name, names);
    checkHooksAndProbes(container, at, pod);
    if (hasRestartRules) checkRestartRules(container, at, pod);
    else forbidFields(container, ['restartPolicy'], at, 'may not be set for non-init containers');
  });
  checkHostPorts(containers, atContainers);

  const atInitContainers = check.at('initContainers');
  atInitContainers.each(initContainers, (container, at) => {
    checkContainer(container, at, pod);
    if (isSidecar(container) && !pod.allow.restartOfAllContainers)
      forbidFields(
        container,
        ['restartPolicyRules'],
        at,
        'restartPolicyRules are not allowed for init containers with restart policy Always',
      );
    else if (hasRestartRules) checkRestartRules(container, at, pod);
    else if (container.restartPolicy !== undefined) at.at('restartPolicy').oneOf(container.restartPolicy, ['Always']);
    if (container.name || names.has('')) at.at('name').unique(container.name, names);
    // Init containers run one at a time, so each has the host's ports to itself.
    checkHostPorts([container], atInitContainers);
    if (isSidecar(container)) checkHooksAndProbes(container, at, pod);
    else
      forbidFields(container, HOOKS_AND_PROBES, at, 'may not be set for init containers without restartPolicy=Always');
    if (isSidecar(container) || pod.allow.initContainerRestartsOnResize) return;
    at.at('resizePolicy').each(container.resizePolicy, ({ restartPolicy }, atPolicy) =>
      atPolicy
        .at('restartPolicy')
        .holds(
          restartPolicy !== 'RestartContainer',
          restartPolicy,
          "must not be set to 'RestartContainer' for non-sidecar initContainers",
        ),
    );
  });

  if (!ephemeralContainers) return;
  const targets = new Set(names);
  check.at('ephemeralContainers').each(ephemeralContainers, (container, at) => {
    checkContainer(container, at, pod);
    checkImageIsTrimmed(container, at);
    at.at('name').unique(container.name, names);
    checkEphemeral(container, at, targets);
  });
}

/** A template may have a blank image, which some tools fill in later. */
export function checkImageIsTrimmed({ image = '' }: Container, check: Check): void {
  if (isPadded(image)) check.at('image').invalid(image, 'must not have leading or trailing whitespace');
}

function checkContainer(container: Container, check: Check, pod: PodContext): void {
  checkRequired(container.name, dnsLabel, check.at('name'));
  check.at('image').present(container.image);
  check.at('terminationMessagePolicy').oneOf(container.terminationMessagePolicy, ['File', 'FallbackToLogsOnError']);
  if (container.ports) checkPorts(container.ports, check.at('ports'));
  checkEnv(container, check, pod.allow);
  if (container.volumeMounts) checkMounts(container, check.at('volumeMounts'), pod);
  if (container.volumeDevices) checkDevices(container, check.at('volumeDevices'), pod);
  check.at('imagePullPolicy').oneOf(container.imagePullPolicy, PULL_POLICIES);
  checkResources(container.resources, check.at('resources'), pod);
  if (container.resizePolicy) checkResizePolicy(container, check.at('resizePolicy'), pod);
  if (container.securityContext) checkContainerSecurity(container.securityContext, check.at('securityContext'), pod);
}

function checkPorts(ports: ContainerPort[], check: Check): void {
  const names = new Set<string>();
  check.each(ports, ({ name, containerPort, hostPort, protocol }, at) => {
    if (name && at.at('name').matches(name, portName)) at.at('name').unique(name, names);
    if (at.at('containerPort').present(containerPort)) at.at('containerPort').between(containerPort, 1, 65535);
    at.at('hostPort').between(hostPort, 1, 65535);
    at.at('protocol').oneOf(protocol, ['SCTP', 'TCP', 'UDP']);
  });
}

function checkHostPorts(containers: Container[] | null, check: Check): void {
  const taken = new Set<string>();
  check.each(containers, ({ ports }, atContainer) =>
    atContainer.at('ports').each(ports, ({ protocol, hostIP = '', hostPort }, at) => {
      if (hostPort) at.at('hostPort').unique(`${protocol}/${hostIP}/${hostPort}`, taken);
    }),
  );
}

function checkResizePolicy({ resizePolicy }: Container, check: Check, { spec, env }: PodContext): void {
  const whose = env.features.has('InitContainerResizeRules') ? 'pod ' : '';
  const resources = new Set<string>();
  check.each(resizePolicy, ({ resourceName, restartPolicy }, at) => {
    at.unique(resourceName, resources);
    checkChoice(resourceName, ['cpu', 'memory'], check);
    checkChoice(restartPolicy, ['NotRequired', 'RestartContainer'], check);
    if (spec.restartPolicy === 'Never' && restartPolicy !== 'NotRequired')
      check.invalid(restartPolicy, `must be 'NotRequired' when ${whose}\`restartPolicy\` is 'Never'`);
  });
}

/** It is for looking around, so nothing may come to rely on it. */
function checkEphemeral(container: EphemeralContainer, check: Check, targets: ReadonlySet<string>): void {
  const { targetContainerName: target, resources, volumeMounts } = container;
  if (target && !targets.has(target)) check.at('targetContainerName').notFound(target);
  forbidFields(container, ['ports'], check, NOT_WHEN_EPHEMERAL);
  if (!isEmptyObject(resources)) check.at('resources').forbidden(NOT_WHEN_EPHEMERAL);
  forbidFields(
    container,
    ['resizePolicy', 'restartPolicy', 'restartPolicyRules', ...HOOKS_AND_PROBES],
    check,
    NOT_WHEN_EPHEMERAL,
  );
  check
    .at('volumeMounts')
    .each(volumeMounts, (mount, at) => forbidFields(mount, ['subPath', 'subPathExpr'], at, NOT_WHEN_EPHEMERAL));
}
