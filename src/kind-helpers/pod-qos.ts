import type { Pod, PodSpec, ResourceRequirements } from '#catalog/types/core.v1.ts';
import { Quantity } from '../machinery/quantity.ts';
import type { Features } from '../releases/features.ts';
import type { Bound } from './pod-resources.ts';

const DECIDING = ['cpu', 'memory'] as const;

const isPositive = (quantity: string | undefined): quantity is string =>
  quantity !== undefined && quantity !== '0' && !quantity.startsWith('-');

function sum(all: readonly ResourceRequirements[], bound: Bound, name: string): Quantity {
  const quantities = all.map((each) => each[bound]?.[name]).filter(isPositive);
  return quantities.reduce((total, quantity) => total.plus(Quantity.parse(quantity)), Quantity.zero);
}

/** `BestEffort`, `Burstable` or `Guaranteed`. A pod's own resources, if it has them, decide alone. */
export function computeQosClass({ resources, containers, initContainers = [] }: PodSpec, features?: Features): string {
  const isEmpty = !resources?.requests && !resources?.limits && features?.has('PodLevelResourcesFixKubeletQOSClass');
  const all =
    resources && !isEmpty ? [resources] : [...(containers ?? []), ...initContainers].map((each) => each.resources);
  const asksForSome = all.some(({ requests, limits }) =>
    DECIDING.some((name) => isPositive(requests?.[name]) || isPositive(limits?.[name])),
  );
  if (!asksForSome) return 'BestEffort';
  const isGuaranteed = DECIDING.every(
    (name) =>
      all.every(({ limits }) => isPositive(limits?.[name])) &&
      sum(all, 'requests', name).compare(sum(all, 'limits', name)) === 0,
  );
  return isGuaranteed ? 'Guaranteed' : 'Burstable';
}

export const qosClassOf = ({ spec, status }: Pod): string => status.qosClass ?? computeQosClass(spec);
