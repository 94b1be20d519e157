// Changing the processor and memory of a pod that may already be running.

import type { Container, Pod, PodSpec, ResourceRequirements } from '#catalog/types/core.v1.ts';
import type { Environment } from '../../../contracts/environment.ts';
import { isMirrorPod } from '../../../kind-helpers/pod-annotations.ts';
import { isSidecar } from '../../../kind-helpers/pod-containers.ts';
import { computeQosClass, qosClassOf } from '../../../kind-helpers/pod-qos.ts';
import type { ResourceList } from '../../../kind-helpers/pod-resources.ts';
import { getOwn } from '../../../machinery/json/value.ts';
import type { Check } from '../../../machinery/validation/check.ts';
import type { Rules } from '../../../registry/definition.ts';
import { isSame, withSizeOf } from './compare.ts';
import { defaultPodResources } from './pod-level-resources.ts';
import { changeOnly, keepPodResources, prepareSpecChange } from './spec-change.ts';
import { checkPod } from './validation/pod.ts';
import { restartsOnResize } from './validation/restart-rules.ts';

const LISTS = ['containers', 'initContainers'] as const;

const isSameLength = (spec: PodSpec, old: PodSpec, list: (typeof LISTS)[number]): boolean =>
  spec[list]?.length === old[list]?.length;

/** Containers that were renamed or moved are left as given, for validation to refuse. */
function resized(containers: Container[] | undefined, old: readonly Container[]): Container[] | undefined {
  if (containers?.some(({ name }, index) => name !== old[index]?.name)) return containers;
  return containers?.map(({ name, resources, resizePolicy }, index) => ({
    ...old[index],
    name,
    resources,
    resizePolicy,
  }));
}

const hasOwnResources = ({ spec }: Pod): boolean => Boolean(spec.resources?.requests ?? spec.resources?.limits);

function whyNever(pod: Pod, old: Pod, { features }: Environment): string | undefined {
  if (!features.has('PodLevelResizeExplained') && [pod, old].some(hasOwnResources))
    return 'pods with pod-level resources';
  if (isMirrorPod(old)) return 'static pods';
  return old.spec.os?.name === 'windows' ? 'windows pods' : undefined;
}

/** A kubelet that can resize reports the resources of a running container. */
function nodeCanResize({ status }: Pod): boolean {
  const running = status.containerStatuses?.find(({ state }) => state.running);
  return !running || running.resources !== undefined;
}

function checkOrder(spec: PodSpec, old: PodSpec, check: Check): boolean {
  const causesBefore = check.causes.length;
  for (const list of LISTS) {
    if (!isSameLength(spec, old, list)) {
      check.at(list).forbidden(`${list} may not be added or removed on resize`);
      continue;
    }
    check.at(list).each(spec[list], ({ name }, at, index) => {
      if (name !== old[list]?.[index]?.name)
        at.at('name').forbidden(`${list} may not be renamed or reordered on resize`);
    });
  }
  return check.causes.length === causesBefore;
}

function checkNothingRemoved(now: ResourceRequirements, old: ResourceRequirements, check: Check, whose = ''): void {
  for (const bound of ['requests', 'limits'] as const) {
    if (Object.keys(old[bound] ?? {}).some((name) => getOwn(now[bound], name) === undefined))
      check.at('resources').at(bound).forbidden(`${whose}resource ${bound} cannot be removed`);
  }
}

function checkOwnChanges(
  { resources }: PodSpec,
  { resources: old = {} }: PodSpec,
  check: Check,
  env: Environment,
): void {
  if (!resources) {
    check.at('resources').forbidden('pod-level resources cannot be removed');
    return;
  }
  checkNothingRemoved(resources, old, check, 'pod-level ');
  const others = ({ cpu: _cpu, memory: _memory, ...rest }: ResourceList = {}): ResourceList => rest;
  const fixedPart = ({ requests, limits, claims }: ResourceRequirements): ResourceRequirements => ({
    requests: others(requests),
    limits: others(limits),
    claims,
  });
  if (!isSame(env, 'ResourceRequirements', fixedPart(resources), fixedPart(old)))
    check.forbidden('only cpu and memory resources are mutable at pod-level');
}

function checkContainerChanges(spec: PodSpec, old: PodSpec, check: Check, env: Environment): void {
  for (const list of LISTS) {
    check.at(list).each(spec[list], (container, at, index) => {
      const before = old[list]?.[index] as Container;
      const changesBeforeStart =
        list === 'initContainers' && !isSidecar(before) && !isSame(env, 'Container', container, before);
      if (
        list === 'initContainers' &&
        !isSidecar(before) &&
        !env.features.has('InPlacePodVerticalScalingInitContainers')
      ) {
        if (changesBeforeStart) check.forbidden('resources for non-sidecar init containers are immutable');
        return;
      }
      checkNothingRemoved(container.resources, before.resources, at);
      if (!isSame(env, 'Container', withSizeOf(before, container), before)) {
        if (list === 'containers') check.forbidden('only cpu and memory resources are mutable');
        else if (env.features.has('InitContainerResizeRules'))
          at.forbidden('only cpu and memory resources for init or sidecar containers are mutable');
        else check.forbidden('only cpu and memory resources for sidecar containers are mutable');
      }
      if (changesBeforeStart && restartsOnResize(container))
        at.forbidden('non-sidecar init containers with a resize policy of RestartContainer cannot be resized');
    });
  }
}

export const resize: Rules<Pod, Pod> = {
  recheckMetadata: 'both',
  prepare(pod, old, { env }) {
    const { spec } = pod;
    if (LISTS.every((list) => isSameLength(spec, old.spec, list))) {
      changeOnly(pod, old, {
        containers: resized(spec.containers ?? undefined, old.spec.containers ?? []) ?? null,
        initContainers: env.features.has('ResizeConditions')
          ? resized(spec.initContainers, old.spec.initContainers ?? [])
          : old.spec.initContainers,
        resources: env.features.has('InPlacePodLevelResourcesVerticalScaling') ? spec.resources : old.spec.resources,
      });
    }
    keepPodResources(pod, old, env);
    if (env.features.has('PodLevelResourcesFixDefaulting')) defaultPodResources(pod.spec, env.features);
    prepareSpecChange(pod, old, env);
  },
  validate(pod, check, old, { env }) {
    const never = whyNever(pod, old, env);
    if (never) {
      check.item('').forbidden(`${never} cannot be resized`);
      return;
    }
    checkPod(pod, check, old, env);
    const at = check.at('spec');
    if (computeQosClass(pod.spec, env.features) !== qosClassOf(old))
      at.invalid(pod.status.qosClass ?? '', 'Pod QOS Class may not change as a result of resizing');
    if (!nodeCanResize(old)) at.forbidden('Pod running on node without support for resize');
    if ([pod, old].some(hasOwnResources)) {
      if (!env.features.has('InPlacePodLevelResourcesVerticalScaling')) {
        const gate = 'InPlacePodLevelResourcesVerticalScalingEnabled';
        check
          .item('')
          .forbidden(`resize of pods with pod-level resources is forbidden when ${gate} feature gate is disabled`);
        return;
      }
      checkOwnChanges(pod.spec, old.spec, at, env);
    }
    if (checkOrder(pod.spec, old.spec, at)) checkContainerChanges(pod.spec, old.spec, at, env);
  },
};
