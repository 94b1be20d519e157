// Fills in a pod's own requests and limits from those of its containers.
import type { PodSpec, ResourceRequirements } from '#catalog/types/core.v1.ts';
import { containersOf } from '../../../kind-helpers/pod-containers.ts';
import { isHugePages, isPodLevelResource } from '../../../kind-helpers/pod-resource-names.ts';
import { type Bound, compareQuantities, containerTotals } from '../../../kind-helpers/pod-resources.ts';
import { getOwn, setOwn } from '../../../machinery/json/value.ts';
import type { Features } from '../../../releases/features.ts';

export function fillIn(resources: ResourceRequirements, bound: Bound, name: string, quantity: string): void {
  resources[bound] ??= {};
  if (getOwn(resources[bound], name) === undefined) setOwn(resources[bound], name, quantity);
}

/** With `PodLevelResourcesFixDefaulting` this is called after admission, so that it counts injected containers too. */
export function defaultPodResources(spec: PodSpec, features: Features): void {
  const own = spec.resources;
  if (!features.has('PodLevelResources') || !own || (!own.limits && !own.requests)) return;
  const fillsAll = features.has('PodLevelResourcesFixDefaulting');
  const limits = containerTotals(spec, 'limits');
  for (const [name, total] of limits) {
    if (isHugePages(name) && !own.requests?.[name]) fillIn(own, 'limits', name, String(total));
  }
  if (!own.limits && !fillsAll) return;
  for (const [name, total] of containerTotals(spec, 'requests')) {
    if (isPodLevelResource(name) && !isHugePages(name)) fillIn(own, 'requests', name, String(total));
  }
  for (const [name, limit] of Object.entries(own.limits ?? {})) {
    if (isPodLevelResource(name)) fillIn(own, 'requests', name, limit);
  }
  if (!fillsAll) return;
  const containers = containersOf(spec);
  for (const [name, request] of Object.entries(own.requests ?? {})) {
    const total = limits.get(name)?.toString();
    // One container without a limit leaves the pod without one.
    if (!total || !isPodLevelResource(name) || containers.some(({ resources }) => !getOwn(resources.limits, name)))
      continue;
    fillIn(own, 'limits', name, compareQuantities(request, total) > 0 ? request : total);
  }
}
