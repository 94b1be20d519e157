// Changing the processor and memory of a pod that may already be running.
import type { Container, Pod, PodSpec } from '#catalog/types/core.v1.ts';
import type { Environment } from '../../../contracts/environment.ts';
import { isMirrorPod } from '../../../kind-helpers/pod-annotations.ts';
import { isSidecar } from '../../../kind-helpers/pod-containers.ts';
import { computeQosClass, qosClassOf } from '../../../kind-helpers/pod-qos.ts';
import { getOwn } from '../../../machinery/json/value.ts';
import type { Check } from '../../../machinery/validation/check.ts';
import type { Rules } from '../../../registry/definition.ts';
import { isSame, withSizeOf } from './compare.ts';
import { changeOnly, prepareSpecChange } from './spec-change.ts';
import { checkPod } from './validation/pod.ts';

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

function whyNever(pod: Pod, old: Pod): string | undefined {
  if ([pod, old].some(({ spec }) => spec.resources?.requests ?? spec.resources?.limits))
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

function checkNothingRemoved(container: Container, old: Container, check: Check): void {
  for (const bound of ['requests', 'limits'] as const) {
    if (Object.keys(old.resources[bound] ?? {}).some((name) => getOwn(container.resources[bound], name) === undefined))
      check.at('resources').at(bound).forbidden(`resource ${bound} cannot be removed`);
  }
}

function checkContainerChanges(spec: PodSpec, old: PodSpec, check: Check, env: Environment): void {
  for (const list of LISTS) {
    check.at(list).each(spec[list], (container, at, index) => {
      const before = old[list]?.[index] as Container;
      if (list === 'initContainers' && !isSidecar(before)) {
        if (!isSame(env, 'Container', container, before))
          check.forbidden('resources for non-sidecar init containers are immutable');
        return;
      }
      checkNothingRemoved(container, before, at);
      if (!isSame(env, 'Container', withSizeOf(before, container), before))
        check.forbidden(
          `only cpu and memory resources ${list === 'containers' ? '' : 'for sidecar containers '}are mutable`,
        );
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
      });
    }
    prepareSpecChange(pod, old, env);
  },
  validate(pod, check, old, { env }) {
    const never = whyNever(pod, old);
    if (never) {
      check.item('').forbidden(`${never} cannot be resized`);
      return;
    }
    checkPod(pod, check, old, env);
    const at = check.at('spec');
    if (computeQosClass(pod.spec) !== qosClassOf(old))
      at.invalid(pod.status.qosClass ?? '', 'Pod QOS Class may not change as a result of resizing');
    if (!nodeCanResize(old)) at.forbidden('Pod running on node without support for resize');
    if (checkOrder(pod.spec, old.spec, at)) checkContainerChanges(pod.spec, old.spec, at, env);
  },
};
